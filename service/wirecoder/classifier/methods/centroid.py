"""`centroid`: a story's score for a code is its cosine with the sum of that code's stories."""

from typing import Any, ClassVar, Self

import numpy as np
from msgspec import Struct, field

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, rank, room_for, row_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.interface import Batch, HeldOutScores
from wirecoder.classifier.methods.term_code_weights import strongest_by_term, summed_vectors
from wirecoder.support.progress import Progress

CANDIDATES = 100
"""Nearly every code has some cosine with a story. Only this many of the nearest are candidates."""


class Centroid(Struct, frozen=True):
    """Where no story of the archive has two codes, only the nearest code is a candidate.

    Elsewhere the nearest has 1 added to its cosine, so that it is given and the threshold decides on the rest.
    """

    NEIGHBOURS: ClassVar[int] = 10
    """Neighbours are only shown as reasons. They play no part in the scores."""
    CALIBRATED: ClassVar[bool] = False
    STEMS: ClassVar[bool] = False

    sums: Rows
    """For each term, its weight in each code's sum."""
    code_count: int
    candidates: int
    term_code_weights: Rows = field(name="clues")

    @staticmethod
    def story_fields() -> set[str]:
        return set()

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        segment, folds = archive.segment, list(archive.folds())
        candidates = CANDIDATES if segment.codes.lengths.max(initial=0) > 1 else 1
        scores = []
        for done, fold in enumerate(folds):
            progress("Trying held-out stories", done, len(folds))
            training = archive._replace(vote_weights=archive.vote_weights * fold.training[: len(segment.ids)])
            sums = _by_term(summed_vectors(training))
            scores.append(_scores(segment.vectors.take(fold.held_out), sums, len(archive.codes), candidates))
        whole = summed_vectors(archive)
        method = cls(_by_term(whole), len(archive.codes), candidates, strongest_by_term(whole))
        return method, HeldOutScores(np.concatenate([fold.held_out for fold in folds]), Rows.joined(scores))

    def score(self, batch: Batch) -> Rows:
        return _scores(batch.vectors, self.sums, self.code_count, self.candidates)


def _scores(vectors: Rows, sums: Rows, code_count: int, candidates: int) -> Rows:
    nearest = nearest_sums(vectors, sums, code_count, candidates)
    if candidates > 1:
        nearest.values[nearest.starts[:-1][nearest.lengths > 0]] += 1
    return nearest


def _by_term(codes_by_terms: Any) -> Rows:
    return Rows.from_matrix(codes_by_terms.T)


@kernel
def nearest_sums(vectors: Rows, sums: Rows, code_count: int, count: int) -> Rows:
    """For each story, up to `count` codes with a cosine above zero, nearest first. `sums` has a row for every term."""
    height = len(vectors.starts) - 1
    nearest = room_for(height, height * count)
    cosines: Array = np.empty(code_count, np.float32)
    for story in range(height):
        cosines[:] = 0
        terms, weights = row_of(vectors, story)
        for place, term in enumerate(terms):
            for entry in range(np.uint64(sums.starts[term]), np.uint64(sums.starts[term + 1])):
                cosines[sums.keys[entry]] += weights[place] * sums.values[entry]
        start, kept = nearest.starts[story], 0
        codes, best = nearest.keys[start : start + count], nearest.values[start : start + count]
        for code, cosine in enumerate(cosines):
            if cosine > 0:
                kept = rank(codes, best, kept, code, cosine)
        nearest.starts[story + 1] = start + kept
    return filled(nearest)
