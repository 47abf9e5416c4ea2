"""Exact search over a coder's stories, which can be widened to uncoded ones or narrowed to a few."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.index import ranked
from wirecoder.classifier.index.intake import batches
from wirecoder.classifier.index.segment import Segment, mask_of
from wirecoder.classifier.scorer import Scorer
from wirecoder.classifier.text.lexicon import Lexicon
from wirecoder.classifier.text.terms import read
from wirecoder.domain.messages import Neighbour, Story


class Searcher:
    """Immutable. With `whole_words`, a word that only begins like one of the query's counts for nothing."""

    def __init__(self, scorer: Scorer, segments: Sequence[Segment]) -> None:
        self._scorer, self._segments = scorer, segments

    def including(self, stories: Collection[Story]) -> "Searcher":
        """With these too, in place of any with their ids, on the same scale. It costs far less than teaching them."""
        ordered = sorted({story.id: story for story in stories}.values(), key=lambda story: story.id)
        ids, vectors = [story.id for story in ordered], self._vectors_of(ordered, whole_words=False)
        if not len(vectors.keys):
            return self
        lexicon = Lexicon.of(vectors.keys)
        added = Segment.of(ids, lexicon, lexicon.numbered(vectors), Rows.of(() for _ in ids))
        return Searcher(self._scorer, [*(segment.without(ids) for segment in self._segments), added])

    def among(self, ids: Collection[str]) -> "Searcher":
        """With only the stories that have these ids."""
        wanted = ids if isinstance(ids, set) else set(ids)
        return self._narrowed(mask_of(segment.marked(wanted)) for segment in self._segments)

    def without(self, ids: set[str]) -> "Searcher":
        return self._narrowed(mask_of(~segment.marked(ids)) for segment in self._segments)

    def having(self, *words: Story) -> "Searcher":
        """With only the stories that have one of these words whole. In Japanese, say, a word is several terms."""
        vectors = [self._vectors_of([word], whole_words=True) for word in words]
        return self._narrowed(
            np.logical_or.reduce([_has_every_term(segment, each) for each in vectors]) for segment in self._segments
        )

    def ranked(self, query: Story, limit: int, *, whole_words: bool = False) -> list[Neighbour]:
        """By cosine. Of equals, the lesser id leads."""
        return ranked(self._segments, self._vectors_of([query], whole_words=whole_words), limit) if limit > 0 else []

    def count(self, query: Story, *, whole_words: bool = False) -> int:
        """How many stories `ranked` would find with no limit."""
        vector = self._vectors_of([query], whole_words=whole_words)
        return sum(len(segment.matches(segment.lexicon.numbered(vector))[0]) for segment in self._segments)

    def _narrowed(self, masks: Iterable[Array]) -> "Searcher":
        pairs = zip(self._segments, masks, strict=True)
        return Searcher(self._scorer, [structs.replace(segment, live=segment.live & mask) for segment, mask in pairs])

    def _vectors_of(self, stories: Sequence[Story], *, whole_words: bool) -> Rows:
        """With hashes as keys."""
        model = self._scorer.model
        stems = model.method.STEMS and not whole_words
        terms = Rows.joined([read(batch, stems, model.folds_variants).terms.copy() for batch in batches(stories)])
        return self._scorer.index.fitted.lexicon.vectors(terms, model.idf)._replace(keys=terms.keys)


def _has_every_term(segment: Segment, vector: Rows) -> Array:
    found = np.full(len(segment.live), len(vector.keys) > 0)
    starts, keys, values = segment.lexicon.numbered(vector)
    for term in range(len(keys)):
        if found.any():
            found &= segment.matches(Rows(starts.clip(max=1), keys[term : term + 1], values[term : term + 1]))[1] > 0
    return found
