"""TF-IDF vectors for a set of stories on their own, with no coder."""

from collections.abc import Sequence

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.duplicates import duplicate_groups
from wirecoder.classifier.index.intake import batches
from wirecoder.classifier.text.lexicon import Lexicon, weigh
from wirecoder.classifier.text.terms import read
from wirecoder.classifier.text.words import whole_words
from wirecoder.domain.messages import Story


class TermMatrix:
    """A row of unit length for each story, in the order given. Columns are terms, from the commonest down."""

    def __init__(self, stories: Sequence[Story]) -> None:
        self._stories = stories
        terms = Rows.joined([read(batch).terms.copy() for batch in batches(stories)])
        self.lexicon = Lexicon.of(terms.keys)
        self.vectors = weigh(self.lexicon.numbered(terms), self.lexicon.idf(len(stories)))

    def spellings(self, story: int) -> dict[int, str]:
        """The whole word in which one story has each of its terms, by column, or "" for one that is in no word."""
        scanned = read([self._stories[story]])
        columns = self.vectors.keys[self.vectors.span(story)].tolist()
        return dict(zip(columns, whole_words(scanned, np.arange(len(columns))), strict=True))

    def duplicate_groups(self) -> Array:
        """For each story, the lowest row among itself and its near duplicates."""
        return duplicate_groups(self.vectors, self.lexicon.width).astype(np.int64)
