"""An archive in the form that a method is fitted on: indexed, numbered and split into folds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Array, Rows, reordered, starts_of
from wirecoder.classifier.index.duplicates import duplicate_groups, vote_weights_of
from wirecoder.classifier.index.fields import Fields
from wirecoder.classifier.index.intake import Intake
from wirecoder.classifier.index.segment import Segment, mask_of
from wirecoder.classifier.text.lexicon import Lexicon, weigh
from wirecoder.classifier.text.terms import PAIR, read_fields
from wirecoder.domain.codes import scheme_of, words_of

FOLDS = 5
ENOUGH_HELD_OUT = 40_000
"""More held-out stories than this do not improve a threshold or a network."""


class Fold(NamedTuple):
    """One fold of cross-validation: the numbers of its held-out stories, and a mask of those left to fit on."""

    held_out: Array
    training: Array


class Archive(NamedTuple):
    """Stories are numbered as in `segment`, terms by its lexicon, and codes by their place in `codes`."""

    segment: Segment
    idf: Array
    codes: list[str]
    vote_weights: Array
    """The weight of each story's vote. Near duplicates share one vote, and a story of weight 0 is not fitted on."""
    duplicate_group: Array
    """For each story, the lowest number among itself and its near duplicates."""
    mentions: Array
    """For each entry of the segment's vectors, the COUNT and POSITION columns of `ScannedText.mentions`."""
    names: Rows
    """A row of terms for each name of each code."""
    name_codes: Array
    """The code that each row of `names` belongs to."""
    fields: Fields
    """Those that the method asked for."""
    times: Array
    rows: Array
    """As in `Intake`."""
    corrected: Array
    """A mask of the stories that an editor has corrected."""
    gaps: Mapping[int, Array] = {}
    """By the number of a scheme, a mask of the stories that editors never coded for it."""

    @classmethod
    def of(cls, intake: Intake, labels: Mapping[str, Sequence[str]], stems: bool = False) -> "Archive":
        """Overwrites `intake.terms` with the vectors, because a huge archive has no room for both."""
        codes = sorted({code for story in intake.codes for code in story} | labels.keys())
        numbers = {code: number for number, code in enumerate(codes)}
        story_codes = Rows.of([numbers[code] for code in story] for story in intake.codes)
        names, name_codes = _names(codes, labels, stems)
        lexicon = Lexicon.of(intake.terms.keys, also=names.keys)
        idf = lexicon.idf(len(intake.ids))
        vectors = intake.terms
        vectors.keys[:] = lexicon.numbered(vectors).keys
        vectors.values[:] = weigh(vectors, idf).values
        segment = Segment.of(intake.ids, lexicon, vectors, story_codes)

        duplicate_group = duplicate_groups(segment.vectors, lexicon.width)
        vote_weights = vote_weights_of(duplicate_group, story_codes)
        corrected = segment.marked(ruling.story_id for ruling in intake.rulings)
        # Pins are found through neighbours, so a corrected story stays eligible even if it has no vote.
        segment = structs.replace(segment, eligible=mask_of((vote_weights > 0) | corrected))
        names = lexicon.numbered(names)
        about_stories = intake.fields, intake.times, intake.rows, corrected
        return cls(
            segment, idf, codes, vote_weights, duplicate_group, intake.mentions, names, name_codes, *about_stories
        )

    def without(self, stories: Array) -> "Archive":
        """A copy in which the stories in this mask have no vote and no codes. They keep their numbers."""
        codes, eligible = self.segment.codes, self.segment.eligible & mask_of(~stories)
        segment = structs.replace(self.segment, codes=codes.where(~stories[codes.owners]), eligible=eligible)
        return self._replace(segment=segment, vote_weights=self.vote_weights * ~stories)

    def with_filled(self, codes: Rows) -> "Archive":
        """A copy whose stories have these codes too. They vote and are learnt from, but are cited as no precedent."""
        segment, width = self.segment, len(self.codes)
        both = Rows.from_matrix((segment.codes.matrix(width) + codes.matrix(width)).sorted_indices().sign())
        return self._replace(segment=structs.replace(segment, codes=both, editors_codes=segment.precedents))

    @property
    def is_dated(self) -> bool:
        """Whether most of its stories have a date."""
        return bool(2 * np.isfinite(self.times).sum() > len(self.times))

    def schemes(self) -> tuple[list[str], Array]:
        """The sorted names of the schemes, and each code's index in them."""
        names, numbers = np.unique(np.array([scheme_of(code) for code in self.codes], object), return_inverse=True)
        return names.tolist(), numbers

    def mentions_of(self, stories: Array) -> Array:
        """The rows of `mentions` for some stories, of the type that the scanner gives."""
        starts = self.segment.vectors.starts
        lengths = starts[stories + 1] - starts[stories]
        taken = reordered(self.mentions.view(np.uint32).ravel(), starts[stories], starts_of(lengths))
        return taken.view(np.uint16).reshape(-1, 2).astype(np.uint32)

    def name_terms(self) -> Rows:
        """For each code, the terms of all its names."""
        names_of = Rows.of([code] for code in self.name_codes).matrix(len(self.codes)).T
        return Rows.from_matrix(names_of @ self.names.matrix(len(self.idf)))

    def carries(self, stories: Array, candidates: Rows) -> Array:
        """For each entry of `candidates`, whether its story truly has that code. Row `i` is of `stories[i]`."""
        story_codes, width = self.segment.codes.take(stories), np.int64(len(self.codes))
        pairs, true_pairs = candidates.owners * width + candidates.keys, story_codes.owners * width + story_codes.keys
        return np.asarray(np.append(true_pairs, -1)[np.searchsorted(true_pairs, pairs)] == pairs)

    def coded_for(self, scheme: int) -> Array:
        """A mask of the stories that are fitted on, and that editors coded for the scheme with this number."""
        return np.asarray((self.vote_weights > 0) & ~self.gaps.get(scheme, np.False_))

    def is_known(self, stories: Array, candidates: Rows) -> Array:
        """For each entry of `candidates`, whether editors coded its story for that scheme. Rows are as in `carries`."""
        known = np.ones(len(candidates.keys), np.bool_)
        if self.gaps:
            schemes, owners = self.schemes()[1][candidates.keys], stories[candidates.owners]
            for scheme, gap in self.gaps.items():
                known &= (schemes != scheme) | ~gap[owners]
        return known

    def folds(self, enough: int = ENOUGH_HELD_OUT) -> Iterator[Fold]:
        """Folds that each hold out a fifth of the stories, or less of a huge archive, until `enough` are held out.

        A story's fold follows from a hash of the ids, so it is repeatable. Near duplicates are always in one fold.
        """
        ids, eligible = self.segment.ids, self.vote_weights > 0
        hashes = np.array([crc32(id.encode(errors="replace")) for id in ids], np.int64)
        shuffled = hashes.argsort().argsort()[self.duplicate_group]
        parts = max(FOLDS, len(ids) // ENOUGH_HELD_OUT)
        for part in range(min(parts, -(-enough * parts // max(len(ids), 1)))):
            held_out = shuffled % parts == part
            yield Fold(np.flatnonzero(held_out & eligible), mask_of(~held_out & eligible))


def _names(codes: list[str], labels: Mapping[str, Sequence[str]], stems: bool) -> tuple[Rows, Array]:
    """The `names` and `name_codes` of an archive. A code's names are its labels, and its spelling after the scheme."""
    names, name_codes = [], []
    for number, code in enumerate(codes):
        for name in sorted({words_of(code), *labels.get(code, ())}):
            names += ["", name]
            name_codes.append(number)
    words = read_fields(names, stems).terms
    return words.where(words.keys & PAIR == 0), np.array(name_codes, np.uint32)
