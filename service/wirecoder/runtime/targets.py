"""Moves the threshold of a target that the audit sample shows to be missed or overshot. Pure.

The sample has every candidate code, given or not, so it says the same whatever threshold was in force. The rule
therefore has no feedback to make it oscillate, and no state for a restart to lose.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.methods.calibration import logistic, logit
from wirecoder.classifier.recipe import ALL_SCHEMES, Recipe
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import Assignment
from wirecoder.store.coding import Score

MOST_STORIES, ENOUGH_CODES = 10_000, 4000
"""The rule reads the latest audit stories until it has so many codes, which measure 95% to half a point or so."""

LEAST_CONFIDENCE = 0.001
"""The lowest threshold, and so the least confidence of a candidate worth recording."""

CHANCE = 1.64
"""In standard errors. A smaller gap between the audit and the target moves nothing."""

_FEWEST_CODES = 20
"""A share of fewer codes is no evidence."""

_LEAST_KEPT = 0.1
"""However far precision falls, this share of the codes is still given."""

_STEP = 0.02
"""Between the thresholds that are tried, in log-odds."""

_HIGHEST = 0.9999


def has_any(recipe: Recipe) -> bool:
    return bool(recipe.target_precision or recipe.target_recall)


def candidates_of(published: Assignment, generous: Assignment, thresholds: Mapping[str, float]) -> dict[str, float]:
    """The model's codes as they were published, and the others from a later assignment with the lowest thresholds.

    The model may have learnt from similar stories in between, so a code that it did not give stays below its threshold.
    """
    candidates = {
        code.code: min(code.confidence, thresholds.get(scheme_of(code.code), thresholds[ALL_SCHEMES]) - 1e-4)
        for code in generous.codes
        if code.by == "model"
    }
    for code in published.codes:
        if code.by == "model":
            candidates[code.code] = code.confidence
        elif code.by == "editor":
            candidates.pop(code.code, None)
    return candidates


def moved_thresholds(recipe: Recipe, fitted: Mapping[str, float], audits: Sequence[Score]) -> dict[str, float]:
    """The `fitted` thresholds, by scheme, as the `audits` correct them, newest first. Only those with a target move."""
    moved = dict(fitted)
    for scheme, target in {**recipe.target_precision, **recipe.target_recall}.items():

        @cache
        def is_counted(code: str, scheme: str = scheme) -> bool:
            return scheme == (own if (own := scheme_of(code)) in fitted else ALL_SCHEMES)

        if scheme in fitted:
            sample = _Sample.of(audits, is_counted, fitted[scheme], is_precision=scheme in recipe.target_precision)
            moved[scheme] = _moved(sample, fitted[scheme], target)
    return moved


class _Sample(NamedTuple):
    """Each candidate's story, confidence and rightness, the surest first, and how many codes each story truly has."""

    stories: Array
    confidences: Array
    right: Array
    actual: Array
    is_precision: bool

    @classmethod
    def of(
        cls, audits: Sequence[Score], is_counted: Callable[[str], bool], threshold: float, *, is_precision: bool
    ) -> "_Sample":
        rows, actual, codes = [], list[int](), 0
        for story, audit in enumerate(audits):
            own = [(story, sure, is_right) for code, sure, is_right in audit.candidates or () if is_counted(code)]
            rows += own
            actual.append(sum(map(is_counted, (*audit.right, *audit.missed))))
            codes += sum(sure >= threshold for _, sure, _ in own) if is_precision else actual[-1]
            if codes >= ENOUGH_CODES:
                break
        table = np.array(rows, np.float64).reshape(-1, 3)
        stories, confidences, right = table[np.argsort(-table[:, 1], kind="stable")].T
        return cls(stories.astype(np.int64), confidences, right, np.array(actual, np.float64), is_precision)

    def counts(self, thresholds: Array) -> tuple[Array, Array]:
        """At each threshold, the right codes and the codes that the share is of."""
        given = np.searchsorted(-self.confidences, -thresholds, "right")
        right = np.append(0, np.cumsum(self.right))[given]
        return right, given if self.is_precision else np.full(len(given), self.actual.sum())

    def standard_errors(self, threshold: float, target: float) -> float:
        """How far the share is from the target. A story's codes go wrong together, so the stories are the trials."""
        given = self.confidences >= threshold
        right = np.bincount(self.stories[given], self.right[given], len(self.actual))
        total = np.bincount(self.stories[given], minlength=len(self.actual)) if self.is_precision else self.actual
        if total.sum() < _FEWEST_CODES:
            return 0.0
        spread = ((right - total * right.sum() / total.sum()) ** 2).sum()
        variance = max(spread, target * (1 - target) * total.sum(), 1.0)
        return float((right.sum() - target * total.sum()) / np.sqrt(variance))


def _moved(sample: _Sample, fitted: float, target: float) -> float:
    """The nearest threshold that closes as much of the gap as is not chance, so that it never jumps at the limit."""
    gap = sample.standard_errors(fitted, target)
    if abs(gap) <= CHANCE:
        return fitted
    thresholds = _thresholds_from(fitted, upwards=(gap < 0) == sample.is_precision)
    right, total = sample.counts(thresholds)
    shares = right / total.clip(1)
    aim = target + (shares[0] - target) * (CHANCE / gap) ** 2
    is_measured = total >= max(_FEWEST_CODES, _LEAST_KEPT * total[0])
    reached = np.flatnonzero((shares >= aim if gap < 0 else shares <= aim) & is_measured)
    if len(reached):
        return float(thresholds[reached[0]])
    if gap > 0:
        # Everything that the sample has would do. It tells nothing of what lies beyond its last candidate.
        return float(thresholds[np.argmax(right + total == right[-1] + total[-1])])
    return float(thresholds[np.argmax(np.where(is_measured, shares, -1))])  # As near as it can come.


def _thresholds_from(fitted: float, *, upwards: bool) -> Array:
    start, end = logit(np.clip([fitted, _HIGHEST if upwards else LEAST_CONFIDENCE], LEAST_CONFIDENCE, _HIGHEST))
    log_odds = np.arange(start, end, _STEP if upwards else -_STEP)
    return np.append(fitted, logistic(log_odds[1:]))


def is_notable(before: float, after: float) -> bool:
    """Whether a threshold has moved enough to tell an operator: its odds, by a quarter or more."""
    odds = sorted((before * (1 - after), after * (1 - before)))
    return odds[1] > 1.25 * odds[0]
