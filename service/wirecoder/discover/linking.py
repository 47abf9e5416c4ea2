"""Linking: join the closest pair of stories, then the next closest, and so on."""

from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import linkage

from wirecoder.classifier.compiled import Array, Rows

BLOCK = 250
MOST_BINS = 50

DIP_DEPTH = 0.5
"""A bin is a dip when it holds no more than this share of the fullest bin on each side of it."""

LEAP = 1.5
FAINT = 0.03
"""A join is a leap when the one before was LEAP times as similar. FAINT is added to both, since near 0 all is noise."""

JOINED = 0.75
"""A dip or a leap with fewer of the stories joined before it only parts copies from the rest, and is passed over."""


class Links:
    """Every join of two clusters, in order. It needs two stories or more, and costs as the square of their number."""

    def __init__(self, vectors: Rows, by: Literal["single", "average"]) -> None:
        """Two clusters are as close as their closest pair of stories (`single`), or as their pairs on `average`."""
        self.stories: int = vectors.height
        self._distances = _pair_distances(vectors)
        joins = linkage(self._distances, by)
        # Clusters 0 to stories - 1 are the stories themselves, and join j makes cluster stories + j.
        self._parts = joins[:, :2].astype(np.int64)
        self._heights = joins[:, 2]
        joined = np.cumsum(np.count_nonzero(self._parts < self.stories, axis=1))
        self._least_joins = int(np.searchsorted(joined, JOINED * self.stories)) + 1

    def after(self, joins: int) -> Array:
        """The clusters once so many joins are made, numbered from the largest down."""
        root = np.arange(self.stories + joins)
        for join in reversed(range(joins)):
            root[self._parts[join]] = root[self.stories + join]
        _, labels, sizes = np.unique(root[: self.stories], return_inverse=True, return_counts=True)
        return np.argsort(np.argsort(-sizes, kind="stable"))[labels]

    def first_dip(self) -> int | None:
        """How many joins come before the first dip in the histogram of pair distances, if it has one."""
        bins = int(np.clip(2 * np.cbrt(len(self._distances)), 4, MOST_BINS))  # Rice's rule
        counts, edges = np.histogram(self._distances, bins, (0, 1))
        shoulder = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        falling = np.append(counts[1:] < counts[:-1], False)
        for dip in np.flatnonzero((counts < DIP_DEPTH * shoulder) & ~falling):
            joins = int(np.searchsorted(self._heights, (edges[dip] + edges[dip + 1]) / 2))
            if self._least_joins <= joins < len(self._heights):
                return joins
        return None

    def widest_leap(self) -> int | None:
        """How many joins come before the greatest fall in similarity, if the stories fall into distinct groups."""
        similarities = 1 + FAINT - self._heights[self._least_joins - 1 :]
        leaps = similarities[:-1] / similarities[1:]
        return self._least_joins + int(leaps.argmax()) if leaps.max(initial=0) >= LEAP else None

    def fullest(self, clusters: int) -> int:
        """The number of joins at which the product of the sizes of so many of the largest clusters is greatest.

        Linking chains: left to run, one cluster swallows the others and leaves only stragglers. This is just before.
        """
        sizes = np.concatenate((np.ones(self.stories), np.zeros(self.stories)))
        fullness = [0.0]
        for join, parts in enumerate(self._parts[: self.stories - clusters]):
            sizes[self.stories + join] = sizes[parts].sum()
            sizes[parts] = 0
            fullness.append(np.log(np.sort(sizes[sizes > 1])[-clusters:]).sum())
        return int(np.argmax(fullness))


def _pair_distances(vectors: Rows) -> Array:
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
