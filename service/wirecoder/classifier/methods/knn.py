"""`knn`: each of the nearest stories by cosine votes for its codes with its similarity."""

from typing import ClassVar, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, room_for, row_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.clues import clues_from, summed_vectors
from wirecoder.classifier.methods.interface import Batch, Trial
from wirecoder.support.progress import Progress

SHARPNESS = 2
"""The power of its similarity that a neighbour votes with, so that a close one outweighs several distant ones."""


class Knn(Struct, frozen=True):
    """A code's score is its share of the vote, so one threshold suits long stories and short ones."""

    NEIGHBOURS: ClassVar[int] = 20
    CALIBRATED: ClassVar[bool] = False
    STEMS: ClassVar[bool] = False

    shares: Array
    code_count: int
    clues: Rows

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, Trial]:
        method = cls(archive.shares, len(archive.codes), clues_from(summed_vectors(archive)))
        segment, folds = archive.segment, list(archive.folds())
        scores = []
        for done, fold in enumerate(folds):
            progress("Trying held-out stories", done, len(folds))
            found = segment.nearest(segment.vectors.take(fold.held_out), neighbours, fold.rest)
            scores.append(method._vote(found, segment.codes))
        return method, Trial(np.concatenate([fold.held_out for fold in folds]), Rows.joined(scores))

    def score(self, batch: Batch) -> Rows:
        return self._vote(batch.neighbours, batch.segment.codes)

    def _vote(self, neighbours: Rows, codes: Rows) -> Rows:
        weights = neighbours.values**SHARPNESS * self.shares[neighbours.keys]
        return vote(Rows(neighbours.starts, neighbours.keys, weights), codes, self.code_count, True)


@kernel
def vote(neighbours: Rows, codes: Rows, code_count: int, as_share: bool) -> Rows:
    """For each story, the sum of its neighbours' weights by the codes that they carry, or its share of all of them."""
    ballots = 0
    for neighbour in neighbours.keys:
        ballots += codes.starts[neighbour + 1] - codes.starts[neighbour]
    sums = room_for(len(neighbours.starts) - 1, ballots)
    places = np.full(code_count, -1)
    for story in range(len(neighbours.starts) - 1):
        voters, weights = row_of(neighbours, story)
        whole = weights.sum() if as_share else 1.0
        start = end = sums.starts[story]
        for voter, neighbour in enumerate(voters):
            for code in row_of(codes, neighbour)[0] if weights[voter] > 0 else voters[:0]:
                if places[code] < start:
                    places[code], sums.keys[end], sums.values[end] = end, code, 0
                    end += 1
                sums.values[places[code]] += weights[voter] / whole
        sums.starts[story + 1] = end
    return filled(sums)
