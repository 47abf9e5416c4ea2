"""k-means on cosine: each story joins the nearest centroid, and each centroid becomes the sum of its stories."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of
from wirecoder.support.progress import Progress, silent

UNASSIGNED = -1
MAX_ROUNDS = 30

TOLERANCE = 0.002
"""The share of stories that may still be moving at the end. The last few take many rounds and change no cluster."""


def run_kmeans(vectors: Rows, seeds: Array, progress: Progress = silent) -> Array:
    """The number of each story's cluster, starting from those in `seeds`, where most stories may be UNASSIGNED.

    A cluster that loses all its stories starts again from the story that fits its own cluster worst.
    """
    sums = np.zeros((int(vectors.keys.max(initial=0)) + 1, seeds.max() + 1), np.float32)
    before, labels = np.full_like(seeds, UNASSIGNED), seeds
    for done in range(MAX_ROUNDS):
        progress("Clustering", done, None)
        _move(vectors, before, labels, sums)
        lengths = np.sqrt(np.einsum("tc,tc->c", sums, sums))
        before, (labels, similarities) = labels, _nearest(vectors, sums, 1 / np.maximum(lengths, np.float32(1e-6)))
        _refill(labels, similarities, sums.shape[1])
        if np.count_nonzero(labels != before) <= TOLERANCE * len(labels):
            break
    return labels


def _refill(labels: Array, similarities: Array, clusters: int) -> None:
    sizes = np.bincount(labels, minlength=clusters)
    if sizes.all():
        return
    worst_fitting = (story for story in np.argsort(similarities, kind="stable") if sizes[labels[story]] > 1)
    for empty, story in zip(np.flatnonzero(sizes == 0), worst_fitting, strict=False):
        sizes[labels[story]] -= 1
        labels[story] = empty


@kernel
def _move(vectors: Rows, before: Array, after: Array, sums: Array) -> None:
    """Take each story that has moved out of its old cluster's sum, and add it to its new one's."""
    for story in range(len(after)):
        old, new = before[story], after[story]
        if old != new:
            terms, weights = row_of(vectors, story)
            for entry, term in enumerate(terms):
                sums[term, new] += weights[entry]
                if old != UNASSIGNED:
                    sums[term, old] -= weights[entry]


@kernel
def _nearest(vectors: Rows, sums: Array, scales: Array) -> tuple[Array, Array]:
    """`sums` has a row for each term, so that one pass over a story's terms scores it against every cluster."""
    stories, clusters = len(vectors.starts) - 1, len(scales)
    labels, similarities = np.zeros(stories, np.int64), np.zeros(stories, np.float32)
    scores = np.empty(clusters, np.float32)
    for story in range(stories):
        scores[:] = 0
        terms, weights = row_of(vectors, story)
        for entry, term in enumerate(terms):
            weight = weights[entry]
            for cluster in range(clusters):
                scores[cluster] += weight * sums[term, cluster]
        for cluster in range(clusters):
            if scores[cluster] * scales[cluster] > similarities[story]:
                labels[story], similarities[story] = cluster, scores[cluster] * scales[cluster]
    return labels, similarities
