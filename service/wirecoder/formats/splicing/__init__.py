"""Changes part of a message and keeps every other byte: its encoding, numbers, order, comments and white space.

An edit names objects or elements of the parsed document. `objects` and `xml` find them again in the bytes.
"""

from collections.abc import Iterable
from typing import AnyStr

Replacement = tuple[int, int, AnyStr]
"""A start, an end, and what is to stand between them."""


def replaced(source: AnyStr, replacements: Iterable[Replacement[AnyStr]]) -> AnyStr:
    pieces: list[AnyStr] = []
    done = 0
    for start, end, new in sorted(replacements, key=lambda each: each[:2]):
        assert start >= done, "replacements overlap"
        pieces += source[done:start], new
        done = end
    pieces.append(source[done:])
    return source[:0].join(pieces)
