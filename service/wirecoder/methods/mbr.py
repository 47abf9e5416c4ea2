"""`mbr`: memory-based reasoning, as Masand, Linoff and Waltz (1992) coded a news wire with it."""

from typing import ClassVar, Self

import numpy as np
from msgspec import Struct, structs

from wirecoder.compiled import Array, Rows, starts_of
from wirecoder.index.archive import Archive
from wirecoder.index.search import Postings, invert
from wirecoder.index.segment import Segment
from wirecoder.methods.clues import clues_from, strongest, summed_vectors
from wirecoder.methods.interface import Batch, Trial
from wirecoder.methods.knn import vote
from wirecoder.methods.mbr_distance import Placed, likenesses, term_weights
from wirecoder.progress import Progress
from wirecoder.text.terms import COUNT, PLACE

SHORTLIST = 4
"""The search knows nothing of the bonus, so it finds this many stories for each neighbour, and the distance chooses."""


class Mbr(Struct, frozen=True):
    """Each of the nearest stories votes for its codes with 1 - distance. A code's score is the sum of its votes."""

    NEIGHBOURS: ClassVar[int] = 11
    CALIBRATED: ClassVar[bool] = False

    neighbours: int
    weights: Array
    stories: Placed
    postings: Postings
    shares: Array
    code_count: int
    clues: Rows

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, Trial]:
        segment, folds = archive.segment, list(archive.folds())
        vectors, width = segment.vectors, segment.lexicon.width
        weights = term_weights(segment.lexicon, np.bincount(vectors.keys, archive.mentions[:, COUNT], width))
        stories = Placed.of(vectors, archive.mentions[:, PLACE], weights)
        postings = invert(stories.terms, starts_of(segment.lexicon.frequencies * (weights > 0)))
        clues = clues_from(summed_vectors(archive))
        searchable_clues = clues.where(weights[clues.owners] > 0)
        method = cls(neighbours, weights, stories, postings, archive.shares, len(archive.codes), searchable_clues)
        scores = []
        for done, fold in enumerate(folds):
            progress("Trying held-out stories", done, len(folds))
            scores.append(method.votes(method.nearest(stories.take(fold.held_out), segment, fold.rest), segment.codes))
        return method, Trial(np.concatenate([fold.held_out for fold in folds]), Rows.joined(scores))

    def score(self, batch: Batch) -> Rows:
        queries = Placed.of(batch.vectors, batch.bags.mentions[:, PLACE], self.weights)
        return self.votes(self.nearest(queries, batch.segment, batch.segment.voters), batch.segment.codes)

    def nearest(self, queries: Placed, segment: Segment, among: Array) -> Rows:
        """Each query's nearest stories among those of a mask, with 1 - distance."""
        terms = queries.terms
        weights = self.weights[terms.keys]
        shares = weights / np.bincount(terms.owners, weights)[terms.owners]
        searchable = structs.replace(segment, vectors=self.stories.terms, postings=self.postings)
        shortlist = searchable.nearest(
            terms._replace(values=shares.astype(np.float32)), SHORTLIST * self.neighbours, among
        )
        found = likenesses(queries, self.stories, shortlist, self.weights)
        return strongest(found, found.values, self.neighbours)

    def votes(self, nearest: Rows, codes: Rows) -> Rows:
        return vote(nearest._replace(values=nearest.values * self.shares[nearest.keys]), codes, self.code_count, False)
