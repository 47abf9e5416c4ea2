"""The inverted index, and the stories that score highest by it.

Scores are approximate: 16-bit sums over the postings of a query's most distinctive terms, as many as a budget allows.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, float32, inner_step, int64, kernel, prefetch_rows
from wirecoder.classifier.simd import BLOCK, count_at_least

ONE = 1 << 15
"""An approximate score of 1. Products are rounded up, and the upper half of the 16 bits is left to absorb that."""

_TERM_COST = 12
"""Finding a term's postings, which are seldom in the cache, takes as long as reading this many."""

_NEVER = 1 << 16
_ZEROED_PER_POSTING = 48
"""Zeroing this many scores in a row takes as long as following one posting to its score."""


class Postings(NamedTuple):
    """The inverted index: for each term, the stories that have it in rising order, and its weight out of 65,535."""

    starts: Array
    stories: Array
    weights: Array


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
def approximate_scores(terms: Array, weights: Array, postings: Postings, stories: int) -> Array:
    """Every story's cosine times ONE, with no budget. It is too high by less than 2 for each term."""
    approximate, unused = np.zeros(stories, np.uint16), np.empty(1, np.uint32)
    for entry, term in enumerate(terms):
        _accumulate(postings, term, weights[entry], approximate, _NEVER, unused, 0)
    return approximate


@inner_step
def choose_terms(
    terms: Array, weights: Array, postings: Postings, budget: float, plan: Array, chosen: Array
) -> tuple[int, float]:
    """List in `chosen` the entries with the most squared weight per posting, up to the budget.

    Return how many, and the length of that part of the query. A term that no story has is not listed, but counts
    towards the length. `plan` is scratch, with two rows as long as `terms`.
    """
    costs, gains = plan[0, : len(terms)], plan[1, : len(terms)]
    for entry, term in enumerate(terms):
        costs[entry] = postings.starts[term + 1] - postings.starts[term]
    for entry in range(len(terms)):
        costs[entry] += float32(_TERM_COST) * (costs[entry] > 0)
        gains[entry] = weights[entry] * weights[entry] / max(costs[entry], float32(1))
    least, count, square = _least_gain(gains, costs, budget), np.uint64(0), float32(0)
    for entry in range(len(terms)):
        chosen[count] = entry
        count += np.uint64((gains[entry] >= least) & (costs[entry] > 0))
        square += weights[entry] * weights[entry] * float32(gains[entry] >= least)
    return int64(count), np.sqrt(square)


@inner_step
def best_stories(
    terms: Array,
    weights: Array,
    chosen: Array,
    postings: Postings,
    wanted: Array,
    count: int,
    approximate: Array,
    stories: Array,
    scores: Array,
) -> int:
    """List the `count` wanted stories that score highest by the `chosen` terms, and any ties. Return how many.

    A story is listed as its score crosses a bar, which is raised whenever the list grows long. So the work follows the
    postings that are read, and not the size of the index. `approximate` must be zero, and is left so.
    """
    for entry in chosen:
        prefetch_rows(postings, terms[entry : entry + 1])
    bar, listed, longest, read = 1, 0, 2 * count + BLOCK, 0
    for entry in chosen:
        term = terms[entry]
        listed = _accumulate(postings, term, weights[entry], approximate, bar, stories, listed)
        read += postings.starts[term + 1] - postings.starts[term]
        if listed > longest:
            bar, listed = _raise_bar(bar, approximate, wanted, count, stories[:listed], scores)
            longest = 2 * max(listed, count) + BLOCK
    listed = _raise_bar(bar, approximate, wanted, count, stories[:listed], scores)[1]
    if len(wanted) < read * _ZEROED_PER_POSTING:
        for story in range(len(wanted)):
            approximate[story] = 0
    else:
        for entry in chosen:
            for posting in range(
                np.uint64(postings.starts[terms[entry]]), np.uint64(postings.starts[terms[entry] + 1])
            ):
                approximate[postings.stories[posting]] = 0
    return listed


@inner_step
def _accumulate(
    postings: Postings, term: int, weight: float, approximate: Array, bar: int, listing: Array, listed: int
) -> int:
    """Add one term's postings to the scores, list the stories that thereby reach `bar`, and return the new count."""
    starts, stories, story_weights = postings
    factor, below, end = np.uint64(weight * ONE + 1), np.uint64(bar - 1), np.uint64(listed)
    for posting in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
        story = stories[posting]
        before, added = np.uint64(approximate[story]), (factor * story_weights[posting] >> np.uint64(16)) + np.uint64(1)
        approximate[story], listing[end] = before + added, story
        # The difference wraps round to a huge number for a story that has reached the bar already.
        end += np.uint64(below - before < added)
    return int64(end)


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
def _raise_bar(
    bar: int, approximate: Array, wanted: Array, count: int, stories: Array, scores: Array
) -> tuple[int, int]:
    """Raise it to the `count`th best score of the wanted `stories`, and keep those that reach it, with their scores.

    Return the bar, which is found bit by bit without branches, and how many are kept.
    """
    size = np.uint64(len(stories))
    for place in range(size):
        scores[place] = approximate[stories[place]] * wanted[stories[place]]
    for place in range(np.uint64(BLOCK)):
        scores[size + place] = 0
    cut = 0
    for bit in range(15, -1, -1):
        reached = 0
        for first in range(0, len(stories), BLOCK):
            reached += count_at_least(scores, first, cut | 1 << bit)
        cut |= int(reached >= count) << bit
    bar, kept = max(bar, cut), np.uint64(0)
    for place in range(size):
        stories[kept], scores[kept] = stories[place], scores[place]
        kept += np.uint64(scores[place] >= bar)
    return bar, int64(kept)
