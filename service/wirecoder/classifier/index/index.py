"""All the stories that a coder knows: those it was fitted on, and those it has been taught since."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.copies import NEAR_COPY
from wirecoder.classifier.index.fresh import Fresh, Tier
from wirecoder.classifier.index.pins import Ruling, Rulings
from wirecoder.classifier.index.segment import Segment
from wirecoder.domain.messages import Neighbour

MOST_COPIES = 1000
"""How many near copies of a story are looked through for pins."""


class Index(NamedTuple):
    """The numbers of fresh stories follow on from those of the fitted ones. Vectors come and go by hash."""

    fitted: Segment
    fresh: Fresh
    rulings: Rulings

    def changed(self, gone: Collection[str], new: Tier | None, rulings: list[Ruling]) -> "Index":
        return Index(self.fitted.without(gone), self.fresh.changed(gone, new), self.rulings.changed(gone, rulings))

    def ids_of(self, stories: list[int]) -> list[str]:
        fitted, fresh, first_fresh = self.fitted.ids, self.fresh.ids, len(self.fitted.ids)
        return [fitted[story] if story < first_fresh else fresh[story - first_fresh] for story in stories]

    def vector_of(self, story: int) -> Rows:
        first_fresh = len(self.fitted.ids)
        return (
            self.fitted.hashed(np.array([story])) if story < first_fresh else self.fresh.vector_of(story - first_fresh)
        )

    def ranked(self, vector: Rows, limit: int, among: Collection[str] | None = None) -> list[Neighbour]:
        """The exact nearest live stories to one vector. Of equals, the lesser id leads."""
        found: list[Neighbour] = []
        for segment in (self.fitted, *(tier.segment for tier in self.fresh.tiers)):
            numbers = None if among is None else segment.numbers_of(among)
            stories, similarities = segment.ranked(segment.lexicon.numbered(vector), limit, numbers)
            found += map(Neighbour, [segment.ids[story] for story in stories], similarities.tolist())
        return sorted(found, key=lambda neighbour: (-neighbour.similarity, neighbour.id))[:limit]

    def near_copies(self, vectors: Rows, neighbours: Rows, count: int) -> dict[int, list[str]]:
        """The ids of each story's near copies, where it has any, given a search for `count` neighbours."""
        copies: dict[int, list[str]] = {}
        entries = np.flatnonzero(neighbours.values >= NEAR_COPY)
        if len(entries):
            stories = np.searchsorted(neighbours.starts, entries, "right") - 1
            for story, id in zip(stories.tolist(), self.ids_of(neighbours.keys[entries].tolist()), strict=True):
                copies.setdefault(story, []).append(id)
        for story, ids in copies.items():
            if len(ids) >= count:
                ranked = self.ranked(vectors.take(np.array([story])), MOST_COPIES)
                ids[:] = [neighbour.id for neighbour in ranked if neighbour.similarity >= NEAR_COPY]
        return copies
