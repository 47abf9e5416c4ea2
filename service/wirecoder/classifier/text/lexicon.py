"""Numbers for terms, and the TF-IDF vectors made from them."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel


class Lexicon(NamedTuple):
    """Numbers terms from the commonest down, which keeps the busy part of every table by term in the cache.

    A term that it does not hold gets the last number, `width - 1`. Every table by term has a row for that one too.
    """

    hashes: Array
    frequencies: Array
    """How many stories have each term."""
    slots: Array
    """An open-addressed table of (hash, number), at most half full."""

    @classmethod
    def of(cls, hashes: Array, also: Array | None = None) -> "Lexicon":
        """From the hashes of stories' bags. Those in `also` are numbered even if no story has them."""
        distinct, counts = np.unique(hashes, return_counts=True)
        if also is not None:
            unused = np.setdiff1d(also, distinct)
            distinct, counts = np.append(distinct, unused), np.pad(counts, (0, len(unused)))
        order = np.argsort(-counts, kind="stable")
        slots = np.full((2 << len(order).bit_length(), 2), len(order), np.uint32)
        _fill(slots, distinct[order])
        return cls(distinct[order], np.append(counts[order], 0), slots)

    @property
    def width(self) -> int:
        return len(self.frequencies)

    def numbered(self, terms: Rows) -> Rows:
        """The same rows, with numbers in place of hashes."""
        return Rows(terms.starts, _look_up(self.slots, len(self.hashes), terms.keys), terms.values)

    def rarities(self, stories: int) -> Array:
        """Each term's inverse document frequency. An unknown term is the rarest of all."""
        return np.asarray(1 + np.log((1 + stories) / (1 + self.frequencies)), np.float32)


def weigh(terms: Rows, rarities: Array) -> Rows:
    """Numbered terms as TF-IDF vectors of unit length. Unknown terms count towards the length."""
    return Rows(terms.starts, terms.keys, _unit_weights(terms, rarities))


@kernel
def _fill(slots: Array, hashes: Array) -> None:
    unknown, last = len(hashes), len(slots) - 1
    for number, term in enumerate(hashes):
        slot = (term >> 1) & last
        while slots[slot, 1] != unknown:
            slot = (slot + 1) & last
        slots[slot, 0], slots[slot, 1] = term, number


@kernel
def _look_up(slots: Array, unknown: int, hashes: Array) -> Array:
    numbers = np.empty(len(hashes), np.uint32)
    last = len(slots) - 1
    for entry, term in enumerate(hashes):
        slot = (term >> 1) & last
        while slots[slot, 0] != term and slots[slot, 1] != unknown:
            slot = (slot + 1) & last
        numbers[entry] = slots[slot, 1]
    return numbers


@kernel
def _unit_weights(terms: Rows, rarities: Array) -> Array:
    weights = np.empty(len(terms.keys), np.float32)
    for story in range(len(terms.starts) - 1):
        entries = range(np.uint64(terms.starts[story]), np.uint64(terms.starts[story + 1]))
        square = np.float32(0)
        for entry in entries:
            weights[entry] = terms.values[entry] * rarities[terms.keys[entry]]
            square += weights[entry] * weights[entry]
        scale = np.float32(1) / np.sqrt(square)
        for entry in entries:
            weights[entry] *= scale
    return weights
