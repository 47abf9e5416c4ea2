"""Ranks stories by their cosine with some words or with another story, and filters them by code and date."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.matrix import TermMatrix
from wirecoder.classifier.text.lexicon import weigh
from wirecoder.classifier.text.terms import read
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.domain.spelling import normal_code
from wirecoder.support import clock


@dataclass(frozen=True)
class Filter:
    """Stories with all of `codes`, from the time `start` and before `end`. An undated story is in no period."""

    codes: frozenset[str] = frozenset()
    start: int | None = None
    end: int | None = None

    @classmethod
    def of(cls, codes: Iterable[str], since: date | None, until: date | None) -> "Filter":
        """Days are in UTC, and both are included."""
        return cls(
            frozenset(map(normal_code, codes)),
            _midnight(since) if since else None,
            _midnight(until) + clock.DAY if until else None,
        )

    def admits(self, codes: Iterable[str], at: int | None) -> bool:
        if self.start is not None and (at is None or at < self.start):
            return False
        if self.end is not None and (at is None or at >= self.end):
            return False
        return self.codes.issubset(codes)

    def admits_story(self, story: Story) -> bool:
        codes = story.codes if isinstance(story, CodedStory) else ()
        return self.admits(codes, clock.milliseconds(story.published) if story.published else None)


class Unread(NamedTuple):
    """Stories that are not ranked, but count in a term's rarity: how many they are, and how many have each term."""

    stories: int
    frequencies: Callable[[Rows], Array]


def as_query(words: str) -> Story:
    return Story(id="query", body=words)


def rank(
    stories: Sequence[Story], query: Story, wanted: Filter, limit: int, unread: Unread | None = None
) -> list[tuple[Story, float]]:
    """The best `limit` stories with their cosines. For a single query, one pass costs less than building an index.

    A query that is one of the stories is not among its own results. Ties are ordered by id.
    """
    stories = sorted((story for story in stories if not story.is_notice), key=lambda story: story.id)
    if not stories:
        return []
    matrix, terms = TermMatrix(stories), read([query]).terms
    lexicon, vectors = matrix.lexicon, matrix.vectors
    numbered, idf = lexicon.numbered(terms), lexicon.idf(len(stories))
    query_idf = idf[numbered.keys]
    if unread:

        def true_idf(some: Rows) -> Array:
            frequencies = lexicon.frequencies[lexicon.numbered(some).keys] + unread.frequencies(some)
            return lexicon._replace(frequencies=frequencies).idf(len(stories) + unread.stories)

        vectors = weigh(vectors, true_idf(terms._replace(keys=lexicon.hashes)) / idf[:-1])
        query_idf = true_idf(terms)
    # Terms that none of these stories has share one number, but each has its own rarity.
    vector = weigh(terms._replace(keys=np.arange(len(terms.keys), dtype=np.uint32)), query_idf)
    weights = np.zeros(lexicon.width, np.float32)
    weights[numbered.keys] = vector.values
    cosines = np.bincount(vectors.owners, weights[vectors.keys] * vectors.values, len(stories))

    found: list[tuple[Story, float]] = []
    for row in np.argsort(-cosines, kind="stable")[: np.count_nonzero(cosines)].tolist():
        if len(found) == limit:
            break
        if stories[row] != query and wanted.admits_story(stories[row]):
            found.append((stories[row], round(min(float(cosines[row]), 1.0), 4)))
    return found


def _midnight(day: date) -> int:
    return clock.milliseconds(datetime.combine(day, time(), UTC))
