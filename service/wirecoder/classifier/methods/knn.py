"""`knn`: each of the nearest stories by cosine votes for its codes with its similarity."""

from typing import ClassVar, Self

import numpy as np
from msgspec import Struct, field

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, room_for, row_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.interface import Batch, HeldOutScores
from wirecoder.classifier.methods.term_code_weights import strongest_by_term, summed_vectors
from wirecoder.support.progress import Progress

SHARPNESS = 2
"""The power of its similarity that a neighbour votes with, so that a close one outweighs several distant ones."""


class Knn(Struct, frozen=True):
    """A code's score is its share of the vote, so one threshold suits long stories and short ones."""

    NEIGHBOURS: ClassVar[int] = 20
    CALIBRATED: ClassVar[bool] = False
    STEMS: ClassVar[bool] = False

    vote_weights: Array = field(name="shares")
    code_count: int
    term_code_weights: Rows = field(name="clues")

    @staticmethod
    def story_fields() -> set[str]:
        return set()

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        method = cls(archive.vote_weights, len(archive.codes), strongest_by_term(summed_vectors(archive)))
        segment, folds = archive.segment, list(archive.folds())
        scores = []
        for done, fold in enumerate(folds):
            progress("Trying held-out stories", done, len(folds))
            found = segment.nearest(segment.vectors.take(fold.held_out), neighbours, fold.training)
            scores.append(method._vote(found, segment.codes))
        return method, HeldOutScores(np.concatenate([fold.held_out for fold in folds]), Rows.joined(scores))

    def score(self, batch: Batch) -> Rows:
        return self._vote(batch.neighbours.nearest, batch.segment.codes)

    def _vote(self, neighbours: Rows, codes: Rows) -> Rows:
        weights = neighbours.values**SHARPNESS * self.vote_weights[neighbours.keys]
        return vote(Rows(neighbours.starts, neighbours.keys, weights), codes, self.code_count, True)


@kernel
def vote(neighbours: Rows, codes: Rows, code_count: int, as_share: bool) -> Rows:
    """For each story and code, the summed weight of the neighbours with that code, or its share of all their weight."""
    most_entries = 0
    for neighbour in neighbours.keys:
        most_entries += codes.starts[neighbour + 1] - codes.starts[neighbour]
    sums = room_for(len(neighbours.starts) - 1, most_entries)
    entry_of = np.full(code_count, -1)
    for story in range(len(neighbours.starts) - 1):
        near, weights = row_of(neighbours, story)
        whole = weights.sum() if as_share else 1.0
        start = end = sums.starts[story]
        for position, neighbour in enumerate(near):
            for code in row_of(codes, neighbour)[0] if weights[position] > 0 else near[:0]:
                if entry_of[code] < start:
                    entry_of[code], sums.keys[end], sums.values[end] = end, code, 0
                    end += 1
                sums.values[entry_of[code]] += weights[position] / whole
        sums.starts[story + 1] = end
    return filled(sums)
