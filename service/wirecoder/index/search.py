"""Kernels that find a story's nearest neighbours by cosine.

A search adds up rough 16-bit scores over the postings of the story's most telling terms, as many as a budget allows,
then works out the exact cosine of the best few.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.compiled import Array, Rows, filled, float32, kernel, rank, room_for, row_of, step

ONE = 1 << 15
"""A rough score of 1. Products are rounded up, and half of the range is left to absorb that."""

BLOCK = 32
"""Rough scores are skimmed in blocks of one cache line."""


class Postings(NamedTuple):
    """For each term, the stories that have it in rising order, and its weight in each out of 65,535."""

    starts: Array
    stories: Array
    weights: Array


class Scratch(NamedTuple):
    """One thread's working space: a rough score for each story and a weight for each term. Zero between searches."""

    rough: Array
    weights: Array


@kernel
def invert(vectors: Rows, starts: Array) -> Postings:
    """`starts` must leave each term room for exactly the stories that have it."""
    stories, weights = np.empty(len(vectors.keys), np.uint32), np.empty(len(vectors.keys), np.uint16)
    ends = starts.copy()
    for story in range(len(vectors.starts) - 1):
        for entry in range(vectors.starts[story], vectors.starts[story + 1]):
            term = vectors.keys[entry]
            stories[ends[term]], weights[ends[term]] = story, min(vectors.values[entry] * 65535 + 1, 65535)
            ends[term] += 1
    return Postings(starts, stories, weights)


@kernel
def nearest(
    queries: Rows, postings: Postings, vectors: Rows, wanted: Array, count: int, budget: int, scratch: Scratch
) -> Rows:
    """Up to `count` of the stories marked in `wanted` for each query, nearest first, with exact similarities.

    `wanted` is of bytes, and padded with zeros to a whole number of blocks.
    """
    height = len(queries.starts) - 1
    found = room_for(height, height * count)
    peaks = np.empty(len(wanted) // BLOCK, np.uint16)
    stories, scores = np.empty(len(wanted) + 1, np.uint32), np.empty(len(wanted) + 1, np.uint16)
    rough = scratch.rough[: len(wanted)]
    for query in range(height):
        terms, weights = row_of(queries, query)
        _accumulate(terms, weights, postings, budget, rough)
        best = _skim(rough, wanted, count, peaks, stories, scores)
        rough[:] = 0
        start, kept = found.starts[query], 0
        keys, values = found.keys[start : start + count], found.values[start : start + count]
        for place, similarity in enumerate(cosines(terms, weights, vectors, best, scratch.weights)):
            kept = rank(keys, values, kept, best[place], similarity)
        found.starts[query + 1] = start + kept
    return filled(found)


@kernel
def rough_scores(terms: Array, weights: Array, postings: Postings, stories: int) -> Array:
    """Every story's cosine out of ONE, too high by less than 2 for each term."""
    rough = np.zeros(stories, np.uint16)
    _accumulate(terms, weights, postings, len(postings.stories), rough)
    return rough


@kernel
def cosines(terms: Array, weights: Array, vectors: Rows, stories: Array, spread: Array) -> Array:
    """The exact cosine of one vector with each of `stories`. `spread` is scratch with a zero for every term."""
    for entry in range(len(terms)):
        spread[terms[entry]] = weights[entry]
    similarities = np.empty(len(stories), np.float32)
    starts, keys, values = vectors
    for place, story in enumerate(stories):
        total = np.float32(0)
        for entry in range(np.uint64(starts[story]), np.uint64(starts[story + 1])):
            total += spread[keys[entry]] * values[entry]
        similarities[place] = min(total, np.float32(1))
    for term in terms:
        spread[term] = 0
    return similarities


@step
def _accumulate(terms: Array, weights: Array, postings: Postings, budget: int, rough: Array) -> None:
    """Add in the postings of the terms that promise most for their cost, until the budget is spent."""
    starts, stories, story_weights = postings
    costs, worths = np.empty(len(terms), np.float32), np.empty(len(terms), np.float32)
    for entry, term in enumerate(terms):
        costs[entry] = starts[term + 1] - starts[term]
        worths[entry] = weights[entry] * weights[entry] / max(costs[entry], np.float32(1))
    least = _least_worth(worths, costs, budget) if budget < len(stories) else np.float32(0)
    for entry, term in enumerate(terms):
        if worths[entry] >= least:
            weight = np.uint32(weights[entry] * ONE + 1)
            for posting in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
                rough[stories[posting]] += (weight * story_weights[posting] >> 16) + 1


@step
def _least_worth(worths: Array, costs: Array, budget: int) -> float:
    """Bisect, by ratio, for the worth at which the terms above it just overrun the budget. A sort costs more."""
    low, high = float32(1e-14), float32(1)
    for _ in range(9):
        middle, spent = np.sqrt(low * high), np.float32(0)
        for entry in range(len(worths)):
            spent += costs[entry] if worths[entry] >= middle else np.float32(0)
        low, high = (middle, high) if spent > budget else (low, middle)
    return low


@step
def _skim(rough: Array, wanted: Array, count: int, peaks: Array, stories: Array, scores: Array) -> Array:
    """The `count` wanted stories with the best rough scores, and any that tie with the last."""
    for block in range(len(peaks)):
        peak = np.uint16(0)
        for story in range(np.uint64(block * BLOCK), np.uint64(block * BLOCK + BLOCK)):
            peak = max(peak, np.uint16(rough[story] * wanted[story]))
        peaks[block] = peak
    least, passed = _cut(peaks, count), 0
    for block in range(len(peaks)):
        if peaks[block] >= least:
            for story in range(np.uint64(block * BLOCK), np.uint64(block * BLOCK + BLOCK)):
                stories[passed], scores[passed] = story, rough[story]
                passed += rough[story] * wanted[story] >= least
    least, kept = _cut(scores[:passed], count), 0
    for place in range(passed):
        stories[kept] = stories[place]
        kept += scores[place] >= least
    return stories[:kept]


@step
def _cut(scores: Array, count: int) -> int:
    """The highest score that `count` of them reach, but at least 1. It is found a bit at a time, without branches."""
    cut = 0
    for bit in range(15, -1, -1):
        trial, reached = np.uint16(cut | 1 << bit), np.int32(0)
        for place in range(len(scores)):
            reached = np.int32(reached + (scores[place] >= trial))
        cut |= int(reached >= count) << bit
    return max(cut, 1)
