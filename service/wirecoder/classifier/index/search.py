"""Kernels that find a story's nearest neighbours by cosine.

A search adds up approximate 16-bit scores over the postings of the story's most distinctive terms, as many as a budget
allows. It then rescores the best few stories by their exact cosine.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import (
    Array,
    Rows,
    filled,
    float32,
    inner_step,
    kernel,
    prefetch,
    prefetch_rows,
    rank,
    room_for,
    row_of,
)

ONE = 1 << 15
"""An approximate score of 1. Products are rounded up, and the upper half of the 16 bits is left to absorb that."""

RESCORED = 0.5
"""This times the root of a query's budget is how many stories are rescored. A longer search has more near misses."""

BLOCK = 64
"""Masks and lanes come in multiples of this, so that vectorised loops have no remainder."""


class Postings(NamedTuple):
    """The inverted index: for each term, the stories that have it in rising order, and its weight out of 65,535."""

    starts: Array
    stories: Array
    weights: Array


class Scratch(NamedTuple):
    """One thread's working space. `approximate` (by story) and `weights` (by term) must be zero between searches."""

    approximate: Array
    weights: Array
    stories: Array
    scores: Array

    @classmethod
    def of(cls, stories: int, terms: int) -> "Scratch":
        lists = np.empty(stories + 1, np.uint32), np.empty(stories + 1, np.uint16)
        return cls(np.zeros(stories, np.uint16), np.zeros(terms, np.float32), *lists)


@kernel
def invert(vectors: Rows, starts: Array) -> Postings:
    """The postings of `vectors`. `starts` must leave each term room for exactly the stories that have it."""
    stories, weights = np.empty(len(vectors.keys), np.uint32), np.empty(len(vectors.keys), np.uint16)
    ends = starts.copy()
    for story in range(len(vectors.starts) - 1):
        for entry in range(np.uint64(vectors.starts[story]), np.uint64(vectors.starts[story + 1])):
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
    maxima, approximate = np.empty(lanes, np.uint16), scratch.approximate[: len(wanted)]
    for query in range(height):
        terms, weights = row_of(queries, query)
        allowed = budget * np.sqrt(len(terms))
        _accumulate(terms, weights, postings, allowed, plan, approximate)
        rescored = max(count, int(RESCORED * np.sqrt(allowed)))
        best = scratch.stories[: _take_best(approximate, wanted, rescored, maxima, scratch.stories, scratch.scores)]
        start = found.starts[query]
        keys, values = found.keys[start : start + count], found.values[start : start + count]
        found.starts[query + 1] = start + rescore(terms, weights, vectors, best, scratch.weights, keys, values)
    return filled(found)


@kernel
def approximate_scores(terms: Array, weights: Array, postings: Postings, stories: int) -> Array:
    """Every story's cosine times ONE, with no budget. It is too high by less than 2 for each term."""
    approximate = np.zeros(stories, np.uint16)
    _accumulate(terms, weights, postings, np.inf, np.empty((2, len(terms)), np.float32), approximate)
    return approximate


@kernel
def cosines(terms: Array, weights: Array, vectors: Rows, stories: Array, dense: Array) -> Array:
    """The exact cosine of one vector with each of `stories`. `dense` is scratch with a zero for every term."""
    similarities = np.empty(len(stories), np.float32)
    _scatter(terms, weights, 1, dense)
    for position, story in enumerate(stories):
        similarities[position] = _cosine(dense, vectors, story)
    _scatter(terms, weights, 0, dense)
    return similarities


@inner_step
def rescore(
    terms: Array, weights: Array, vectors: Rows, stories: Array, dense: Array, keys: Array, values: Array
) -> int:
    """Rank `stories` by exact cosine into `keys` and `values`, and return how many those then hold."""
    prefetch_rows(vectors, stories)
    kept = 0
    _scatter(terms, weights, 1, dense)
    for position, story in enumerate(stories):
        coming = stories[min(position + 2, len(stories) - 1)]
        for entry in range(vectors.starts[coming], vectors.starts[coming + 1], 16):
            prefetch(vectors.keys, entry)
            prefetch(vectors.values, entry)
        kept = rank(keys, values, kept, story, _cosine(dense, vectors, story))
    _scatter(terms, weights, 0, dense)
    return kept


@inner_step
def _scatter(terms: Array, weights: Array, factor: int, dense: Array) -> None:
    for entry in range(len(terms)):
        dense[terms[entry]] = weights[entry] * factor


@inner_step
def _cosine(dense: Array, vectors: Rows, story: int) -> float:
    starts, keys, values = vectors
    total = float32(0)
    for entry in range(np.uint64(starts[story]), np.uint64(starts[story + 1])):
        total += dense[keys[entry]] * values[entry]
    return min(total, float32(1))


@inner_step
def _accumulate(
    terms: Array, weights: Array, postings: Postings, budget: float, plan: Array, approximate: Array
) -> None:
    """Add to `approximate` the postings of the terms with the most squared weight per posting, up to the budget."""
    starts, stories, story_weights = postings
    costs, gains = plan[0, : len(terms)], plan[1, : len(terms)]
    for entry, term in enumerate(terms):
        costs[entry] = starts[term + 1] - starts[term]
        gains[entry] = weights[entry] * weights[entry] / max(costs[entry], float32(1))
    prefetch_rows(postings, terms)
    least = _least_gain(gains, costs, budget)
    for entry, term in enumerate(terms):
        if gains[entry] >= least:
            weight = np.uint32(weights[entry] * ONE + 1)
            for posting in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
                approximate[stories[posting]] += (weight * story_weights[posting] >> 16) + 1


@inner_step
def _least_gain(gains: Array, costs: Array, budget: float) -> float:
    """The gain at which the terms that reach it just overrun the budget. Geometric bisection is cheaper than a sort."""
    low, high, least = float32(1e-14), float32(1), float32(0)
    for _ in range(9):
        middle, spent = np.sqrt(low * high), float32(0)
        for entry in range(len(gains)):
            spent += costs[entry] * float32(gains[entry] >= middle)
        low, high, least = (middle, high, middle) if spent > budget else (low, middle, least)
    return least


@inner_step
def _take_best(approximate: Array, wanted: Array, count: int, maxima: Array, stories: Array, scores: Array) -> int:
    """Put in `stories` the `count` wanted ones with the best approximate scores, and any ties. Return how many.

    Story `i` is in lane `i % lanes`. Vector units find each lane's maximum quickly, and only the best lanes are then
    read. `approximate` is left at zero.
    """
    lanes = len(maxima)
    for lane in range(lanes):
        maxima[lane] = 0
    for first in range(0, len(approximate), lanes):
        stretch, marks = approximate[first : first + lanes], wanted[first : first + lanes]
        for lane in range(len(stretch)):
            maxima[lane] = max(maxima[lane], np.uint16(stretch[lane] * marks[lane]))
    least, passed = _nth_highest(maxima, count), np.uint64(0)
    for lane in range(lanes):
        if maxima[lane] >= least:
            for story in range(np.uint64(lane), np.uint64(len(approximate)), np.uint64(lanes)):
                score = approximate[story] * wanted[story]
                stories[passed], scores[passed] = story, score
                passed += np.uint64(score >= least)
    for position in range(len(approximate)):
        approximate[position] = 0
    least, kept = _nth_highest(scores[:passed], count), 0
    for position in range(passed):
        stories[kept] = stories[position]
        kept += scores[position] >= least
    return kept


@inner_step
def _nth_highest(scores: Array, count: int) -> int:
    """The `count`th highest of `scores`, but at least 1. It is found bit by bit, without branches."""
    cut = 0
    for bit in range(15, -1, -1):
        tried, reached = np.uint16(cut | 1 << bit), np.int32(0)
        for position in range(len(scores)):
            reached = np.int32(reached + np.int32(scores[position] >= tried))
        cut |= int(reached >= count) << bit
    return max(cut, 1)
