"""TF-IDF vectors for a set of stories on their own, with no coder."""

from collections.abc import Sequence

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.duplicates import duplicate_groups
from wirecoder.classifier.index.intake import batches
from wirecoder.classifier.text.lexicon import Lexicon, weigh
from wirecoder.classifier.text.terms import read
from wirecoder.domain.messages import Story


class TermMatrix:
    """A row of unit length for each story, in the order given. Columns are terms, from the commonest down."""

    def __init__(self, stories: Sequence[Story]) -> None:
        self._stories = stories
        terms = Rows.joined([read(batch).terms.copy() for batch in batches(stories)])
        self.lexicon = Lexicon.of(terms.keys)
        self.vectors = weigh(self.lexicon.numbered(terms), self.lexicon.idf(len(stories)))

    def spellings(self, story: int) -> dict[int, str]:
        """How one story spells each of its terms, by column."""
        scanned = read([self._stories[story]])
        columns = self.vectors.keys[self.vectors.span(story)].tolist()
        return {column: scanned.spelling(entry) for entry, column in enumerate(columns)}

    def duplicate_groups(self) -> Array:
        """For each story, the lowest row among itself and its near duplicates."""
        return duplicate_groups(self.vectors, self.lexicon.width).astype(np.int64)
