"""The stories that a coder has been taught since its fit."""

from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, rank, room_for, row_of
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.text.lexicon import Lexicon

GROWTH = 4
SMALLEST = 256
"""A tier is merged into the next unless it has this many stories, and GROWTH times as many as the next. So tiers are
few, and a lesson seldom costs more than the rebuilding of a small one."""

LEAST_EFFORT = 0.2
"""The tiers share one search budget by size, but each has at least this much of it."""


class Tier(NamedTuple):
    segment: Segment
    surprises: Rows
    """For each story, by how much the fitted model's confidence in each code fell short of the truth."""

    @classmethod
    def of(cls, ids: list[str], vectors: Rows, codes: Rows, surprises: Rows) -> "Tier":
        """`vectors` are by hash, since a tier numbers its terms for itself."""
        order = np.array(sorted(range(len(ids)), key=ids.__getitem__), np.int64)
        lexicon = Lexicon.of(vectors.keys)
        segment = Segment.of(sorted(ids), lexicon, lexicon.numbered(vectors.take(order)), codes.take(order))
        return cls(segment, surprises.take(order))

    @classmethod
    def merged(cls, tiers: list["Tier"]) -> "Tier":
        ids: list[str] = []
        vectors, codes, surprises = [], [], []
        for tier in tiers:
            live = np.flatnonzero(tier.segment.live)
            ids += [tier.segment.ids[story] for story in live.tolist()]
            vectors.append(tier.segment.hashed(live))
            codes.append(tier.segment.codes.take(live))
            surprises.append(tier.surprises.take(live))
        return cls.of(ids, Rows.joined(vectors), Rows.joined(codes), Rows.joined(surprises))


class Fresh:
    """Stories are numbered from 0 through all the tiers, masked ones included."""

    def __init__(self, tiers: list[Tier]) -> None:
        self.tiers = tiers
        self.firsts = [0, *accumulate(len(tier.segment.ids) for tier in tiers)][:-1]
        self.ids: list[str] = []
        for tier in tiers:
            self.ids += tier.segment.ids
        self.codes = Rows.joined([tier.segment.codes for tier in tiers])
        self.surprises = Rows.joined([tier.surprises for tier in tiers])

    def __len__(self) -> int:
        return sum(len(tier.segment) for tier in self.tiers)

    def changed(self, gone: Collection[str], new: Tier | None) -> "Fresh":
        tiers = [Tier(tier.segment.without(gone), tier.surprises) for tier in self.tiers]
        tiers = [tier for tier in tiers if len(tier.segment)]
        if new is not None:
            merging = [new]
            while tiers and len(tiers[-1].segment) < max(SMALLEST, GROWTH * sum(len(t.segment) for t in merging)):
                merging.append(tiers.pop())
            tiers.append(Tier.merged(merging) if len(merging) > 1 else new)
        return Fresh(tiers)

    def nearest(self, vectors: Rows, count: int) -> Rows:
        """`vectors` are by hash, and there must be a tier."""
        found = []
        for segment, _ in self.tiers:
            effort = max(len(segment.ids) / len(self.ids), LEAST_EFFORT)
            found.append(segment.nearest(segment.lexicon.numbered(vectors), count, effort=effort))
        best = found[0]
        for first, others in zip(self.firsts[1:], found[1:], strict=True):
            best = nearest_of(best, others, first, count)
        return best

    def vector_of(self, story: int) -> Rows:
        """One story's vector, by hash."""
        tier = int(np.searchsorted(self.firsts, story, "right")) - 1
        numbers: Array = np.array([story - self.firsts[tier]])
        return self.tiers[tier].segment.hashed(numbers)


@kernel
def nearest_of(neighbours: Rows, others: Rows, offset: int, count: int) -> Rows:
    """The best of two searches, with `offset` added to the numbers of the second, which wins ties."""
    height = len(neighbours.starts) - 1
    best = room_for(height, height * count)
    for story in range(height):
        start, kept = best.starts[story], 0
        keys, values = best.keys[start : start + count], best.values[start : start + count]
        for found, first in ((others, offset), (neighbours, 0)):
            numbers, similarities = row_of(found, story)
            for place in range(len(numbers)):
                kept = rank(keys, values, kept, numbers[place] + first, similarities[place])
        best.starts[story + 1] = start + kept
    return filled(best)
