"""An immutable set of coded stories that can be searched."""

import threading
from bisect import bisect_left
from collections.abc import Iterable

import numpy as np
from msgspec import Struct, field, structs

from wirecoder.classifier.compiled import Array, Rows, starts_of
from wirecoder.classifier.index import search
from wirecoder.classifier.index.postings import Postings, approximate_scores, invert
from wirecoder.classifier.simd import BLOCK
from wirecoder.classifier.text.lexicon import Lexicon

_per_thread = threading.local()

_MOST_BISECTED = 0.05
"""Past this share of a segment's ids, one pass over them all is used in place of a bisection for each."""


class Segment(Struct, frozen=True):
    """Stories are numbered in order of id. Masking one gives a new segment that shares everything else."""

    ids: list[str]
    lexicon: Lexicon
    vectors: Rows
    postings: Postings
    codes: Rows
    live: Array
    """A mask of the stories that have not been replaced or forgotten."""
    eligible: Array = field(name="voters")
    """A mask of the live stories that may be neighbours when a story is coded."""
    editors_codes: Rows | None = None
    """Set only where `codes` also has some that a fit filled in, for stories that editors never judged them on."""

    @classmethod
    def of(cls, ids: list[str], lexicon: Lexicon, vectors: Rows, codes: Rows) -> "Segment":
        """`ids` must be sorted, and `lexicon` made from these stories."""
        everyone = mask_of(np.ones(len(ids), np.bool_))
        postings = invert(vectors, starts_of(lexicon.frequencies))
        return cls(ids, lexicon, vectors, postings, codes, everyone, everyone)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.live))

    @property
    def precedents(self) -> Rows:
        """The codes that editors gave each story."""
        return self.codes if self.editors_codes is None else self.editors_codes

    @property
    def budget(self) -> int:
        """How many postings a one-term query may read. It grows with the size, to keep recall up."""
        return max(700, int(39 * len(self.ids) ** (1 / 3)))

    def numbers_of(self, ids: Iterable[str]) -> list[int]:
        """The numbers of those of `ids` that are here, live or not."""
        places = ((bisect_left(self.ids, id), id) for id in ids)
        return [place for place, id in places if place < len(self.ids) and self.ids[place] == id]

    def marked(self, ids: Iterable[str]) -> Array:
        """For each story, whether it has one of these ids."""
        ids = ids if isinstance(ids, set) else set(ids)
        if len(ids) >= _MOST_BISECTED * len(self.ids):
            return np.fromiter(map(ids.__contains__, self.ids), np.bool_, len(self.ids))
        marks = np.zeros(len(self.ids), np.bool_)
        marks[self.numbers_of(ids)] = True
        return marks

    def hashed(self, stories: Array) -> Rows:
        """The vectors of some stories, with hashes in place of this segment's numbers for terms."""
        vectors = self.vectors.take(stories)
        return vectors._replace(keys=self.lexicon.hashes[vectors.keys])

    def without(self, ids: Iterable[str]) -> "Segment":
        if not (gone := self.numbers_of(ids)):
            return self
        live = self.live.copy()
        live[gone] = 0
        return structs.replace(self, live=live, eligible=self.eligible & live)

    def nearest(self, vectors: Rows, count: int, among: Array | None = None, budget_share: float = 1) -> Rows:
        """Approximate neighbours among the eligible stories, or those in the mask `among`, on a share of the budget."""
        return self.rescored(vectors, self.candidates(vectors, count, among, budget_share)[0], count)

    def candidates(
        self, vectors: Rows, count: int, among: Array | None = None, budget_share: float = 1
    ) -> tuple[Rows, Rows]:
        """The first half of `nearest`: the stories to rescore, and the best `count`, with estimated similarities."""
        wanted, budget = self.eligible if among is None else among, int(budget_share * self.budget)
        return search.candidates(vectors, self.postings, wanted, count, budget, self._scratch())

    def rescored(self, vectors: Rows, candidates: Rows, count: int) -> Rows:
        return search.rescored(vectors, candidates, self.vectors, count, self._scratch().weights)

    def matches(self, vector: Rows) -> tuple[Array, Array]:
        """The live stories that share a term with one vector, and every story's approximate score."""
        approximate = approximate_scores(vector.keys, vector.values, self.postings, len(self.live)) * self.live
        return np.flatnonzero(approximate), approximate

    def ranked(self, vector: Rows, limit: int) -> tuple[Array, Array]:
        """The exact nearest live stories to one vector, and their similarities."""
        stories, approximate = self.matches(vector)
        if len(stories) > limit:
            last = int(np.partition(approximate[stories], -limit)[-limit])
            stories = stories[approximate[stories] >= max(last - 2 * len(vector.keys), 0)]
        stories = stories.astype(np.uint32)
        similarities = search.cosines(vector.keys, vector.values, self.vectors, stories, self._scratch().weights)
        order = np.argsort(-similarities, kind="stable")[:limit]
        return stories[order], similarities[order]

    def _scratch(self) -> search.Scratch:
        scratch: search.Scratch | None = getattr(_per_thread, "scratch", None)
        stories, terms = (len(scratch.approximate), len(scratch.weights)) if scratch else (0, 0)
        if scratch is None or stories < len(self.live) or terms < self.lexicon.width:
            scratch = search.Scratch.of(max(stories, len(self.live)), max(terms, self.lexicon.width))
            _per_thread.scratch = scratch
        return scratch


def mask_of(marked: Array) -> Array:
    """A flag for each story of a segment, as its search takes them: bytes, padded with zeros to whole blocks."""
    mask = np.zeros(len(marked) + -len(marked) % BLOCK, np.uint8)
    mask[: len(marked)] = marked
    return mask
