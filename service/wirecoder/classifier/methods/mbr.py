"""`mbr`: memory-based reasoning, as Masand, Linoff and Waltz (1992) coded a news wire with it."""

from typing import ClassVar, Self

import numpy as np
from msgspec import Struct, field, structs

from wirecoder.classifier.compiled import Array, Rows, starts_of
from wirecoder.classifier.index.archive import Archive, Fold
from wirecoder.classifier.index.postings import Postings, invert
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.methods.interface import Batch, HeldOutScores
from wirecoder.classifier.methods.knn import vote
from wirecoder.classifier.methods.mbr_distance import PositionedTerms, Proximity, similarities, term_weights
from wirecoder.classifier.methods.term_code_weights import strongest, strongest_by_term, summed_vectors
from wirecoder.classifier.text.terms import COUNT, POSITION
from wirecoder.support.progress import Progress

SHORTLIST = 4
"""The search ignores the proximity bonus, so it finds this many stories per neighbour for the full distance to rank."""

PROXIMITIES = (Proximity(5, 0.1), Proximity(0, 0.0), *(Proximity(w, b) for w in (3, 10) for b in (0.5, 2.0, 8.0)))
"""The paper gives no window or bonus, and none suits every archive, so each fit tries these. A tie goes to the first.

A large bonus stops long stories from being near everything. Between headlines it only rewards stock phrases.
"""

TUNING_STORIES = 1000
"""About how many held-out stories the proximity is chosen on."""


class Mbr(Struct, frozen=True):
    """Each of the nearest stories votes for its codes with 1 - distance. A code's score is the sum of its votes."""

    NEIGHBOURS: ClassVar[int] = 11
    CALIBRATED: ClassVar[bool] = False
    STEMS: ClassVar[bool] = False

    neighbours: int
    weights: Array
    stories: PositionedTerms
    postings: Postings
    vote_weights: Array = field(name="shares")
    code_count: int
    term_code_weights: Rows = field(name="clues")
    proximity: Proximity = PROXIMITIES[0]

    @staticmethod
    def story_fields() -> set[str]:
        return set()

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        segment, folds = archive.segment, list(archive.folds())
        vectors, width = segment.vectors, segment.lexicon.width
        weights = term_weights(segment.lexicon, np.bincount(vectors.keys, archive.mentions[:, COUNT], width))
        stories = PositionedTerms.of(vectors, archive.mentions[:, POSITION], weights)
        postings = invert(stories.terms, starts_of(segment.lexicon.frequencies * (weights > 0)))
        by_term = strongest_by_term(summed_vectors(archive))
        searchable = by_term.where(weights[by_term.owners] > 0)
        method = cls(neighbours, weights, stories, postings, archive.vote_weights, len(archive.codes), searchable)
        return method._tuned(archive, folds, progress)

    def score(self, batch: Batch) -> Rows:
        queries, segment = (
            PositionedTerms.of(batch.vectors, batch.scanned.mentions[:, POSITION], self.weights),
            batch.segment,
        )
        return self._scores(queries, self._shortlist(queries, segment, segment.eligible), segment.codes)

    def _tuned(self, archive: Archive, folds: list[Fold], progress: Progress) -> tuple[Self, HeldOutScores]:
        """A copy with the proximity that does best on a sample of the held-out stories, and its scores for them all."""
        segment, shortlists = archive.segment, list[Rows]()
        for fold in folds:
            progress("Trying held-out stories", len(shortlists), len(folds))
            shortlists.append(self._shortlist(self.stories.take(fold.held_out), segment, fold.training))
        held_out, shortlist = np.concatenate([fold.held_out for fold in folds]), Rows.joined(shortlists)

        def scores_by(method: Self, rows: Array) -> HeldOutScores:
            stories = held_out[rows]
            return HeldOutScores(
                stories, method._scores(self.stories.take(stories), shortlist.take(rows), segment.codes)
            )

        everyone = np.arange(len(held_out))
        sample = everyone[:: max(len(everyone) // TUNING_STORIES, 1)]
        variants = (structs.replace(self, proximity=proximity) for proximity in PROXIMITIES)
        best = max(variants, key=lambda variant: _best_f1(archive, scores_by(variant, sample)))
        return best, scores_by(best, everyone)

    def _shortlist(self, queries: PositionedTerms, segment: Segment, among: Array) -> Rows:
        """For each query, the stories in the mask `among` that score most without the proximity bonus."""
        terms = queries.terms
        weights = self.weights[terms.keys]
        shares = (weights / np.bincount(terms.owners, weights)[terms.owners]).astype(np.float32)
        searchable = structs.replace(segment, vectors=self.stories.terms, postings=self.postings)
        return searchable.nearest(terms._replace(values=shares), SHORTLIST * self.neighbours, among)

    def _scores(self, queries: PositionedTerms, shortlist: Rows, codes: Rows) -> Rows:
        found = similarities(queries, self.stories, shortlist, self.weights, self.proximity)
        return votes(strongest(found, found.values, self.neighbours), self.vote_weights, codes, self.code_count)


def votes(nearest: Rows, vote_weights: Array, codes: Rows, code_count: int) -> Rows:
    """Each code's sum of 1 - distance over the neighbours that carry it. Near duplicates share one vote."""
    return vote(nearest._replace(values=nearest.values * vote_weights[nearest.keys]), codes, code_count, False)


def _best_f1(archive: Archive, held_out: HeldOutScores) -> float:
    """Micro-F1 at the best threshold."""
    right = archive.carries(held_out.stories, held_out.scores)[np.argsort(-held_out.scores.values, kind="stable")]
    actual = archive.segment.codes.lengths[held_out.stories].sum()
    return float((2 * np.cumsum(right) / (np.arange(1, len(right) + 1) + actual)).max(initial=0))
