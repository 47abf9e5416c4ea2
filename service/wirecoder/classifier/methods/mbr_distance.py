"""The relevance-feedback distance of Masand, Linoff and Waltz (1992).

score(A, B) is the sum of the weights of the terms in both, plus a bonus where those stand close together in both.
distance(A, B) = 1 - score(A, B) / score(A, A). It lies in 0..1, and is not symmetric.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of, step
from wirecoder.classifier.methods.common_words import common_terms
from wirecoder.classifier.text.lexicon import Lexicon
from wirecoder.classifier.text.terms import PAIR

FREQUENT_SHARE = 0.2
"""After the common words, the most frequent are dropped until they make up this share of all word occurrences."""


class Proximity(NamedTuple):
    """Two shared terms first mentioned within `window` words in both stories add `bonus` times the lesser weight."""

    window: int
    bonus: float


class Placed(NamedTuple):
    """Each story's searchable terms, with the value 1, in order of the word numbers in `places`."""

    terms: Rows
    places: Array

    @classmethod
    def of(cls, terms: Rows, places: Array, weights: Array) -> "Placed":
        searchable = weights[terms.keys] > 0
        kept, places = terms.where(searchable), places[searchable].clip(max=2**16 - 1).astype(np.uint16)
        # A pair is met after its second word but placed at its first.
        order = np.argsort(kept.owners.astype(np.int64) << 16 | places, kind="stable")
        return cls(Rows(kept.starts, kept.keys[order], np.ones(len(order), np.float32)), places[order])

    def take(self, stories: Array) -> "Placed":
        placed = self.terms._replace(values=self.places.astype(np.float32)).take(stories)
        return Placed(placed._replace(values=np.ones_like(placed.values)), placed.values.astype(np.uint16))


def term_weights(lexicon: Lexicon, occurrences: Array) -> Array:
    """-log2 of each term's relative frequency, or 0 for a word that is dropped. An unknown term counts as met once."""
    words = np.append(lexicon.hashes & PAIR == 0, False)
    total = max(occurrences[words].sum(), 1)
    weights = -np.log2(occurrences.clip(1, total) / total)
    common = common_terms(lexicon)
    rest = np.flatnonzero(words & ~common)
    rest = rest[np.argsort(-occurrences[rest], kind="stable")]
    dropped_before = np.cumsum(occurrences[rest]) - occurrences[rest]
    weights[common] = weights[rest[dropped_before < FREQUENT_SHARE * total]] = 0
    return np.asarray(weights, np.float32)


def likenesses(queries: Placed, stories: Placed, wanted: Rows, weights: Array, proximity: Proximity) -> Rows:
    """1 - distance from each query to each of the stories in its row of `wanted`."""
    place_of = np.zeros(len(weights), np.int32)
    return wanted._replace(values=_likenesses(queries, stories, wanted, weights, *proximity, place_of))


@kernel
def _likenesses(
    queries: Placed, stories: Placed, wanted: Rows, weights: Array, window: int, bonus: float, place_of: Array
) -> Array:
    """`place_of` is scratch with a zero for every term. It holds one more than each term's place in the query."""
    found = np.empty(len(wanted.keys), np.float32)
    for query in range(len(wanted.starts) - 1):
        start, end = queries.terms.starts[query], queries.terms.starts[query + 1]
        terms, shared = queries.terms.keys[start:end], np.empty(end - start, np.int64)
        for entry in range(start, end):
            place_of[queries.terms.keys[entry]] = queries.places[entry] + 1
        itself = _score(queries, query, place_of, weights, window, bonus, shared)
        for place, story in enumerate(row_of(wanted, query)[0]):
            score = _score(stories, story, place_of, weights, window, bonus, shared)
            found[wanted.starts[query] + place] = min(score / itself, 1.0) if score else 0.0
        for term in terms:
            place_of[term] = 0
    return found


@step
def _score(
    stories: Placed, story: int, place_of: Array, weights: Array, window: int, bonus: float, shared: Array
) -> float:
    """`shared` is scratch, for the entries of the story's terms that the query has too."""
    terms, places, unknown = stories.terms.keys, stories.places, len(weights) - 1
    score, count = 0.0, 0
    for entry in range(stories.terms.starts[story], stories.terms.starts[story + 1]):
        term = terms[entry]
        if not place_of[term]:
            continue
        score += weights[term]
        for earlier in shared[:count][::-1]:
            if places[entry] - places[earlier] > window:
                break
            other = terms[earlier]
            # Unknown terms share one number, but only the query itself has any, so they are as close there as here.
            if term == unknown or other == unknown or abs(place_of[term] - place_of[other]) <= window:
                score += bonus * min(weights[term], weights[other])
        shared[count] = entry
        count += 1
    return score
