"""Learns from the stories that editors have coded how far to trust the names, the meaning and the lexical model."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.meaning.matrices import Sparse, highest_of, pruned
from wirecoder.classifier.methods.calibration import correction_of_first, logistic, logit

RIDGE, FIRMNESS = 1.0, 2.0
CANDIDATES = 12
"""How many codes each of the three may put forward for a story."""

_LEAST = 0.003


class Evidence(NamedTuple):
    """Three tables of stories by codes. A coded story's rows are from models that had not seen it."""

    by_name: Sparse
    by_meaning: Sparse
    by_terms: Sparse


def by_meaning(vectors: Array, coded: Array, truth: Sparse) -> Sparse:
    """Ridge regression from meaning to codes. `coded` is a mask, and `truth` has a row for every story."""
    inputs = np.column_stack([vectors, np.ones(len(vectors), np.float32)])
    known = inputs[coded]
    solved = inputs @ np.linalg.inv(known.T @ known + RIDGE * np.eye(inputs.shape[1], dtype=np.float32))
    weights = (truth[coded].T @ known).T
    leverage = ((solved * inputs).sum(1) * coded)[:, None]

    def left_out(block: slice) -> Array:
        return np.asarray((solved[block] @ weights - leverage[block] * truth[block].toarray()) / (1 - leverage[block]))

    return highest_of(left_out, truth.shape, CANDIDATES)


def combined(evidence: Evidence, coded: Array, held_out: Array, truth: Sparse) -> Sparse:
    """The probability of each candidate, by a logistic regression on those of the `held_out` among the `coded`."""
    best = (pruned(table, CANDIDATES) for table in evidence)
    stories, codes = sum(best, sparse.csr_array(truth.shape)).nonzero()
    if not len(stories):
        return sparse.csr_array(truth.shape)
    name, meaning, terms = (table[stories, codes] for table in evidence)
    right = truth[stories, codes] * coded[stories]
    counts = truth[coded].sum(0)[codes] - right
    name_odds, has_stories = logit(name.clip(_LEAST, 1 - _LEAST)), counts > 0
    leaders = [table.max(1).toarray()[stories] for table in evidence]
    inputs = np.column_stack(
        [
            name_odds,
            np.ones(len(stories)),
            name_odds * has_stories,
            has_stories,
            np.log1p(counts),
            4 * meaning,
            4 * np.sqrt(meaning),
            logit(terms.clip(_LEAST, 1 - _LEAST)) - logit(np.array(_LEAST)),
            4 * terms,
            *(2 * leader for leader in leaders),
        ]
    )
    weights = correction_of_first(inputs[held_out[stories]], right[held_out[stories]], FIRMNESS)
    return sparse.csr_array((logistic(inputs @ weights).astype(np.float32), (stories, codes)), truth.shape)
