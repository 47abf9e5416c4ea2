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


class PositionedTerms(NamedTuple):
    """Each story's searchable terms, with the value 1, in order of the word numbers in `positions`."""

    terms: Rows
    positions: Array

    @classmethod
    def of(cls, terms: Rows, positions: Array, weights: Array) -> "PositionedTerms":
        searchable = weights[terms.keys] > 0
        kept, positions = terms.where(searchable), positions[searchable].clip(max=2**16 - 1).astype(np.uint16)
        # The scanner emits a pair after its second word, but with the position of its first.
        order = np.argsort(kept.owners.astype(np.int64) << 16 | positions, kind="stable")
        return cls(Rows(kept.starts, kept.keys[order], np.ones(len(order), np.float32)), positions[order])

    def take(self, stories: Array) -> "PositionedTerms":
        taken = self.terms._replace(values=self.positions.astype(np.float32)).take(stories)
        return PositionedTerms(taken._replace(values=np.ones_like(taken.values)), taken.values.astype(np.uint16))


def term_weights(lexicon: Lexicon, occurrences: Array) -> Array:
    """-log2 of each term's relative frequency, or 0 for a word that is dropped. An unknown term counts as seen once."""
    words = np.append(lexicon.hashes & PAIR == 0, False)
    total = max(occurrences[words].sum(), 1)
    weights = -np.log2(occurrences.clip(1, total) / total)
    common = common_terms(lexicon)
    rest = np.flatnonzero(words & ~common)
    rest = rest[np.argsort(-occurrences[rest], kind="stable")]
    dropped_before = np.cumsum(occurrences[rest]) - occurrences[rest]
    weights[common] = weights[rest[dropped_before < FREQUENT_SHARE * total]] = 0
    return np.asarray(weights, np.float32)


def similarities(
    queries: PositionedTerms, stories: PositionedTerms, wanted: Rows, weights: Array, proximity: Proximity
) -> Rows:
    """1 - distance from each query to each of the stories in its row of `wanted`."""
    position_of = np.zeros(len(weights), np.int32)
    return wanted._replace(values=_similarities(queries, stories, wanted, weights, *proximity, position_of))


@kernel
def _similarities(
    queries: PositionedTerms,
    stories: PositionedTerms,
    wanted: Rows,
    weights: Array,
    window: int,
    bonus: float,
    position_of: Array,
) -> Array:
    """`position_of` is scratch with a zero for every term. It holds one more than each term's position in the query."""
    found = np.empty(len(wanted.keys), np.float32)
    for query in range(len(wanted.starts) - 1):
        start, end = queries.terms.starts[query], queries.terms.starts[query + 1]
        terms, shared = queries.terms.keys[start:end], np.empty(end - start, np.int64)
        for entry in range(start, end):
            position_of[queries.terms.keys[entry]] = queries.positions[entry] + 1
        itself = _score(queries, query, position_of, weights, window, bonus, shared)
        for place, story in enumerate(row_of(wanted, query)[0]):
            score = _score(stories, story, position_of, weights, window, bonus, shared)
            found[wanted.starts[query] + place] = min(score / itself, 1.0) if score else 0.0
        for term in terms:
            position_of[term] = 0
    return found


@step
def _score(
    stories: PositionedTerms, story: int, position_of: Array, weights: Array, window: int, bonus: float, shared: Array
) -> float:
    """`shared` is scratch, for the entries of the story's terms that the query has too."""
    terms, positions, unknown = stories.terms.keys, stories.positions, len(weights) - 1
    score, count = 0.0, 0
    for entry in range(stories.terms.starts[story], stories.terms.starts[story + 1]):
        term = terms[entry]
        if not position_of[term]:
            continue
        score += weights[term]
        for earlier in shared[:count][::-1]:
            if positions[entry] - positions[earlier] > window:
                break
            other = terms[earlier]
            # Unknown terms share one number, so `position_of` cannot place them. They occur only when the query is
            # scored against itself, and then the test above has already shown that they are close.
            if term == unknown or other == unknown or abs(position_of[term] - position_of[other]) <= window:
                score += bonus * min(weights[term], weights[other])
        shared[count] = entry
        count += 1
    return score
