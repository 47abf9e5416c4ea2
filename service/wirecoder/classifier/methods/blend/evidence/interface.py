"""What a source of evidence must do, and the table that it fills in."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, Protocol, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.fields import Fields
from wirecoder.classifier.methods.blend.evidence.sample import Sample

Stage = Literal["shortlist", "first_pass", "second_pass", "last_pass"]
"""When a source runs. Within a stage, sources run in the order of the list.

- `shortlist`: it chooses the candidates, and makes their rows. Exactly one source does this.
- `first_pass`: it sees every candidate, and both networks see its columns. Most sources belong here.
- `second_pass`: it sees the candidates that the first network left possible, and that network's probabilities.
- `last_pass`: for what a story may lack. A third network corrects the second's probability from these columns alone,
  and a candidate for which they are all zero keeps that probability.
"""

GUESS = 0
"""The column of log-odds that a network starts from and then corrects. A small archive leaves them much as they are."""


class Evidence(Struct, gc=False):
    """A batch of stories, their candidate codes, and a row of evidence for each candidate.

    `evidence[name]` reads or writes one column.
    """

    vectors: Rows
    mentions: Array
    """For each entry of `vectors`, the COUNT and POSITION columns of `ScannedText.mentions`."""
    neighbours: Rows
    story_codes: Rows
    """The codes of each fitted story, by the numbers that `neighbours` holds."""
    fields: Fields
    columns: Mapping[str, int]
    """Each column's index in `rows`. One source's columns are adjacent, and in its own order."""
    candidates: Rows = Rows.of([])
    """Each story's candidate codes. Only after the first pass are the values set, to the probabilities so far."""
    rows: Array = np.empty((0, 0), np.float32)
    """float32, with a row for each entry of `candidates`."""

    def __getitem__(self, column: str) -> Array:
        return self.rows[:, self.columns[column]]

    def __setitem__(self, column: str, values: Array | Sequence[float]) -> None:
        self.rows[:, self.columns[column]] = values


class Source(Protocol):
    """A frozen msgspec Struct of arrays, Rows and plain values, which is how it is saved."""

    NAME: ClassVar[str]
    """What a saved model calls it."""

    STAGE: ClassVar[Stage]

    COLUMNS: ClassVar[tuple[str, ...]]
    """Names that no other source uses. A model that was saved with other columns is refused."""

    FIELDS: ClassVar[tuple[str, ...]]
    """The attributes of `Story` that it reads, such as `language`. The text reaches a source only as terms."""

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        """Learn from the sample's members alone. It is called once for each fold, then on the whole archive.

        The networks learn how far to trust a source from the stories that a fold held out, so it must not see their
        codes. The sample may be empty.
        """

    def fill(self, evidence: Evidence) -> None:
        """Write a finite value in each of its columns for every candidate. It may read earlier sources' columns.

        Threads share a source, so it may change nothing but `evidence`.
        """
