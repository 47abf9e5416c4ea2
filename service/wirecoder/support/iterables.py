"""Helpers for iterables that Python 3.11 lacks."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items, taken only as they are needed. The last may be shorter, and none is empty."""
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some
