"""Completes the code that an editor has begun to type, even one that is misspelt or retired."""

import heapq
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache

from msgspec import Struct

from wirecoder.domain.codes import words_of
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.vocabulary import Vocabulary

MOST = 8

_MISSPELT = 0.75
"""How like a name the typed text must be, by difflib's ratio. Two letters of four swapped still are."""


class Suggestion(Struct):
    """`instead_of` is the retired code that matched, of which this is the successor."""

    code: str
    label: str | None
    instead_of: str | None = None


def suggest(typed: str, known: Iterable[str], vocabulary: Vocabulary) -> list[Suggestion]:
    """Codes in force that have every typed word in their spelling or a label. Those with words that begin so lead.

    If none has, those that are spelt most like it.
    """
    words = _folded(typed).split()
    names: dict[str, tuple[str, ...]] = {code: (code,) for code in known if code not in vocabulary}
    names |= {
        each.code: (each.code, *each.labels) for each in vocabulary.concepts if vocabulary.current_code(each.code)
    }
    found: dict[str, Suggestion] = {}
    for code in _containing(words, names, vocabulary) or _resembling(" ".join(words), names):
        current = vocabulary.current_code(code) or code
        if current == code or current not in found:
            found[current] = Suggestion(current, vocabulary.label(current), None if current == code else code)
    return list(found.values())[:MOST]


def _containing(words: list[str], names: dict[str, tuple[str, ...]], vocabulary: Vocabulary) -> list[str]:
    beginnings = [re.compile(rf"(?<![^\W_]){re.escape(word)}") for word in words]
    matches = []
    for code, own in names.items():
        folded = list(map(_folded, own))
        text = "\n".join(folded)
        if all(word in text for word in words):
            inner = sum(not beginning.search(text) for beginning in beginnings)
            is_retired, length = vocabulary.current_code(code) != code, len(vocabulary.label(code) or code)
            matches.append((" ".join(words) not in folded, inner, is_retired, length, code))
    return [code for *_, code in heapq.nsmallest(2 * MOST, matches)]


def _resembling(typed: str, names: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """With or without its scheme, which is left out of the comparison as every code of it would share that."""
    codes: dict[str, list[str]] = {}
    for code, (_, *labels) in names.items():
        for name in (words_of(code), *labels):
            codes.setdefault(_folded(name), []).append(code)
    for name in get_close_matches(_folded(words_of(typed)), codes, MOST, _MISSPELT):
        yield from codes[name]


@lru_cache(maxsize=65536)
def _folded(name: str) -> str:
    return normal_code(name).casefold()
