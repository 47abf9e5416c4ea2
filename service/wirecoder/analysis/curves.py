"""Precision against recall as the threshold moves, and the calibration of confidences."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from wirecoder.analysis.scoring import Codings, Figures
from wirecoder.domain.tally import Tally

CALIBRATION_BINS = 10

Scores = Sequence[Mapping[str, float]]
"""For each story, a number for each of its codes."""


class Bin(Struct):
    """The codes given within one range of confidence: their number, mean confidence and precision."""

    codes: int
    confidence: float
    precision: float


class Cutoff(Struct):
    """The result of giving every code that scores `threshold` or more."""

    threshold: float
    precision: float
    recall: float
    micro_f1: float


def calibration(confidences: Scores, expected: Codings) -> list[Bin]:
    """A bin for each tenth of the range 0 to 1, leaving out empty ones."""
    confidence, right = _flattened(confidences, expected)
    tenth = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    members = (tenth == each for each in np.unique(tenth))
    return [Bin(int(these.sum()), float(confidence[these].mean()), float(right[these].mean())) for these in members]


def calibration_error(bins: Sequence[Bin]) -> float | None:
    """The mean gap between confidence and precision, each bin counting by its size. None if no code was given."""
    if not bins:
        return None
    return sum(each.codes * abs(each.confidence - each.precision) for each in bins) / sum(each.codes for each in bins)


class Ranking:
    """Every candidate code of every story, best score first. An expected code that is no candidate is always missed."""

    def __init__(self, scores: Scores, expected: Codings) -> None:
        values, right = _flattened(scores, expected)
        order = np.argsort(-values)
        self._negated = -values[order]
        self._right_within = np.concatenate(([0], np.cumsum(right[order])))
        self._expected = sum(len(set(wanted)) for wanted in expected)

    def cuts(self, thresholds: Iterable[float]) -> list[Cutoff]:
        return [self._cut(threshold) for threshold in thresholds]

    def curve(self, points: int) -> list[Cutoff]:
        """Cutoffs at even steps of recall, from the strictest to the most lenient."""
        found = self._right_within[-1]
        steps = np.ceil(np.linspace(1, found, min(points, found)))
        places = np.searchsorted(self._right_within, steps) - 1
        return self.cuts((-np.unique(self._negated[places])).tolist())

    def _cut(self, threshold: float) -> Cutoff:
        given = int(np.searchsorted(self._negated, -threshold, side="right"))
        right = int(self._right_within[given])
        figures = Figures.of(Tally(right, given - right, self._expected - right))
        return Cutoff(threshold, figures.precision, figures.recall, figures.f1)


def _flattened(scores: Scores, expected: Codings) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    values = np.fromiter((value for story in scores for value in story.values()), np.float64)
    pairs = zip(scores, map(set, expected), strict=True)
    return values, np.fromiter((code in wanted for story, wanted in pairs for code in story), np.bool_)
