"""The fields of stories, such as their desk, for a method that uses them as evidence."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from wirecoder.domain.messages import Story

Fields = Mapping[str, Sequence[Any]]
"""By the name of an attribute of `Story`, its value in each of some stories."""


class FieldsOf(Mapping[str, Sequence[Any]]):
    """Reads a field only when it is asked for, so that a model which uses none pays nothing."""

    def __init__(self, stories: Sequence[Story], names: Collection[str]) -> None:
        self._stories, self._names = stories, names

    def __getitem__(self, name: str) -> Sequence[Any]:
        if name not in self._names:
            raise KeyError(name)
        return list(map(attrgetter(name), self._stories))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def fields_at(fields: Fields, stories: Iterable[int]) -> Fields:
    """Those of some of the stories, by their numbers."""
    numbers = list(stories)
    return {name: [values[story] for story in numbers] for name, values in fields.items()}
