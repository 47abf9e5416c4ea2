"""What stories tell of each other: a story is likely to have the codes of those that are like it."""

import numpy as np
from scipy import sparse

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.meaning.matrices import Sparse, highest_of, pruned, shares

NEIGHBOURS = 10
MEANING_SHARE = 0.3
"""In comparing stories, the weight of the cosine by meaning against that by terms."""

SPREAD, STEPS = 0.5, 3
"""At each step, this share of a story's scores comes from its neighbours, and the rest from its own first scores."""

CANDIDATES = 40

ROUNDS, RIDGE, FLOOR = 8, 0.5, 0.02
LEAST_SELF_TRAINED, SHARPENING = 200, 1.7
"""Among fewer stories than the first, a small class is lost to the large ones. Their shares are too unsure, as they are
averages, and are raised to the second instead."""

STORIES_AT_ONCE = 2000
"""Self-training takes the cube of this. More stories are dealt into several groups."""

TEMPERING, CERTAINTY = 0.55, 0.97
"""Self-training is too sure of itself. Its shares are raised to the first, and then scaled to sum to the second."""

COMMON_TERM = 300
"""A term in more stories than this says little of which are neighbours, and would take most of the time."""


class Wire:
    """Stories as TF-IDF `terms` and as centred `vectors` of meaning, each row of unit length."""

    def __init__(self, terms: Sparse, vectors: Array) -> None:
        self.terms, self.vectors = terms, vectors
        rare = terms[:, np.bincount(terms.indices, minlength=terms.shape[1]) <= COMMON_TERM]
        by_term = rare.T.tocsr()

        def similarities(block: slice) -> Array:
            rows: Array = (rare[block] @ by_term).toarray() + MEANING_SHARE * vectors[block] @ vectors.T
            np.fill_diagonal(rows[:, block], 0)
            return rows

        # Among few stories, even the nearest are about other things.
        count = min(NEIGHBOURS, len(vectors) // (2 * NEIGHBOURS))
        near = highest_of(similarities, (len(vectors),) * 2, count) if count else sparse.csr_array((len(vectors),) * 2)
        totals = near.sum(1)
        self._graph = (
            sparse.diags_array(1 / totals.clip(1e-9)) @ near + sparse.diags_array(1.0 * (totals == 0))
        ).tocsr()

    def averaged(self, scores: Array) -> Array:
        """Each story's scores, averaged with its neighbours' (Zhou et al. 2004)."""
        mixed = scores
        for _ in range(STEPS):
            mixed = (1 - SPREAD) * scores + SPREAD * (self._graph @ mixed)
        return mixed.astype(np.float32)

    def spread(self, scores: Sparse, share: float = SPREAD) -> Sparse:
        """As `averaged`, for many codes, of which each story keeps only its likeliest."""
        mixed = scores
        for _ in range(STEPS):
            mixed = pruned(((1 - share) * scores + share * (self._graph @ mixed)).tocsr(), CANDIDATES)
        return mixed

    def sections(self, first: Array) -> Array:
        """For a few classes of which each story has one: `first`, weighed by what the other stories' classes predict.

        The prediction is kernel ridge regression, with each story left out of its own.
        """
        if len(first) < LEAST_SELF_TRAINED:
            return CERTAINTY * shares(first**SHARPENING)
        result, groups = first.copy(), -(-len(first) // STORIES_AT_ONCE)
        for group in range(groups):
            stories = np.arange(group, len(first), groups)
            terms, vectors = self.terms[stories], self.vectors[stories]
            kernel = (terms @ terms.T).toarray() + MEANING_SHARE * vectors @ vectors.T
            inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(stories), dtype=np.float32))
            for _ in range(ROUNDS):
                classes = shares(result[stories] ** 2)
                predicted = classes - inverse @ (classes - classes.mean(0)) / inverse.diagonal()[:, None]
                result[stories] = shares(first[stories] * (predicted.clip(0) + FLOOR) ** 2)
        return CERTAINTY * shares(result**TEMPERING)
