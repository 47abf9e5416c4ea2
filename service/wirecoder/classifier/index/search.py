"""Kernels that find a story's nearest neighbours by cosine.

A search adds up rough 16-bit scores over the postings of the story's most telling terms, as many as a budget allows,
then works out the exact cosine of the best few.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import (
    Array,
    Rows,
    filled,
    float32,
    kernel,
    prefetch,
    prefetch_rows,
    rank,
    room_for,
    row_of,
    tight,
)

ONE = 1 << 15
"""A rough score of 1. Products are rounded up, and half of the range is left to absorb that."""

CHECKED = 0.5
"""Times the root of the postings read, how many stories get an exact cosine. A longer search has more near misses."""

BLOCK = 64
"""Masks and lanes come in multiples of this, so that vector loops have no ragged end."""


class Postings(NamedTuple):
    """For each term, the stories that have it in rising order, and its weight in each out of 65,535."""

    starts: Array
    stories: Array
    weights: Array


class Scratch(NamedTuple):
    """One thread's working space: a rough score for each story and a weight for each term, zero between searches."""

    rough: Array
    weights: Array
    stories: Array
    scores: Array

    @classmethod
    def of(cls, stories: int, terms: int) -> "Scratch":
        lists = np.empty(stories + 1, np.uint32), np.empty(stories + 1, np.uint16)
        return cls(np.zeros(stories, np.uint16), np.zeros(terms, np.float32), *lists)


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

    `wanted` is of bytes, and padded with zeros to a whole number of blocks. A query may read `budget`
    postings times the square root of its number of terms.
    """
    height = len(queries.starts) - 1
    found = room_for(height, height * count)
    plan = np.empty((2, len(queries.keys)), np.float32)
    lanes = (int(np.sqrt(len(wanted) * max(count, 32))) // BLOCK | 1) * BLOCK
    peaks, rough = np.empty(lanes, np.uint16), scratch.rough[: len(wanted)]
    for query in range(height):
        terms, weights = row_of(queries, query)
        allowed = budget * np.sqrt(len(terms))
        _accumulate(terms, weights, postings, allowed, plan, rough)
        checked = max(count, int(CHECKED * np.sqrt(allowed)))
        best = scratch.stories[: _skim(rough, wanted, checked, peaks, scratch.stories, scratch.scores)]
        start = found.starts[query]
        keys, values = found.keys[start : start + count], found.values[start : start + count]
        found.starts[query + 1] = start + rescore(terms, weights, vectors, best, scratch.weights, keys, values)
    return filled(found)


@kernel
def rough_scores(terms: Array, weights: Array, postings: Postings, stories: int) -> Array:
    """Every story's cosine out of ONE, too high by less than 2 for each term."""
    rough = np.zeros(stories, np.uint16)
    _accumulate(terms, weights, postings, np.inf, np.empty((2, len(terms)), np.float32), rough)
    return rough


@kernel
def cosines(terms: Array, weights: Array, vectors: Rows, stories: Array, spread: Array) -> Array:
    """The exact cosine of one vector with each of `stories`. `spread` is scratch with a zero for every term."""
    similarities = np.empty(len(stories), np.float32)
    _spread(terms, weights, 1, spread)
    for place, story in enumerate(stories):
        similarities[place] = _cosine(spread, vectors, story)
    _spread(terms, weights, 0, spread)
    return similarities


@tight
def rescore(
    terms: Array, weights: Array, vectors: Rows, stories: Array, spread: Array, keys: Array, values: Array
) -> int:
    """Rank `stories` by exact cosine into `keys` and `values`, and return how many those then hold."""
    prefetch_rows(vectors, stories)
    kept = 0
    _spread(terms, weights, 1, spread)
    for place, story in enumerate(stories):
        coming = stories[min(place + 2, len(stories) - 1)]
        for entry in range(vectors.starts[coming], vectors.starts[coming + 1], 16):
            prefetch(vectors.keys, entry)
            prefetch(vectors.values, entry)
        kept = rank(keys, values, kept, story, _cosine(spread, vectors, story))
    _spread(terms, weights, 0, spread)
    return kept


@tight
def _spread(terms: Array, weights: Array, factor: int, spread: Array) -> None:
    for entry in range(len(terms)):
        spread[terms[entry]] = weights[entry] * factor


@tight
def _cosine(spread: Array, vectors: Rows, story: int) -> float:
    starts, keys, values = vectors
    total = float32(0)
    for entry in range(np.uint64(starts[story]), np.uint64(starts[story + 1])):
        total += spread[keys[entry]] * values[entry]
    return min(total, float32(1))


@tight
def _accumulate(terms: Array, weights: Array, postings: Postings, budget: float, plan: Array, rough: Array) -> None:
    """Add in the postings of the terms that promise most for their cost, until the budget is spent."""
    starts, stories, story_weights = postings
    costs, worths = plan[0, : len(terms)], plan[1, : len(terms)]
    for entry, term in enumerate(terms):
        costs[entry] = starts[term + 1] - starts[term]
        worths[entry] = weights[entry] * weights[entry] / max(costs[entry], float32(1))
    prefetch_rows(postings, terms)
    least = _least_worth(worths, costs, budget)
    for entry, term in enumerate(terms):
        if worths[entry] >= least:
            weight = np.uint32(weights[entry] * ONE + 1)
            for posting in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
                rough[stories[posting]] += (weight * story_weights[posting] >> 16) + 1


@tight
def _least_worth(worths: Array, costs: Array, budget: float) -> float:
    """Bisect, by ratio, for the worth at which the terms above it just overrun the budget. A sort costs more."""
    low, high, least = float32(1e-14), float32(1), float32(0)
    for _ in range(9):
        middle, spent = np.sqrt(low * high), float32(0)
        for entry in range(len(worths)):
            spent += costs[entry] * float32(worths[entry] >= middle)
        low, high, least = (middle, high, middle) if spent > budget else (low, middle, least)
    return least


@tight
def _skim(rough: Array, wanted: Array, count: int, peaks: Array, stories: Array, scores: Array) -> int:
    """List the `count` wanted stories with the best rough scores, and any that tie with the last. Clear `rough`.

    The stories are dealt into lanes, whose peaks vector units find at speed. Only the best lanes are then read.
    """
    lanes = len(peaks)
    for lane in range(lanes):
        peaks[lane] = 0
    for first in range(0, len(rough), lanes):
        stretch, marks = rough[first : first + lanes], wanted[first : first + lanes]
        for lane in range(len(stretch)):
            peaks[lane] = max(peaks[lane], np.uint16(stretch[lane] * marks[lane]))
    least, passed = _cut(peaks, count), np.uint64(0)
    for lane in range(lanes):
        if peaks[lane] >= least:
            for story in range(np.uint64(lane), np.uint64(len(rough)), np.uint64(lanes)):
                score = rough[story] * wanted[story]
                stories[passed], scores[passed] = story, score
                passed += np.uint64(score >= least)
    for place in range(len(rough)):
        rough[place] = 0
    least, kept = _cut(scores[:passed], count), 0
    for place in range(passed):
        stories[kept] = stories[place]
        kept += scores[place] >= least
    return kept


@tight
def _cut(scores: Array, count: int) -> int:
    """The highest score that `count` of them reach, but at least 1. It is found a bit at a time, without branches."""
    cut = 0
    for bit in range(15, -1, -1):
        trial, reached = np.uint16(cut | 1 << bit), np.int32(0)
        for place in range(len(scores)):
            reached = np.int32(reached + np.int32(scores[place] >= trial))
        cut |= int(reached >= count) << bit
    return max(cut, 1)
