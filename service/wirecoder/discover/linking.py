"""Agglomerative clustering: join the closest pair of stories, then the next closest, and so on."""

from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import linkage

from wirecoder.classifier.compiled import Array, Rows

BLOCK = 250
MAX_BINS = 50

DIP_DEPTH = 0.5
"""A bin is a dip when it holds no more than this share of the fullest bin on each side of it."""

GAP_RATIO = 1.5
NOISE_FLOOR = 0.03
"""There is a gap before a join if the one before was GAP_RATIO times as similar. NOISE_FLOOR is added to both
similarities, since ratios near 0 mean nothing."""

MIN_JOINED = 0.75
"""A dip or a gap is ignored until this share of the stories is joined: earlier ones only set duplicates apart."""


class Dendrogram:
    """Every join of two clusters, in order. It needs two stories or more, and takes quadratic time and memory."""

    def __init__(self, vectors: Rows, by: Literal["single", "average"]) -> None:
        """Two clusters are as close as their closest pair of stories (`single`), or as their pairs on `average`."""
        self.stories: int = vectors.height
        self._distances = pair_distances(vectors)
        joins = linkage(self._distances, by)
        # Clusters 0 to stories - 1 are the stories themselves, and join j makes cluster stories + j.
        self._parts = joins[:, :2].astype(np.int64)
        self._heights = joins[:, 2]
        joined = np.cumsum(np.count_nonzero(self._parts < self.stories, axis=1))
        self._min_joins = int(np.searchsorted(joined, MIN_JOINED * self.stories)) + 1

    def after(self, joins: int) -> Array:
        """Each story's cluster after this number of joins. Clusters are numbered from the largest down."""
        root = np.arange(self.stories + joins)
        for join in reversed(range(joins)):
            root[self._parts[join]] = root[self.stories + join]
        _, labels, sizes = np.unique(root[: self.stories], return_inverse=True, return_counts=True)
        return np.argsort(np.argsort(-sizes, kind="stable"))[labels]

    def first_dip(self) -> int | None:
        """How many joins come before the first dip in the histogram of pair distances, if it has one."""
        bins = int(np.clip(2 * np.cbrt(len(self._distances)), 4, MAX_BINS))  # Rice's rule
        counts, edges = np.histogram(self._distances, bins, (0, 1))
        lower_peak = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        falling = np.append(counts[1:] < counts[:-1], False)
        for dip in np.flatnonzero((counts < DIP_DEPTH * lower_peak) & ~falling):
            joins = int(np.searchsorted(self._heights, (edges[dip] + edges[dip + 1]) / 2))
            if self._min_joins <= joins < len(self._heights):
                return joins
        return None

    def widest_gap(self) -> int | None:
        """How many joins come before the greatest fall in similarity, if the stories fall into distinct groups."""
        similarities = 1 + NOISE_FLOOR - self._heights[self._min_joins - 1 :]
        ratios = similarities[:-1] / similarities[1:]
        return self._min_joins + int(ratios.argmax()) if ratios.max(initial=0) >= GAP_RATIO else None

    def most_balanced(self, clusters: int) -> int:
        """The number of joins at which the product of the sizes of the largest `clusters` clusters is greatest.

        With more joins, one cluster would absorb the others and leave only outliers beside it.
        """
        sizes = np.concatenate((np.ones(self.stories), np.zeros(self.stories)))
        balance = [0.0]
        for join, parts in enumerate(self._parts[: self.stories - clusters]):
            sizes[self.stories + join] = sizes[parts].sum()
            sizes[parts] = 0
            balance.append(np.log(np.sort(sizes[sizes > 1])[-clusters:]).sum())
        return int(np.argmax(balance))


def pair_distances(vectors: Rows) -> Array:
    """1 - cosine for each pair, in the order of SciPy's condensed form."""
    stories, matrix = vectors.height, vectors.matrix(int(vectors.keys.max(initial=0)) + 1)
    distances = np.empty(stories * (stories - 1) // 2)
    filled = 0
    for start in range(0, stories, BLOCK):
        block = (matrix[start : start + BLOCK] @ matrix[start:].T).toarray()
        later = block[np.triu(np.ones(block.shape, bool), 1)]
        distances[filled : filled + len(later)] = np.maximum(1 - later, 0)
        filled += len(later)
    return distances
