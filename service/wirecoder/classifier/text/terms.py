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

from wirecoder.classifier.compiled import Array, Rows, filled, float32, inner_step, int64, kernel, room_for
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

# A story says what it is about first, so a mention in the headline or the first words counts this many times.
HEADLINE_BOOST = 3
OPENING_BOOST, OPENING_WORDS = 3, 8
LEAD_BOOST, LEAD_WORDS = 2, 30

STEM_LETTERS = 5
"""A stem is the first letters of a word. It joins "Brazil" to "Brazilian" in any language, with no list of endings."""

# The weight of each kind of term, in percent. Stems and pairs repeat their words, and most figures occur only once.
WORD_WEIGHT, STEM_WEIGHT, PAIR_WEIGHT, FIGURE_WEIGHT = 100, 70, 70, 40

COUNT, POSITION, BEGIN, END = range(4)
"""The columns of `ScannedText.mentions`: a term's count, then its first mention's word number and byte range."""

PAIR = 1
"""The bit that is set in the hash of a pair, and clear in that of a word or a character."""

_LONG_RUN = re.compile(r"([^\w\s]{30})[^\w\s]+")
_FULL_STOP = ord(".")
_HASH, _BOOST, _WEIGHT = 0, 4, 5
_TERM, _FIRST, _BUCKET, _MENTIONS, _BOOSTS = range(5)
_SUBLINEAR_TF = ((1 + np.log(np.arange(256).clip(1))) / WORD_WEIGHT).astype(np.float32)


class ScannedText(NamedTuple):
    """What the scanner found in some stories."""

    terms: Rows
    """Each story's distinct terms in order of first mention: hashes, with weight × (1 + ln boosted count)."""
    mentions: Array
    """A row for each entry of `terms`."""
    text: bytes
    """The UTF-8 that BEGIN and END point into. Each field ends a line, so no word runs on into the next."""

    def spelling(self, entry: int) -> str:
        """An entry of `terms` as the writer first spelt it."""
        begin, end = self.mentions[entry, BEGIN:].tolist()
        return " ".join(self.text[begin:end].decode().split())


def read(stories: Iterable[Story], stems: bool = False, variants: bool = True) -> ScannedText:
    return read_fields([field for story in stories for field in (story.headline, story.body)], stems, variants)


def read_fields(fields: list[str], stems: bool = False, variants: bool = True) -> ScannedText:
    """`fields` alternates each story's headline and body. Together they must be under 4 GB.

    A model of format 1 needs `variants` false: it folded no variant letters, and paired no initials.
    """
    encoded = [field.encode() if field.isascii() else _composed(field).encode(errors="replace") for field in fields]
    text = b"\n".join([*encoded, b""])
    bounds = np.array([0, *accumulate(len(field) + 1 for field in encoded)])
    return ScannedText(
        *_scan(np.frombuffer(text, np.uint8), bounds, alphabet(variants), STEM_LETTERS if stems else 0, variants), text
    )


def _composed(field: str) -> str:
    """In Unicode's composed form. Ordering a run of marks takes quadratic time, so an absurd run is cut short first."""
    return field if is_normalized("NFC", field) else normalize("NFC", _LONG_RUN.sub(r"\1", field))


@kernel
def _scan(text: Array, bounds: Array, table: Array, stem_letters: int, initials: bool) -> tuple[Rows, Array]:
    """`text` must be valid UTF-8, cut only between characters."""
    stories = len(bounds) // 2
    longest = 0
    for story in range(stories):
        longest = max(longest, bounds[2 * story + 2] - bounds[2 * story])
    # A field has at most one term more than it has bytes.
    found = np.empty((longest + 3, 6), np.uint32)
    hash_table, tallies = np.zeros(4 * len(found) + 16, np.uint32), np.empty((len(found) + 2, 5), np.uint32)
    terms = room_for(stories, len(text) + 2 * stories)
    mentions = np.empty((len(terms.keys), 4), np.uint32)
    for story in range(stories):
        count = _tokenise(text, bounds[2 * story : 2 * story + 3], table, stem_letters, initials, found)
        distinct = _merge_mentions(found[:count], hash_table, tallies)
        _write_terms(found, tallies[1 : distinct + 1], terms.starts[story], terms, mentions)
        terms.starts[story + 1] = terms.starts[story] + distinct
    return filled(terms), mentions[: terms.starts[-1]]


@inner_step
def _tokenise(text: Array, bounds: Array, table: Array, stem_letters: int, initials: bool, found: Array) -> int:
    """Write a row of `found` for every mention of a term in one story, and return how many there are."""
    count = position = 0
    for field in range(2):
        at, end, first_position = bounds[field], bounds[field + 1], position
        last_kind, last_hash, last_begin = STOP, 0, 0
        while at < end:
            begin = at
            kind, _, folded, at = character_at(text, at, table)
            if kind <= STOP or kind == MARK:
                # The letters of "U.S." form a pair, as each says nothing alone.
                is_initial = initials and text[begin] == _FULL_STOP and begin == last_begin + 1
                if (kind == STOP and not is_initial) or last_kind == UNSPACED:
                    last_kind = STOP
                continue
            letters, stem = 1, 0
            while at < end:
                next_kind, factor, addend, after = character_at(text, at, table)
                if next_kind < MARK or (kind == UNSPACED and next_kind != MARK):
                    break
                folded, at = folded * factor + addend, after
                letters += next_kind != MARK
                stem = folded if letters == stem_letters else stem
            boost = _boost(position - first_position) if field else HEADLINE_BOOST
            word = _mixed(folded) & ~PAIR
            _write_mention(
                found, count, word, position, begin, at, boost, FIGURE_WEIGHT if kind == DIGIT else WORD_WEIGHT
            )
            count += 1
            # Written whether or not it is wanted, since a branch here could not be predicted.
            _write_mention(found, count, _mixed(~stem) & ~PAIR, position, begin, at, boost, STEM_WEIGHT)
            count += (stem != 0) & (kind != DIGIT)
            if (kind == last_kind) & ((kind == CAPITAL) | (kind == UNSPACED)):
                pair, weight = _mixed(last_hash * BASE + word) | PAIR, PAIR_WEIGHT if kind == CAPITAL else WORD_WEIGHT
                _write_mention(found, count, pair, position - 1, last_begin, at, boost, weight)
                count += 1
            last_kind, last_hash, last_begin = kind, word, begin
            position += 1
    return count


@inner_step
def _boost(position: int) -> int:
    return OPENING_BOOST if position < OPENING_WORDS else LEAD_BOOST if position < LEAD_WORDS else 1


@inner_step
def character_at(text: Array, at: int, table: Array) -> tuple[int, int, int, int]:
    """The kind, factor and addend of the character at `at`, and where the next one begins."""
    point, after = point_at(text, at)
    if point >= TABLED:
        return (UNSPACED, BASE, point, after) if point < 2 * TABLED else (MARK, 1, 0, after)
    row = np.uint64(point)
    return int64(table[row, KIND]), int64(table[row, FACTOR]), int64(table[row, ADDEND]), after


@inner_step
def point_at(text: Array, at: int) -> tuple[int, int]:
    """The code point at `at`, and where the next one begins."""
    point = int64(text[np.uint64(at)])
    size = 1
    if point >= 0x80:
        size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
        point &= 0x7F >> size
        for following in range(at + 1, at + size):
            point = point << 6 | text[np.uint64(following)] & 0x3F
    return point, at + size


@inner_step
def _mixed(value: int) -> int:
    """Spread a polynomial hash over all 32 bits, so that any of them can choose a bucket in a hash table."""
    return int64(np.uint64(np.uint32(value)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32))


@inner_step
def _write_mention(
    found: Array, row: int, term: int, position: int, begin: int, end: int, boost: int, weight: int
) -> None:
    found[row, _HASH], found[row, _BOOST], found[row, _WEIGHT] = term, boost, weight
    found[row, POSITION], found[row, BEGIN], found[row, END] = position, begin, end


@inner_step
def _merge_mentions(found: Array, hash_table: Array, tallies: Array) -> int:
    """Merge one story's mentions into a row of `tallies` for each term, from row 1 on, and return how many.

    `hash_table` gives each term's row, and must be zero before and after. Whether a term is new cannot be predicted, so
    nothing branches on it: an empty bucket leads to row 0, which always has the term in hand.
    """
    size = 16
    while size < 8 * len(found) and 2 * size <= len(hash_table):
        size *= 2
    last, unused = np.uint64(size - 1), np.uint64(1)
    for mention in range(np.uint64(len(found))):
        term = tallies[0, _TERM] = found[mention, _HASH]
        bucket = np.uint64(term >> 1) & last
        while tallies[hash_table[bucket], _TERM] != term:
            bucket = (bucket + np.uint64(1)) & last
        tallies[unused, _TERM], tallies[unused, _FIRST], tallies[unused, _BUCKET] = term, mention, bucket
        tallies[unused, _MENTIONS] = tallies[unused, _BOOSTS] = 0
        is_new = np.uint64(hash_table[bucket] == 0)
        row = hash_table[bucket] + is_new * unused
        hash_table[bucket], unused = row, unused + is_new
        tallies[row, _MENTIONS] += 1
        tallies[row, _BOOSTS] += found[mention, _BOOST]
    for row in range(np.uint64(1), unused):
        hash_table[tallies[row, _BUCKET]] = 0
    return int64(unused) - 1


@inner_step
def _write_terms(found: Array, tallies: Array, start: int, terms: Rows, mentions: Array) -> None:
    for row in range(len(tallies)):
        entry, first = np.uint64(start + row), tallies[row, _FIRST]
        terms.keys[entry], mentions[entry, COUNT] = tallies[row, _TERM], tallies[row, _MENTIONS]
        terms.values[entry] = _SUBLINEAR_TF[min(tallies[row, _BOOSTS], len(_SUBLINEAR_TF) - 1)] * float32(
            found[first, _WEIGHT]
        )
        for column in range(POSITION, END + 1):
            mentions[entry, column] = found[first, column]
