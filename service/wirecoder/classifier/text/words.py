"""Widens a term's mention to the whole word that a reader would know: "Y" to "N.Y.", and "ネッ" to "ネット".

There is no dictionary. Japanese words are cut where the script changes. Chinese, Thai and their like show no such
boundary, so their "word" is the phrase between two spaces or stops.
"""

import unicodedata
from functools import cache

import numpy as np

from wirecoder.classifier.compiled import Array, inner_step, int64, kernel
from wirecoder.classifier.text import alphabet
from wirecoder.classifier.text.alphabet import TABLED
from wirecoder.classifier.text.terms import BEGIN, END, ScannedText, point_at

LONGEST_MENTION, LONGEST_WORD = 80, 200
"""In bytes, of which a character of a phrase takes three. A longer run of letters is no help to a reader."""

# Scripts. A PARTICLE is a hiragana that mostly stands for a word of grammar, and a MARK belongs to what it follows.
_NONE, _PARTICLE, _HIRAGANA, _MARK, _LETTER, _DIGIT, _KATAKANA, _IDEOGRAPH, _HANGUL, _SOUTH_EAST_ASIAN = range(10)

_BLOCKS = (
    (0x0E00, 0x109F, _SOUTH_EAST_ASIAN),
    (0x1780, 0x17FF, _SOUTH_EAST_ASIAN),
    (0x3005, 0x3007, _IDEOGRAPH),
    (0x3041, 0x309F, _HIRAGANA),
    (0x30A1, 0x30FF, _KATAKANA),
    (0x3400, 0x9FFF, _IDEOGRAPH),
    (0xAC00, 0xD7AF, _HANGUL),
    (0xF900, 0xFAFF, _IDEOGRAPH),
    (0xFF66, 0xFF9D, _KATAKANA),
)
_TIBETAN_SYLLABLE_BREAK = 0x0F0B
_FULL_STOP, _COMMA, _HYPHEN, _AMPERSAND, _APOSTROPHE, _CURLY_APOSTROPHE, _SMALL_S = map(ord, ".,-&'’s")


@cache
def scripts() -> Array:
    """The script of each code point below TABLED."""
    kinds = alphabet.alphabet(True)[:, alphabet.KIND]
    of_kind = {alphabet.MARK: _MARK, alphabet.DIGIT: _DIGIT, alphabet.SMALL: _LETTER, alphabet.CAPITAL: _LETTER}
    table = np.select([kinds == kind for kind in of_kind], list(of_kind.values()), _NONE).astype(np.uint8)
    for first, last, script in _BLOCKS:
        block = table[first : last + 1]
        block[block == _NONE] = script
    mixed = (*range(0x0E00, 0x10A0), *range(0x1780, 0x1800), 0x30FB)
    table[[point for point in mixed if unicodedata.category(chr(point))[0] in "PS"]] = _NONE
    table[_TIBETAN_SYLLABLE_BREAK] = _SOUTH_EAST_ASIAN
    table[list(map(ord, "のをはがにともでへや"))] = _PARTICLE
    return table


def whole_words(scanned: ScannedText, entries: Array) -> list[str]:
    """The word in which the writer first used each of these entries of its terms, or "" if that is no word."""
    spans = _widened(np.frombuffer(scanned.text, np.uint8), scanned.mentions[entries], scripts())
    return [" ".join(scanned.text[begin:end].decode().split()) for begin, end in spans.tolist()]


@kernel
def _widened(text: Array, mentions: Array, scripts: Array) -> Array:
    spans = np.empty((len(mentions), 2), np.int64)
    for row in range(len(mentions)):
        spans[row, 0], spans[row, 1] = word_around(text, mentions[row, BEGIN], mentions[row, END], scripts)
    return spans


@inner_step
def word_around(text: Array, first: int, last: int, scripts: Array) -> tuple[int, int]:
    """A byte range, which is empty for punctuation, grammar or a lone letter. It never crosses a line's end."""
    begin, end = int64(first), int64(last)
    if end - begin > LONGEST_MENTION:
        return begin, begin
    while begin < end and _script(text, begin, 1, scripts)[0] <= _MARK:
        begin = _script(text, begin, 1, scripts)[1]
    while begin < end and _script(text, end, -1, scripts)[0] <= _HIRAGANA:
        end = _script(text, end, -1, scripts)[1]
    if begin == end:
        return begin, end
    script, second = _script(text, begin, 1, scripts)
    start, stop = _edge(text, begin, -1, scripts), _edge(text, end, 1, scripts)
    if start == begin and stop == second:
        if script == _LETTER:
            return begin, begin
        if script == _IDEOGRAPH and _script(text, stop, 1, scripts)[0] == _HIRAGANA:
            # A lone ideograph is the root of a word whose ending is in hiragana.
            while _NONE < _script(text, stop, 1, scripts)[0] <= _HIRAGANA:
                stop = _script(text, stop, 1, scripts)[1]
    elif text[stop] == _FULL_STOP and stop - start > 2 and text[stop - 2] == _FULL_STOP and script == _LETTER:
        stop += 1
    return start, stop if stop - start <= LONGEST_WORD else start


@inner_step
def _edge(text: Array, at: int, step: int, scripts: Array) -> int:
    """How far a word goes on from `at`, forwards or backwards."""
    own, start = _script(text, at, -step, scripts)[0], at
    while abs(at - start) <= LONGEST_WORD:
        script, beyond = _script(text, at, step, scripts)
        if own == _IDEOGRAPH and script == _DIGIT and step < 0:  # A count and its unit, as in "25歳".
            own = _DIGIT
        if script == _NONE and beyond != at and _joins(text, min(at, beyond), scripts):
            script = own
        if not (script in (own, _MARK) or (_is_spaced(own) and _is_spaced(script))):
            break
        at = beyond
    return at


@inner_step
def _joins(text: Array, at: int, scripts: Array) -> bool:
    """Whether the punctuation at `at` is inside a word, as in "U.S.", "Wi-Fi", "AT&T" or "1,000", but not "Peru's"."""
    point, after = point_at(text, at)
    if point not in (_FULL_STOP, _COMMA, _HYPHEN, _AMPERSAND, _APOSTROPHE, _CURLY_APOSTROPHE):
        return False
    left = _script(text, at, -1, scripts)[0]
    right, further = _script(text, after, 1, scripts)
    if point == _COMMA:
        return left == right == _DIGIT
    is_possessive = point in (_APOSTROPHE, _CURLY_APOSTROPHE) and text[after] | 0x20 == _SMALL_S
    return (
        _is_spaced(left)
        and _is_spaced(right)
        and not (is_possessive and _script(text, further, 1, scripts)[0] == _NONE)
    )


@inner_step
def _is_spaced(script: int) -> bool:
    return _MARK <= script <= _DIGIT


@inner_step
def _script(text: Array, at: int, step: int, scripts: Array) -> tuple[int, int]:
    """That of the character after `at` or before it, and that character's far end. Going back, marks are passed."""
    beyond = at
    if step > 0:
        point, beyond = point_at(text, at)
    else:
        point = 0
        while beyond > 0:
            beyond -= 1
            if text[beyond] & 0xC0 != 0x80:
                point = point_at(text, beyond)[0]
                if point >= TABLED or scripts[point] != _MARK or at - beyond > LONGEST_MENTION:
                    break
    return int64(scripts[point]) if point < TABLED else _IDEOGRAPH if point < 2 * TABLED else _MARK, beyond
