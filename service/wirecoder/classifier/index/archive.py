"""An archive made ready for a method to be fitted on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.copies import families, vote_shares
from wirecoder.classifier.index.intake import Intake
from wirecoder.classifier.index.segment import Segment, mask_of
from wirecoder.classifier.text.lexicon import Lexicon, weigh
from wirecoder.classifier.text.terms import PAIR, read_fields
from wirecoder.domain.codes import DEFAULT_SCHEME, scheme_of

FOLDS = 5
ENOUGH_HELD_OUT = 40_000
"""More held-out stories than this tell nothing new about a threshold or a blend."""


class Fold(NamedTuple):
    """The numbers of some stories to hold out, and a mask of the voters that are left to code them."""

    held_out: Array
    rest: Array


class Archive(NamedTuple):
    """Stories are numbered as in `segment`, terms by its lexicon, and codes by their place in `codes`."""

    segment: Segment
    rarities: Array
    codes: list[str]
    shares: Array
    """Each story's part of the one vote that it shares with its near copies."""
    family: Array
    mentions: Array
    """For each entry of the segment's vectors, the COUNT and PLACE columns of its bag."""
    names: Rows
    """The numbered words of each name that a code goes by."""
    named: Array
    """The code that each name is of."""

    @classmethod
    def of(cls, intake: Intake, labels: Mapping[str, Sequence[str]], stems: bool = False) -> "Archive":
        """The terms of `intake` become the vectors, in place: a huge archive has no room for both."""
        codes = sorted({code for story in intake.codes for code in story} | labels.keys())
        numbers = {code: number for number, code in enumerate(codes)}
        carried = Rows.of([numbers[code] for code in story] for story in intake.codes)
        names, named = _names(codes, labels, stems)
        lexicon = Lexicon.of(intake.terms.keys, also=names.keys)
        rarities = lexicon.rarities(len(intake.ids))
        vectors = intake.terms
        vectors.keys[:] = lexicon.numbered(vectors).keys
        vectors.values[:] = weigh(vectors, rarities).values
        segment = Segment.of(intake.ids, lexicon, vectors, carried)

        family = families(segment.vectors, lexicon.width)
        shares = vote_shares(family, carried)
        voters = shares > 0
        # Pins are found through neighbours, so a corrected copy is never silent.
        voters[segment.numbers_of(ruling.story_id for ruling in intake.rulings)] = True
        segment = structs.replace(segment, voters=mask_of(voters))
        names = lexicon.numbered(names)
        return cls(segment, rarities, codes, shares, family, intake.mentions, names, named)

    def schemes(self) -> tuple[list[str], Array]:
        """The names of the schemes, and each code's place among them."""
        names, numbers = np.unique(np.array([scheme_of(code) for code in self.codes], object), return_inverse=True)
        return names.tolist(), numbers

    def name_terms(self) -> Rows:
        """The terms of all of each code's names."""
        names_of = Rows.of([code] for code in self.named).matrix(len(self.codes)).T
        return Rows.from_matrix(names_of @ self.names.matrix(len(self.rarities)))

    def carries(self, stories: Array, candidates: Rows) -> Array:
        """For each of the stories' candidate codes, whether the story has it."""
        carried, width = self.segment.codes.take(stories), np.int64(len(self.codes))
        pairs, true_pairs = candidates.owners * width + candidates.keys, carried.owners * width + carried.keys
        return np.asarray(np.append(true_pairs, -1)[np.searchsorted(true_pairs, pairs)] == pairs)

    def folds(self, enough: int = ENOUGH_HELD_OUT) -> Iterator[Fold]:
        """Hold out a fifth of the stories, or less of a huge archive, in turn until `enough` have been.

        Near copies stay together.
        """
        ids, voters = self.segment.ids, self.shares > 0
        lots = np.array([crc32(id.encode(errors="replace")) for id in ids], np.int64).argsort().argsort()[self.family]
        parts = max(FOLDS, len(ids) // ENOUGH_HELD_OUT)
        for part in range(min(parts, -(-enough * parts // max(len(ids), 1)))):
            held_out = lots % parts == part
            yield Fold(np.flatnonzero(held_out & voters), mask_of(~held_out & voters))


def _names(codes: list[str], labels: Mapping[str, Sequence[str]], stems: bool) -> tuple[Rows, Array]:
    """A code goes by its labels, and by its own spelling after the scheme."""
    names, named = [], []
    for number, code in enumerate(codes):
        scheme = scheme_of(code)
        own = code if scheme == DEFAULT_SCHEME else code.removeprefix(scheme)
        for name in sorted({re.sub(r"[\W_]+", " ", own), *labels.get(code, ())}):
            names += ["", name]
            named.append(number)
    words = read_fields(names, stems).terms
    return words.where(words.keys & PAIR == 0), np.array(named, np.uint32)
