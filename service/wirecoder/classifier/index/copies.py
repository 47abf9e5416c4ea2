"""Finds the near copies in an archive: the repeats, corrections and reissues that every wire is full of."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of, step
from wirecoder.classifier.index.search import cosines

NEAR_COPY = 0.95
"""The cosine from which two stories count as one."""

ROUNDS = 8
VOICES = 3
"""How many copies with the same codes may be neighbours. More would crowd out every other story."""


def families(vectors: Rows, width: int) -> Array:
    """For each story, the number of the first story that a chain of near copies links it to.

    Each round sorts the stories by two of their heavy terms, which near copies seldom differ in,
    and compares only those that then stand side by side.
    """
    firsts = np.arange(vectors.height, dtype=np.uint32)
    spread = np.zeros(width, np.float32)
    for turn in range(ROUNDS):
        marks = _marks(vectors, turn)
        _link(vectors, np.argsort(marks, kind="stable").astype(np.uint32), marks, firsts, spread)
    while not np.array_equal(firsts, firsts[firsts]):
        firsts = firsts[firsts]
    return firsts


def vote_shares(family: Array, codes: Rows) -> Array:
    """Each story's part of its family's one vote. It is zero for copies that others with the same codes speak for."""
    sizes = np.bincount(family, minlength=len(family))[family]
    shares: Array = (sizes == 1).astype(np.float32)
    alike: dict[tuple[int, bytes], list[int]] = {}
    for story in np.flatnonzero(sizes > 1).tolist():
        alike.setdefault((family[story], codes.keys[codes.span(story)].tobytes()), []).append(story)
    for stories in alike.values():
        voices = stories[:VOICES]
        shares[voices] = len(stories) / sizes[voices] / len(voices)
    return shares


@kernel
def _marks(vectors: Rows, turn: int) -> Array:
    """Each story's heaviest term in two quarters of the lexicon, as one number. Each turn cuts the quarters anew."""
    marks = np.empty(len(vectors.starts) - 1, np.int64)
    heaviest, most = np.empty(4, np.int64), np.empty(4, np.float32)
    for story in range(len(marks)):
        terms, weights = row_of(vectors, story)
        heaviest[:], most[:] = 0, 0
        for entry, term in enumerate(terms):
            quarter = term >> turn & 3
            if weights[entry] > most[quarter]:
                heaviest[quarter], most[quarter] = term, weights[entry]
        marks[story] = heaviest[1] << 32 | heaviest[2]
    return marks


@kernel
def _link(vectors: Rows, order: Array, marks: Array, firsts: Array, spread: Array) -> None:
    """Join each story's family with that of the story before it in `order`, if the two are near copies."""
    for place in range(1, len(order)):
        story, other = order[place], order[place - 1]
        if marks[story] != marks[other]:
            continue
        one, another = _first(firsts, story), _first(firsts, other)
        terms, weights = row_of(vectors, story)
        if one != another and cosines(terms, weights, vectors, order[place - 1 : place], spread)[0] >= NEAR_COPY:
            firsts[max(one, another)] = min(one, another)


@step
def _first(firsts: Array, story: int) -> int:
    while firsts[story] != story:
        firsts[story] = firsts[firsts[story]]
        story = firsts[story]
    return story
