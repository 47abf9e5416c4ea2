"""Numbers for terms, and the TF-IDF vectors made from them."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel, prefetch

_AHEAD = 16


class Lexicon(NamedTuple):
    """Numbers terms from the commonest down, so that the most used rows of every table by term stay in the cache.

    Every unknown term gets the last number, `width - 1`. Each table by term has a row for that one too.
    """

    hashes: Array
    frequencies: Array
    """Document frequencies: how many stories have each term."""
    hash_table: Array
    """Buckets of (hash, number) with linear probing, at most half full. An empty one has the unknown term's number."""

    @classmethod
    def of(cls, hashes: Array, also: Array | None = None) -> "Lexicon":
        """`hashes` are the distinct terms of each story in turn. Those in `also` are numbered even if in no story."""
        distinct, counts = np.unique(hashes, return_counts=True)
        if also is not None:
            unused = np.setdiff1d(also, distinct)
            distinct, counts = np.append(distinct, unused), np.pad(counts, (0, len(unused)))
        order = np.argsort(-counts, kind="stable")
        hash_table = np.full((2 << len(order).bit_length(), 2), len(order), np.uint32)
        _fill(hash_table, distinct[order])
        return cls(distinct[order], np.append(counts[order], 0), hash_table)

    @property
    def width(self) -> int:
        return len(self.frequencies)

    def numbered(self, terms: Rows) -> Rows:
        """The same rows, with numbers in place of hashes."""
        return Rows(terms.starts, _look_up(self.hash_table, len(self.hashes), terms.keys), terms.values)

    def vectors(self, terms: Rows, idf: Array) -> Rows:
        """`weigh(self.numbered(terms), idf)` in one call of a kernel, which matters when there is only one story."""
        return Rows(terms.starts, *_look_up_and_weigh(self.hash_table, len(self.hashes), *terms, idf))

    def idf(self, stories: int) -> Array:
        """Each term's inverse document frequency. An unknown term is the rarest of all."""
        return np.asarray(1 + np.log((1 + stories) / (1 + self.frequencies)), np.float32)


def weigh(terms: Rows, idf: Array) -> Rows:
    """Numbered terms as TF-IDF vectors of unit length. Unknown terms count towards the length."""
    return Rows(terms.starts, terms.keys, _unit_weights(terms, idf))


@kernel
def _fill(hash_table: Array, hashes: Array) -> None:
    unknown, last = len(hashes), len(hash_table) - 1
    for number, term in enumerate(hashes):
        bucket = (term >> 1) & last
        while hash_table[bucket, 1] != unknown:
            bucket = (bucket + 1) & last
        hash_table[bucket, 0], hash_table[bucket, 1] = term, number


@kernel
def _look_up(hash_table: Array, unknown: int, hashes: Array) -> Array:
    numbers = np.empty(len(hashes), np.uint32)
    last = len(hash_table) - 1
    for entry, term in enumerate(hashes):
        prefetch(hash_table, 2 * ((hashes[min(entry + _AHEAD, len(hashes) - 1)] >> 1) & last))
        bucket = (term >> 1) & last
        while (hash_table[bucket, 0] != term) & (hash_table[bucket, 1] != unknown):
            bucket = (bucket + 1) & last
        numbers[entry] = hash_table[bucket, 1]
    return numbers


@kernel
def _look_up_and_weigh(
    hash_table: Array, unknown: int, starts: Array, hashes: Array, values: Array, idf: Array
) -> tuple[Array, Array]:
    numbers = _look_up(hash_table, unknown, hashes)
    return numbers, _unit_weights(Rows(starts, numbers, values), idf)


@kernel
def _unit_weights(terms: Rows, idf: Array) -> Array:
    weights = np.empty(len(terms.keys), np.float32)
    for story in range(len(terms.starts) - 1):
        entries = range(np.uint64(terms.starts[story]), np.uint64(terms.starts[story + 1]))
        square = np.float32(0)
        for entry in entries:
            weights[entry] = terms.values[entry] * idf[terms.keys[entry]]
            square += weights[entry] * weights[entry]
        scale = np.float32(1) / np.sqrt(square)
        for entry in entries:
            weights[entry] *= scale
    return weights
