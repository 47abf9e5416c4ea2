"""Splits text in any script into the words that a rule's phrases are compared with.

Spaces, hyphens, slashes and underscores only part words. Any other sign is a word of its own, so a phrase does not run
over a full stop, and `C++` is not `C`. So is each character of a script that has no spaces. Three initials or more make
one word, so `U.S.` is not in `U.S.S.R.`.
"""

import re
import unicodedata
from functools import cache
from itertools import groupby
from typing import NamedTuple

from wirecoder.domain.letters import GREEK, OPTIONAL_MARKS, UNSPACED_RANGES, VARIANTS

_ASCII_SIGNS = [sign for sign in map(chr, range(128)) if not (sign.isalnum() or sign.isspace())]
_PARTING = "-/_"
_MAY_COMBINE = r"(?:[^\w\s]|[\uff9e\uff9f])"
"""Half-width voicing signs are the only letters that turn into marks."""
_LONG_RUN = re.compile(f"({_MAY_COMBINE}{{32}}){_MAY_COMBINE}++")
_SIGNS_OF_WORDS = "™\ufdfa\ufdfb"
"""Normal form would spell these out: the last two, Arabic honorifics, as 18 and 8 characters."""
_INITIALS = re.compile(r"\.(?<=\b[^\W\d_]\.)(?:[^\W\d_]\.){1,9}[^\W\d_]\b\.?")
"""All but the first letter, as a pattern that begins with a stop is found much sooner."""
_RARE_IDEOGRAPHS = 0x20000, 0x3FFFF


class _Alphabet(NamedTuple):
    word: re.Pattern[str]
    variant: re.Pattern[str]
    spellings: dict[str, str]


def words_in(text: str, *, match_case: bool = False) -> list[str]:
    """Takes time in proportion to the text."""
    if text.isascii():
        # The same result as below, several times as fast.
        text = _with_initials_joined(text if match_case else text.lower())
        for sign in _ASCII_SIGNS:
            if sign in text:
                text = text.replace(sign, " " if sign in _PARTING else f" {sign} ")
        return text.split()
    word, variant, spellings = _alphabet()
    if not unicodedata.is_normalized("NFKC", text):
        for sign in _SIGNS_OF_WORDS:
            text = text.replace(sign, " ")
        # Ordering a run of marks takes quadratic time, so an absurd run is cut short first.
        text = unicodedata.normalize("NFKC", _LONG_RUN.sub(r"\1", text))
    text = _with_initials_joined(variant.sub(lambda found: spellings[found[0]], text))
    return word.findall(text if match_case else text.casefold())


def _with_initials_joined(text: str) -> str:
    return _INITIALS.sub(lambda found: f"{found[0].replace('.', '')} ", text)


@cache
def _alphabet() -> _Alphabet:
    categories = list(map(unicodedata.category, map(chr, range(_RARE_IDEOGRAPHS[0]))))

    def points(*kinds: str) -> list[int]:
        return [point for point, category in enumerate(categories) if category in kinds]

    spellings = {
        letter: plain.upper() if letter.isupper() else plain for group, plain in VARIANTS.items() for letter in group
    }
    spellings |= {chr(at): unicodedata.normalize("NFD", chr(at))[0] for at in GREEK if categories[at][0] == "L"}
    spellings |= {chr(point): str(int(chr(point))) for point in points("Nd")}
    spellings |= dict.fromkeys(map(chr, [*OPTIONAL_MARKS, *points("Cf")]), "")
    spellings |= dict.fromkeys("‐־", "-") | dict.fromkeys("’‘ʼʻ", "'") | dict.fromkeys("“”", '"')
    spellings = {old: new for old, new in spellings.items() if old != new}

    # A large class is slow to test, so each is tried only on a character beyond ASCII.
    mark = rf"(?:[^\x00-\x7f](?<=[{_ranges(points('Mn', 'Mc', 'Me'))}]))"
    variant = rf"[^\x00-\x7f](?<=[{_ranges(sorted(map(ord, spellings)))}])"
    unspaced = "".join(f"{chr(first)}-{chr(last)}" for first, last in (*UNSPACED_RANGES, _RARE_IDEOGRAPHS))
    letter = rf"[^\W_{unspaced}]"
    word = rf"{letter}++(?:{mark}++{letter}*+)*+|[^{_PARTING}\s]{mark}*+"
    return _Alphabet(re.compile(word), re.compile(variant), spellings)


def _ranges(points: list[int]) -> str:
    """Sorted code points beyond ASCII, as the inside of a character class."""
    runs = ([point for _, point in run] for _, run in groupby(enumerate(points), lambda pair: pair[1] - pair[0]))
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)
