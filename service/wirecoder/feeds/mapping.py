"""Where a story's fields lie in a feed or table that has its own names for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class FieldMapping:
    paths: Mapping[str, str]

    @classmethod
    def parse(cls, pairs: Sequence[str]) -> Self:
        return cls({field: path for field, _, path in (pair.partition("=") for pair in pairs)})
