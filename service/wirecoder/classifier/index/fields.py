"""The fields of stories, such as their desk, for a method that uses them as evidence."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from wirecoder.domain.messages import Story

Fields = Mapping[str, Sequence[Any]]
"""By the name of an attribute of `Story`, its value in each of some stories."""


def fields_of(stories: Sequence[Story], names: Collection[str]) -> Fields:
    return {name: list(map(attrgetter(name), stories)) for name in names}


def fields_at(fields: Fields, stories: Iterable[int]) -> Fields:
    """Those of some of the stories, by their numbers."""
    numbers = list(stories)
    return {name: [values[story] for story in numbers] for name, values in fields.items()}
