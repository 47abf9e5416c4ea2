"""What each Unicode character is to the scanner, and what it adds to a term's hash.

A term's hash is a polynomial over its folded spelling: compatibility-decomposed, in lower case. A character may fold
to several ("ß" to "ss"), so the table gives each the factor and the addend that stand for its whole folded form.
"""

import unicodedata
from functools import cache

import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.domain.letters import GREEK, OPTIONAL_MARKS, UNSPACED_RANGES, VARIANTS

SPACE, STOP, UNSPACED, MARK, DIGIT, SMALL, CAPITAL = range(7)
"""Kinds of character. Those from MARK on continue a word. Two words with a STOP between them do not form a pair."""

KIND, FACTOR, ADDEND = range(3)
"""The table's columns."""

BASE = 0x01000193
TABLED = 0x20000
"""Beyond the first two planes there are only ideographs and invisible tags, and neither folds."""

_KINDS = {"Lu": CAPITAL, "Lt": CAPITAL, "L": SMALL, "N": DIGIT, "M": MARK, "Cf": MARK, "Z": SPACE, "Cc": SPACE}

_FULL_WIDTH_FORMS = slice(0xFF01, 0xFF61)
_HALF_WIDTH_VOICING = slice(0xFF9E, 0xFFA0)
_ZERO_WIDTH_SPACE = 0x200B
_ARABIC_SHAPES = (*range(0xFB50, 0xFC00), *range(0xFE80, 0xFEFD))
_APOSTROPHE_LETTERS = [0x2BB, 0x2BC]


@cache
def alphabet(variants: bool) -> Array:
    """One row for each code point below TABLED. A model of format 1 was fitted without folding the `variants`."""
    characters = np.arange(TABLED, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    categories = list(map(unicodedata.category, characters))
    table = np.empty((TABLED, 3), np.uint32)
    table[:, KIND] = _kinds(categories)
    table[:, FACTOR], table[:, ADDEND] = _hash_steps(characters)
    # Soft hyphens, joiners and direction marks are not part of a spelling.
    table[[point for point, category in enumerate(categories) if category == "Cf"], FACTOR:] = 1, 0
    if variants:
        _fold_variants(table, categories)
    return table


def _fold_variants(table: Array, categories: list[str]) -> None:
    spellings = {ord(letter): plain for letters, plain in VARIANTS.items() for letter in letters}
    spellings |= {point: unicodedata.normalize("NFD", chr(point))[0] for point in GREEK if categories[point][0] == "L"}
    spellings |= {point: str(int(chr(point))) for point, category in enumerate(categories) if category == "Nd"}
    spellings |= dict.fromkeys(OPTIONAL_MARKS, "")
    # An Arabic letter also has a code point for each of its shapes, which text taken from a PDF uses.
    spellings |= {point: unicodedata.normalize("NFKC", chr(point)).translate(spellings) for point in _ARABIC_SHAPES}
    steps = table[:, FACTOR:].copy()
    for point, plain in spellings.items():
        factor, addend = 1, 0
        for next_factor, next_addend in steps[list(map(ord, plain))].tolist():
            factor, addend = factor * next_factor % 2**32, (addend * next_factor + next_addend) % 2**32
        table[point, FACTOR:] = factor, addend
    table[list(OPTIONAL_MARKS), KIND], table[_APOSTROPHE_LETTERS, KIND] = MARK, STOP


def _kinds(categories: list[str]) -> Array:
    kind_of = {category: _KINDS.get(category, _KINDS.get(category[0], STOP)) for category in set(categories)}
    kinds = np.frombuffer(bytearray(map(kind_of.__getitem__, categories)), np.uint8)
    for first, last in UNSPACED_RANGES:
        block = kinds[first : last + 1]
        block[(block != MARK) & (block != SPACE)] = UNSPACED
    forms = kinds[_FULL_WIDTH_FORMS]
    forms[forms == STOP] = UNSPACED
    kinds[_HALF_WIDTH_VOICING] = MARK
    kinds[_ZERO_WIDTH_SPACE] = SPACE
    return kinds


def _hash_steps(characters: str) -> tuple[Array, Array]:
    """Each character's factor and addend. All are folded in one call, with a NUL before each to keep them apart."""
    parted = "\0" + "\0".join(characters.replace("\0", " ")) + "\0"
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", parted).casefold())
    points = np.frombuffer(folded.encode("utf-32-le"), "<u4")
    parts = np.flatnonzero(points == 0)
    lengths = np.diff(parts) - 1
    factors, addends = np.ones(TABLED, np.uint32), np.zeros(TABLED, np.uint32)
    for place in range(lengths.max()):
        longer = np.flatnonzero(lengths > place)
        factors[longer] *= BASE
        addends[longer] = addends[longer] * BASE + points[parts[longer] + 1 + place]
    return factors, addends
