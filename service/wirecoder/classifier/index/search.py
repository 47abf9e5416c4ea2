"""Kernels that find a story's nearest neighbours by cosine: the postings give candidates, which are then rescored."""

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
    with_room,
)
from wirecoder.classifier.index.postings import ONE, Postings, best_stories, choose_terms
from wirecoder.classifier.simd import BLOCK

RESCORED = 1.0
"""This times the root of a query's budget is how many stories are rescored. A longer search has more near misses."""


class Scratch(NamedTuple):
    """One thread's working space. `approximate` (by story) and `weights` (by term) must be zero between searches."""

    approximate: Array
    weights: Array
    stories: Array
    scores: Array

    @classmethod
    def of(cls, stories: int, terms: int) -> "Scratch":
        lists = np.empty(stories + 1, np.uint32), np.empty(stories + BLOCK, np.uint16)
        return cls(np.zeros(stories, np.uint16), np.zeros(terms, np.float32), *lists)


@kernel
def candidates(
    queries: Rows, postings: Postings, wanted: Array, count: int, budget: int, scratch: Scratch
) -> tuple[Rows, Rows]:
    """The stories worth rescoring for each query, and the `count` best of them, in order of estimated similarity.

    They are among those marked in `wanted`, which is of bytes. A query may read `budget` postings times the fourth root
    of its number of terms.
    """
    height = len(queries.starts) - 1
    found, best = (
        room_for(height, height * _to_rescore(len(queries.keys) / max(height, 1), count, budget)),
        room_for(height, height * count),
    )
    plan, chosen = np.empty((2, len(queries.keys)), np.float32), np.empty(len(queries.keys) + 1, np.uint32)
    approximate, _, stories, scores = scratch
    for query in range(height):
        terms, weights = row_of(queries, query)
        most, start, first = _to_rescore(len(terms), count, budget), found.starts[query], best.starts[query]
        read, length = choose_terms(terms, weights, postings, _allowed(len(terms), budget), plan, chosen)
        listed = best_stories(terms, weights, chosen[:read], postings, wanted, most, approximate, stories, scores)
        found = with_room(found, start + most)
        keys, values = found.keys[start : start + most], found.values[start : start + most]
        kept = _estimate(stories[:listed], scores, length, keys, values)
        for place in range(min(kept, count)):
            best.keys[first + place], best.values[first + place] = keys[place], values[place]
        found.starts[query + 1], best.starts[query + 1] = start + kept, first + min(kept, count)
    return filled(found), filled(best)


@inner_step
def _allowed(terms: float, budget: int) -> float:
    return float(budget * np.sqrt(np.sqrt(terms)))


@inner_step
def _to_rescore(terms: float, count: int, budget: int) -> int:
    return max(count, int(RESCORED * np.sqrt(_allowed(terms, budget))))


@kernel
def rescored(queries: Rows, found: Rows, vectors: Rows, count: int, dense: Array) -> Rows:
    """The `count` nearest of each query's candidates by exact cosine, nearest first. `dense` is as in `cosines`."""
    height = len(queries.starts) - 1
    best = room_for(height, height * count)
    for query in range(height):
        terms, weights = row_of(queries, query)
        start = best.starts[query]
        keys, values = best.keys[start : start + count], best.values[start : start + count]
        best.starts[query + 1] = start + rescore(terms, weights, vectors, row_of(found, query)[0], dense, keys, values)
    return filled(best)


@inner_step
def _estimate(stories: Array, scores: Array, length: float, keys: Array, values: Array) -> int:
    """Rank `stories` into `keys` and `values` by their cosines with the part of the query that was read."""
    kept = 0
    for place, story in enumerate(stories):
        kept = rank(keys, values, kept, story, float32(scores[place]))
    for place in range(kept):
        values[place] = min(values[place] / (ONE * length), 1)
    return kept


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
