"""What a method must do. The coder does the rest: thresholds, reasons, pins and learning between refits."""

from typing import ClassVar, NamedTuple, Protocol, Self

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.fields import Fields
from wirecoder.classifier.index.neighbours import Neighbours
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.text.terms import ScannedText
from wirecoder.support.progress import Progress


class Batch(NamedTuple):
    """Stories to score. The entries of `vectors` line up with those of `scanned`."""

    scanned: ScannedText
    vectors: Rows
    neighbours: Neighbours
    segment: Segment
    """The fitted stories, with those masked that have been replaced or forgotten since the fit."""
    fields: Fields
    """Those that the method asked for."""


class HeldOutScores(NamedTuple):
    """Scores for some of an archive's stories, each from a model that had not seen it."""

    stories: Array
    scores: Rows


class Method(Protocol):
    """Immutable. To be saved, it is a msgspec Struct of arrays, Rows and plain values, or it has `to_stored`."""

    NEIGHBOURS: ClassVar[int]
    """How many neighbours it takes unless the recipe says."""

    CALIBRATED: ClassVar[bool]
    """Whether its scores are probabilities already."""

    STEMS: ClassVar[bool]
    """Whether the first letters of each word are a term too."""

    @staticmethod
    def story_fields() -> set[str]:
        """The attributes of `Story` that it reads besides the text."""

    @property
    def term_code_weights(self) -> Rows:
        """For each term, codes and how strongly the term indicates each. The words shown as reasons come from these."""

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        """The fitted method, and scores to calibrate it and set thresholds on. The archive may even be empty."""

    def score(self, batch: Batch) -> Rows:
        """Each story's candidate codes, once each and in any order, with scores above zero."""
