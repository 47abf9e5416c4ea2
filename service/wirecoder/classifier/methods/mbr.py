"""`mbr`: memory-based reasoning, as Masand, Linoff and Waltz (1992) coded a news wire with it."""

from typing import ClassVar, Self

import numpy as np
from msgspec import Struct, structs

from wirecoder.classifier.compiled import Array, Rows, starts_of
from wirecoder.classifier.index.archive import Archive, Fold
from wirecoder.classifier.index.search import Postings, invert
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.methods.clues import clues_from, strongest, summed_vectors
from wirecoder.classifier.methods.interface import Batch, Trial
from wirecoder.classifier.methods.knn import vote
from wirecoder.classifier.methods.mbr_distance import Placed, Proximity, likenesses, term_weights
from wirecoder.classifier.text.terms import COUNT, PLACE
from wirecoder.support.progress import Progress

SHORTLIST = 4
"""The search knows nothing of the bonus, so it finds this many stories for each neighbour, and the distance chooses."""

PROXIMITIES = (Proximity(5, 0.1), Proximity(0, 0.0), *(Proximity(w, b) for w in (3, 10) for b in (0.5, 2.0, 8.0)))
"""The study did not publish its own, and none suits every archive, so each fit tries these. A tie goes to the first.

A large bonus stops long stories from being near everything. Between headlines it only rewards stock phrases.
"""

TRIED_ON = 1000
"""About how many held-out stories the choice among them rests on."""


class Mbr(Struct, frozen=True):
    """Each of the nearest stories votes for its codes with 1 - distance. A code's score is the sum of its votes."""

    NEIGHBOURS: ClassVar[int] = 11
    CALIBRATED: ClassVar[bool] = False
    STEMS: ClassVar[bool] = False

    neighbours: int
    weights: Array
    stories: Placed
    postings: Postings
    shares: Array
    code_count: int
    clues: Rows
    proximity: Proximity = PROXIMITIES[0]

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
        return method._tried(archive, folds, progress)

    def score(self, batch: Batch) -> Rows:
        queries, segment = Placed.of(batch.vectors, batch.bags.mentions[:, PLACE], self.weights), batch.segment
        return self._scores(queries, self._shortlist(queries, segment, segment.voters), segment.codes)

    def _tried(self, archive: Archive, folds: list[Fold], progress: Progress) -> tuple[Self, Trial]:
        """With the proximity that does best on a sample of the held-out stories, and its scores for them all."""
        segment, shortlists = archive.segment, list[Rows]()
        for fold in folds:
            progress("Trying held-out stories", len(shortlists), len(folds))
            shortlists.append(self._shortlist(self.stories.take(fold.held_out), segment, fold.rest))
        held_out, shortlist = np.concatenate([fold.held_out for fold in folds]), Rows.joined(shortlists)

        def trial(method: Self, rows: Array) -> Trial:
            stories = held_out[rows]
            return Trial(stories, method._scores(self.stories.take(stories), shortlist.take(rows), segment.codes))

        everyone = np.arange(len(held_out))
        sample = everyone[:: max(len(everyone) // TRIED_ON, 1)]
        variants = (structs.replace(self, proximity=proximity) for proximity in PROXIMITIES)
        best = max(variants, key=lambda variant: _best_f1(archive, trial(variant, sample)))
        return best, trial(best, everyone)

    def _shortlist(self, queries: Placed, segment: Segment, among: Array) -> Rows:
        """The stories of a mask that score most before the bonus."""
        terms = queries.terms
        weights = self.weights[terms.keys]
        shares = (weights / np.bincount(terms.owners, weights)[terms.owners]).astype(np.float32)
        searchable = structs.replace(segment, vectors=self.stories.terms, postings=self.postings)
        return searchable.nearest(terms._replace(values=shares), SHORTLIST * self.neighbours, among)

    def _scores(self, queries: Placed, shortlist: Rows, codes: Rows) -> Rows:
        found = likenesses(queries, self.stories, shortlist, self.weights, self.proximity)
        return votes(strongest(found, found.values, self.neighbours), self.shares, codes, self.code_count)


def votes(nearest: Rows, shares: Array, codes: Rows, code_count: int) -> Rows:
    """Each code's sum of 1 - distance over the neighbours that carry it. Near copies share one vote."""
    return vote(nearest._replace(values=nearest.values * shares[nearest.keys]), codes, code_count, False)


def _best_f1(archive: Archive, trial: Trial) -> float:
    """Micro-F1 at whichever threshold gives most."""
    right = archive.carries(trial.stories, trial.scores)[np.argsort(-trial.scores.values, kind="stable")]
    due = archive.segment.codes.lengths[trial.stories].sum()
    return float((2 * np.cumsum(right) / (np.arange(1, len(right) + 1) + due)).max(initial=0))
