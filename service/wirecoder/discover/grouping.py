"""The clustering methods. Each takes stories' vectors, and gives the number of each story's cluster."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.discover.kmeans import NOWHERE, settle
from wirecoder.discover.linking import Links
from wirecoder.support.errors import BadInput
from wirecoder.support.progress import Progress

MOST_LINKED = 10_000
"""The distances between this many stories take 400 MB."""

MOST_CLUSTERS = 1000
MOST_CHOSEN = 100
"""When nobody says how many clusters there should be, no more than an editor would look through."""

SAMPLE = 1000
SAMPLE_PER_CLUSTER = 5

MOST_SUMS = 4_000_000
LEAST_TERMS = 30_000
"""k-means keeps a sum for each term and cluster. It drops the rarest terms to stay near the cache, but keeps these."""


def kmeans(vectors: Rows, clusters: int | None, progress: Progress) -> Array:
    """From the vectors of stories taken at random."""
    clusters = clusters or _rule_of_thumb(vectors.height)
    return _settled(vectors, _sample(vectors.height, clusters), np.arange(clusters), progress)


def linking(vectors: Rows, clusters: int | None, progress: Progress) -> Array:
    """By closest pairs, until there are so many clusters or else to the first dip in the pairs' distances."""
    if vectors.height > MOST_LINKED:
        raise BadInput(f"linking takes at most {MOST_LINKED:,} stories: for more, use the method seeded", "too_large")
    progress("Linking", 0, None)
    links = Links(vectors, "single")
    if clusters:
        return links.after(vectors.height - clusters)
    return links.after(links.first_dip() or links.fullest(_rule_of_thumb(vectors.height)))


def seeded(vectors: Rows, clusters: int | None, progress: Progress) -> Array:
    """k-means from the summed vectors of the largest clusters in a linked sample.

    The sample is linked by average distance, since closest pairs chain different subjects into one seed.
    """
    progress("Linking a sample", 0, None)
    sample = _sample(vectors.height, max(SAMPLE, SAMPLE_PER_CLUSTER * min(clusters or 0, MOST_CLUSTERS)))
    links = Links(vectors.take(sample), "average")
    if not clusters and (joins := links.widest_leap()):
        linked = links.after(joins)
        clusters = min(int(np.count_nonzero(np.bincount(linked) > 1)), MOST_CHOSEN)
    else:
        clusters = clusters or _rule_of_thumb(vectors.height)
        linked = links.after(links.fullest(clusters))
    return _settled(vectors, sample[linked < clusters], linked[linked < clusters], progress)


def _settled(vectors: Rows, stories: Array, labels: Array, progress: Progress) -> Array:
    """k-means from the clusters that `labels` puts some `stories` in."""
    clusters = labels.max() + 1
    if clusters > MOST_CLUSTERS:
        raise BadInput(f"k-means makes at most {MOST_CLUSTERS:,} clusters", "too_large")
    seeds = np.full(vectors.height, NOWHERE)
    seeds[stories] = labels
    return settle(vectors.where(vectors.keys < max(MOST_SUMS // clusters, LEAST_TERMS)), seeds, progress)


def _sample(stories: int, size: int) -> Array:
    return np.random.default_rng(0).permutation(stories)[:size]


def _rule_of_thumb(stories: int) -> int:
    return min(round(stories**0.5), MOST_CHOSEN)
