"""What a method must do. The coder does the rest: thresholds, reasons, pins and learning between refits."""

from typing import ClassVar, NamedTuple, Protocol, Self

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.text.terms import Bags
from wirecoder.support.progress import Progress


class Batch(NamedTuple):
    """Stories to score. The entries of `vectors` line up with those of `bags`."""

    bags: Bags
    vectors: Rows
    neighbours: Rows
    """By cosine among the segment's voters, nearest first."""
    segment: Segment
    """The fitted stories, with the masks now in force."""


class Trial(NamedTuple):
    """Scores for some of an archive's stories, each from a model that had not seen it."""

    stories: Array
    scores: Rows


class Method(Protocol):
    """A frozen msgspec Struct of arrays, Rows and plain values, which is how it is saved."""

    NEIGHBOURS: ClassVar[int]
    """How many neighbours it takes unless the recipe says."""

    CALIBRATED: ClassVar[bool]
    """Whether its scores are probabilities already."""

    STEMS: ClassVar[bool]
    """Whether the first letters of each word are a term too."""

    @property
    def clues(self) -> Rows:
        """For each term, codes and how strongly the term speaks for each. Reasons are drawn from these."""

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, Trial]:
        """The archive may be of any size, even empty."""

    def score(self, batch: Batch) -> Rows:
        """Each story's candidate codes, once each and in any order, with scores above zero."""
