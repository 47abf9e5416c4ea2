"""What some of an archive's stories teach about each code."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, starts_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.blend import features as f
from wirecoder.classifier.methods.blend.evidence import Profiles
from wirecoder.classifier.methods.blend.linear import Examples, fit_linear
from wirecoder.classifier.methods.blend.shortlist import Cues


class Shortlisted(NamedTuple):
    """Pairs of a held-out story and one of its candidates, in order of code."""

    stories: Array
    codes: Array
    right: Array
    named: Array
    """Whether the story has the code's whole name."""


class Sample:
    """The stories of an archive that are marked in `members`."""

    def __init__(self, archive: Archive, members: Array) -> None:
        segment = archive.segment
        self._archive, self._members, self._size = archive, members, int(members.sum())
        self._carried = segment.codes.where(members[segment.codes.owners]).matrix(len(archive.codes))
        self._carriers = Rows.from_matrix(self._carried.T)
        left_out = segment.vectors.take(np.flatnonzero(~members)).keys
        self._frequencies = segment.lexicon.frequencies - np.bincount(left_out, minlength=segment.lexicon.width)

    def cues(self) -> Cues:
        return Cues.fit(self._archive.segment.vectors, self._carriers, self._frequencies, self._size)

    def profiles(self, shortlisted: Shortlisted) -> Profiles:
        archive, counts = self._archive, self._carriers.lengths
        stories, codes, right, named = (column[self._members[shortlisted.stories]] for column in shortlisted)

        def by_code(marked: Array) -> Array:
            return np.bincount(codes[marked], minlength=len(counts))

        wrong = ~right & (counts[codes] > 0)
        negatives = Rows(starts_of(by_code(wrong)), stories[wrong], np.ones(wrong.sum(), np.float32))
        examples = Examples(self._carriers, negatives)
        weights, biases = fit_linear(
            archive.segment.vectors, examples, self._frequencies, self._size, archive.name_terms()
        )

        schemes = archive.schemes()[1].astype(np.uint32)
        traits = np.empty((len(counts), f.FIRST_PASS - f.TRAITS), np.float32)
        traits[:, f.FREQUENCY], traits[:, f.BIAS] = np.log1p(counts), biases
        traits[:, f.NAME_RECALL] = (by_code(named & right) + 0.5) / (by_code(right) + 1)
        traits[:, f.SCHEME_CODES] = np.sqrt(np.bincount(schemes, counts)[schemes] / max(self._size, 1))
        traits[:, f.SCHEME_SIZE] = np.log(np.bincount(schemes)[schemes])
        name_precisions = ((by_code(named & right) + 0.5) / (by_code(named) + 1.5)).astype(np.float32)
        cooccurrences = Rows.from_matrix((self._carried.T @ self._carried).tocsr().sorted_indices())
        return Profiles(weights, traits, name_precisions, schemes, cooccurrences, counts.astype(np.float32), self._size)
