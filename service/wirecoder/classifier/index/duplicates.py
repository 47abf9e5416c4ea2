"""Finds the near duplicates in an archive: the repeats, corrections and reissues that every wire is full of."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of, step
from wirecoder.classifier.index.search import cosines

NEAR_DUPLICATE = 0.95
"""Two stories with at least this cosine are near duplicates."""

ROUNDS = 8
MOST_VOTING_DUPLICATES = 3
"""How many near duplicates with the same codes may be neighbours. More would crowd out every other story."""


def duplicate_groups(vectors: Rows, width: int) -> Array:
    """For each story, the lowest number among the stories that a chain of near duplicates links it to.

    It is approximate. Each round sorts the stories by two of their heavy terms, which near duplicates seldom differ in,
    and compares only those that are then adjacent.
    """
    parents = np.arange(vectors.height, dtype=np.uint32)
    dense = np.zeros(width, np.float32)
    for round_number in range(ROUNDS):
        signatures = _signatures(vectors, round_number)
        _link(vectors, np.argsort(signatures, kind="stable").astype(np.uint32), signatures, parents, dense)
    while not np.array_equal(parents, parents[parents]):
        parents = parents[parents]
    return parents


def vote_weights_of(duplicate_group: Array, codes: Rows) -> Array:
    """Each story's share of its duplicate group's one vote.

    The vote is split among the group's sets of codes by how many stories have each. A set's part goes to its first
    MOST_VOTING_DUPLICATES stories, and the others get zero.
    """
    sizes = np.bincount(duplicate_group, minlength=len(duplicate_group))[duplicate_group]
    weights: Array = (sizes == 1).astype(np.float32)
    by_group_and_codes: dict[tuple[int, bytes], list[int]] = {}
    for story in np.flatnonzero(sizes > 1).tolist():
        by_group_and_codes.setdefault((duplicate_group[story], codes.keys[codes.span(story)].tobytes()), []).append(
            story
        )
    for stories in by_group_and_codes.values():
        voting = stories[:MOST_VOTING_DUPLICATES]
        weights[voting] = len(stories) / sizes[voting] / len(voting)
    return weights


@kernel
def _signatures(vectors: Rows, round_number: int) -> Array:
    """Each story's heaviest term in each of two quarters of the lexicon, packed into one number.

    Every round splits the lexicon into quarters differently.
    """
    signatures = np.empty(len(vectors.starts) - 1, np.int64)
    heaviest, most = np.empty(4, np.int64), np.empty(4, np.float32)
    for story in range(len(signatures)):
        terms, weights = row_of(vectors, story)
        heaviest[:], most[:] = 0, 0
        for entry, term in enumerate(terms):
            quarter = term >> round_number & 3
            if weights[entry] > most[quarter]:
                heaviest[quarter], most[quarter] = term, weights[entry]
        signatures[story] = heaviest[1] << 32 | heaviest[2]
    return signatures


@kernel
def _link(vectors: Rows, order: Array, signatures: Array, parents: Array, dense: Array) -> None:
    """Union-find: join each story's group with that of the one before it in `order`, if they are near duplicates."""
    for position in range(1, len(order)):
        story, other = order[position], order[position - 1]
        if signatures[story] != signatures[other]:
            continue
        one, another = _root(parents, story), _root(parents, other)
        terms, weights = row_of(vectors, story)
        if (
            one != another
            and cosines(terms, weights, vectors, order[position - 1 : position], dense)[0] >= NEAR_DUPLICATE
        ):
            parents[max(one, another)] = min(one, another)


@step
def _root(parents: Array, story: int) -> int:
    while parents[story] != story:
        parents[story] = parents[parents[story]]
        story = parents[story]
    return story
