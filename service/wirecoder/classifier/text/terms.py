"""One compiled pass from UTF-8 bytes to each story's terms.

A term is a word, its stem, a pair of capitalised words, or one or two characters of a script without spaces.
It is known by a 32-bit hash of its folded spelling, so no text is kept.
"""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple
from unicodedata import is_normalized, normalize

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, int64, kernel, room_for, tight
from wirecoder.classifier.text.alphabet import (
    ADDEND,
    BASE,
    CAPITAL,
    DIGIT,
    FACTOR,
    KIND,
    MARK,
    STOP,
    TABLED,
    UNSPACED,
    alphabet,
)
from wirecoder.domain.messages import Story

# A story says what it is about first, so a mention there counts for more.
HEADLINE_STRESS = 3
OPENING_STRESS, OPENING_WORDS = 3, 8
LEAD_STRESS, LEAD_WORDS = 2, 30

STEM_LETTERS = 5
"""A stem is the first letters of a word. It joins "Brazil" to "Brazilian" in any language, with no list of endings."""

# Next to a word, in percent. Stems and pairs say again what their words said, and most figures are met only once.
WORD_WORTH, STEM_WORTH, PAIR_WORTH, FIGURE_WORTH = 100, 70, 70, 40

COUNT, PLACE, BEGIN, END = range(4)
"""The columns of `Bags.mentions`: how often a term occurs, then its first mention's word number and bytes."""

PAIR = 1
"""The bit that is set in the hash of a pair, and clear in that of a word or a character."""

_LONG_RUN = re.compile(r"([^\w\s]{30})[^\w\s]+")
_HASH, _STRESS, _WORTH = 0, 4, 5
_DAMPED = ((1 + np.log(np.arange(256).clip(1))) / WORD_WORTH).astype(np.float32)


class Bags(NamedTuple):
    """Each story's distinct terms in order of first mention: their hashes, with worth × (1 + ln stressed count)."""

    terms: Rows
    mentions: Array
    text: bytes

    def spelling(self, entry: int) -> str:
        """An entry of `terms` as the writer first spelt it."""
        begin, end = self.mentions[entry, BEGIN:].tolist()
        return " ".join(self.text[begin:end].decode().split())


def read(stories: Iterable[Story], stems: bool = False) -> Bags:
    return read_fields([field for story in stories for field in (story.headline, story.body)], stems)


def read_fields(fields: list[str], stems: bool = False) -> Bags:
    """Read a headline and a body for each story in turn. Together they must be under 4 GB."""
    encoded = [field.encode() if field.isascii() else _composed(field).encode(errors="replace") for field in fields]
    text = b"".join(encoded)
    bounds = np.array([0, *accumulate(map(len, encoded))])
    return Bags(*_scan(np.frombuffer(text, np.uint8), bounds, alphabet(), STEM_LETTERS if stems else 0), text)


def _composed(field: str) -> str:
    """In Unicode's composed form. Ordering a run of marks takes quadratic time, so an absurd run is cut short first."""
    return field if is_normalized("NFC", field) else normalize("NFC", _LONG_RUN.sub(r"\1", field))


@kernel
def _scan(text: Array, bounds: Array, table: Array, stem_letters: int) -> tuple[Rows, Array]:
    """`text` must be valid UTF-8, cut only between characters."""
    stories = len(bounds) // 2
    longest = 0
    for story in range(stories):
        longest = max(longest, bounds[2 * story + 2] - bounds[2 * story])
    # A field has at most one term more than it has bytes.
    found = np.empty((longest + 3, 6), np.uint32)
    slots = np.empty(4 * len(found) + 16, np.uint32)
    terms = room_for(stories, len(text) + 2 * stories)
    mentions = np.empty((len(terms.keys), 4), np.uint32)
    for story in range(stories):
        count = _split(text, bounds[2 * story : 2 * story + 3], table, stem_letters, found)
        start = terms.starts[story]
        distinct = _bag(found[:count], slots, terms.keys[start:], terms.values[start:], mentions[start:])
        terms.starts[story + 1] = start + distinct
    return filled(terms), mentions[: terms.starts[-1]]


@tight
def _split(text: Array, bounds: Array, table: Array, stem_letters: int, found: Array) -> int:
    """Note in `found` every mention of a term in one story, and return how many there are."""
    count = place = 0
    for field in range(2):
        at, end, first_place = bounds[field], bounds[field + 1], place
        last_kind, last_hash, last_begin = STOP, 0, 0
        while at < end:
            begin = at
            kind, _, folded, at = _character(text, at, table)
            if kind <= STOP or kind == MARK:
                if kind == STOP or last_kind == UNSPACED:
                    last_kind = STOP
                continue
            letters, stem = 1, 0
            while at < end:
                next_kind, factor, addend, after = _character(text, at, table)
                if next_kind < MARK or (kind == UNSPACED and next_kind != MARK):
                    break
                folded, at = folded * factor + addend, after
                letters += next_kind != MARK
                stem = folded if letters == stem_letters else stem
            stress = _stress(place - first_place) if field else HEADLINE_STRESS
            word = _mixed(folded) & ~PAIR
            _note(found, count, word, place, begin, at, stress, FIGURE_WORTH if kind == DIGIT else WORD_WORTH)
            count += 1
            # Written whether or not it is wanted, since a branch here could not be predicted.
            _note(found, count, _mixed(~stem) & ~PAIR, place, begin, at, stress, STEM_WORTH)
            count += (stem != 0) & (kind != DIGIT)
            if (kind == last_kind) & ((kind == CAPITAL) | (kind == UNSPACED)):
                pair, worth = _mixed(last_hash * BASE + word) | PAIR, PAIR_WORTH if kind == CAPITAL else WORD_WORTH
                _note(found, count, pair, place - 1, last_begin, at, stress, worth)
                count += 1
            last_kind, last_hash, last_begin = kind, word, begin
            place += 1
    return count


@tight
def _stress(place: int) -> int:
    return OPENING_STRESS if place < OPENING_WORDS else LEAD_STRESS if place < LEAD_WORDS else 1


@tight
def _character(text: Array, at: int, table: Array) -> tuple[int, int, int, int]:
    """The kind, factor and addend of the character at `at`, and where the next one begins."""
    point = int64(text[np.uint64(at)])
    size = 1
    if point >= 0x80:
        size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
        point &= 0x7F >> size
        for following in range(at + 1, at + size):
            point = point << 6 | text[np.uint64(following)] & 0x3F
        if point >= TABLED:
            return (UNSPACED, BASE, point, at + size) if point < 2 * TABLED else (MARK, 1, 0, at + size)
    row = np.uint64(point)
    return int64(table[row, KIND]), int64(table[row, FACTOR]), int64(table[row, ADDEND]), at + size


@tight
def _mixed(value: int) -> int:
    """Spread a polynomial hash over all 32 bits, so that any of them can choose a slot in a table."""
    return int64(np.uint64(np.uint32(value)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32))


@tight
def _note(found: Array, row: int, term: int, place: int, begin: int, end: int, stress: int, worth: int) -> None:
    found[row, _HASH], found[row, _STRESS], found[row, _WORTH] = term, stress, worth
    found[row, PLACE], found[row, BEGIN], found[row, END] = place, begin, end


@tight
def _bag(found: Array, slots: Array, hashes: Array, values: Array, mentions: Array) -> int:
    """Merge the mentions of each term, and return how many terms there are. `slots` is scratch."""
    size = 16
    while size < 8 * len(found) and 2 * size <= len(slots):
        size *= 2
    for slot in range(size):
        slots[slot] = 0
    distinct = 0
    for mention in range(len(found)):
        term = found[mention, _HASH]
        slot = (term >> 1) & (size - 1)
        while slots[slot] and hashes[slots[slot] - 1] != term:
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            hashes[distinct], values[distinct], mentions[distinct, COUNT] = term, 0, 0
            for column in range(PLACE, END + 1):
                mentions[distinct, column] = found[mention, column]
            found[distinct, _WORTH] = found[mention, _WORTH]
            distinct += 1
            slots[slot] = distinct
        entry = slots[slot] - 1
        values[entry] += found[mention, _STRESS]
        mentions[entry, COUNT] += 1
    for entry in range(distinct):
        values[entry] = _DAMPED[min(int(values[entry]), len(_DAMPED) - 1)] * found[entry, _WORTH]
    return distinct
