"""All the stories that a coder knows: those it was fitted on, and those it has been taught since."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.duplicates import NEAR_DUPLICATE
from wirecoder.classifier.index.fresh import Fresh, Tier
from wirecoder.classifier.index.pins import Ruling, Rulings
from wirecoder.classifier.index.segment import Segment
from wirecoder.domain.messages import Neighbour

MOST_DUPLICATES = 1000
"""At most this many near duplicates of a story are checked for pins."""


class Index(NamedTuple):
    """Fresh stories are numbered after the fitted ones. The keys of every vector, taken or returned, are hashes."""

    fitted: Segment
    fresh: Fresh
    rulings: Rulings

    @property
    def segments(self) -> list[Segment]:
        return [self.fitted, *(tier.segment for tier in self.fresh.tiers)]

    def changed(self, gone: Collection[str], new: Tier | None, rulings: list[Ruling]) -> "Index":
        return Index(self.fitted.without(gone), self.fresh.changed(gone, new), self.rulings.changed(gone, rulings))

    def ids_of(self, stories: list[int]) -> list[str]:
        fitted, fresh, first_fresh = self.fitted.ids, self.fresh.ids, len(self.fitted.ids)
        return [fitted[story] if story < first_fresh else fresh[story - first_fresh] for story in stories]

    def vector_of(self, story: int) -> Rows:
        first_fresh = len(self.fitted.ids)
        numbers = np.array([story])
        return self.fitted.hashed(numbers) if story < first_fresh else self.fresh.vectors_of(numbers - first_fresh)

    def ranked(self, vector: Rows, limit: int) -> list[Neighbour]:
        return ranked(self.segments, vector, limit)

    def near_duplicates(self, vectors: Rows, neighbours: Rows, count: int) -> dict[int, list[str]]:
        """The ids of each story's near duplicates, by its row. Stories with none are left out.

        `neighbours` is the result of a search for `count`. If all that it found are near duplicates there may be more,
        so an exact search follows.
        """
        duplicates: dict[int, list[str]] = {}
        entries = np.flatnonzero(neighbours.values >= NEAR_DUPLICATE)
        if len(entries):
            stories = np.searchsorted(neighbours.starts, entries, "right") - 1
            for story, id in zip(stories.tolist(), self.ids_of(neighbours.keys[entries].tolist()), strict=True):
                duplicates.setdefault(story, []).append(id)
        for story, ids in duplicates.items():
            if len(ids) >= count:
                nearest = self.ranked(vectors.take(np.array([story])), MOST_DUPLICATES)
                ids[:] = [neighbour.id for neighbour in nearest if neighbour.similarity >= NEAR_DUPLICATE]
        return duplicates


def ranked(segments: Iterable[Segment], vector: Rows, limit: int) -> list[Neighbour]:
    """The exact nearest live stories to one vector. Of equals, the lesser id leads."""
    found: list[Neighbour] = []
    for segment in segments:
        stories, similarities = segment.ranked(segment.lexicon.numbered(vector), limit)
        found += map(Neighbour, [segment.ids[story] for story in stories], similarities.tolist())
    return sorted(found, key=lambda neighbour: (-neighbour.similarity, neighbour.id))[:limit]
