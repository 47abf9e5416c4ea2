"""The clustering methods. Each takes stories' vectors, and gives the number of each story's cluster."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.discover.kmeans import UNASSIGNED, run_kmeans
from wirecoder.discover.linking import Dendrogram
from wirecoder.support.errors import BadInput
from wirecoder.support.progress import Progress

MAX_LINKED = 10_000
"""The distances between this many stories take 400 MB."""

MAX_CLUSTERS = 1000
MAX_DEFAULT_CLUSTERS = 100
"""The most clusters when no number is given: as many as an editor would look through."""

SAMPLE = 1000
SAMPLE_PER_CLUSTER = 5

MAX_SUMS = 4_000_000
MIN_TERMS = 30_000
"""k-means keeps a sum for each term and cluster. To fit the CPU cache it drops the rarest terms until there
are at most MAX_SUMS sums, but it always keeps MIN_TERMS terms."""


def kmeans(vectors: Rows, clusters: int | None, progress: Progress) -> Array:
    """k-means, seeded with stories taken at random."""
    clusters = clusters or _default_clusters(vectors.height)
    return _kmeans_from(vectors, _sample(vectors.height, clusters), np.arange(clusters), progress)


def linking(vectors: Rows, clusters: int | None, progress: Progress) -> Array:
    """Single linkage, down to `clusters` or else to the first dip in the histogram of distances."""
    if vectors.height > MAX_LINKED:
        raise BadInput(f"linking takes at most {MAX_LINKED:,} stories: for more, use the method seeded", "too_large")
    progress("Linking", 0, None)
    dendrogram = Dendrogram(vectors, "single")
    if clusters:
        return dendrogram.after(vectors.height - clusters)
    return dendrogram.after(dendrogram.first_dip() or dendrogram.most_balanced(_default_clusters(vectors.height)))


def seeded(vectors: Rows, clusters: int | None, progress: Progress) -> Array:
    """k-means, seeded with the largest clusters that agglomerative clustering finds in a sample.

    It uses average linkage, since single linkage chains different subjects into one seed.
    """
    progress("Linking a sample", 0, None)
    sample = _sample(vectors.height, max(SAMPLE, SAMPLE_PER_CLUSTER * min(clusters or 0, MAX_CLUSTERS)))
    dendrogram = Dendrogram(vectors.take(sample), "average")
    if not clusters and (joins := dendrogram.widest_gap()):
        linked = dendrogram.after(joins)
        clusters = min(int(np.count_nonzero(np.bincount(linked) > 1)), MAX_DEFAULT_CLUSTERS)
    else:
        clusters = clusters or _default_clusters(vectors.height)
        linked = dendrogram.after(dendrogram.most_balanced(clusters))
    return _kmeans_from(vectors, sample[linked < clusters], linked[linked < clusters], progress)


def _kmeans_from(vectors: Rows, stories: Array, labels: Array, progress: Progress) -> Array:
    """Runs k-means from seeds: `labels` gives the first cluster of each of `stories`."""
    clusters = labels.max() + 1
    if clusters > MAX_CLUSTERS:
        raise BadInput(f"k-means makes at most {MAX_CLUSTERS:,} clusters", "too_large")
    seeds = np.full(vectors.height, UNASSIGNED)
    seeds[stories] = labels
    return run_kmeans(vectors.where(vectors.keys < max(MAX_SUMS // clusters, MIN_TERMS)), seeds, progress)


def _sample(stories: int, size: int) -> Array:
    return np.random.default_rng(0).permutation(stories)[:size]


def _default_clusters(stories: int) -> int:
    return min(round(stories**0.5), MAX_DEFAULT_CLUSTERS)
