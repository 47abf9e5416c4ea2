"""Turns a method's scores into the probability that a code is right."""

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows

Scaling = tuple[float, float]
"""What log-odds are multiplied by, and then moved by."""

UNSCALED = (1.0, 0.0)

_TINY, _SETTLED = 1e-12, 1e-6
_LEAST_SLOPE = 0.1
_PRIOR_SLOPE, _PRIOR_INTERCEPT = 3.0, 2.0

_KNOT_QUANTILES = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)
"""The curve may bend at these quantiles of the right codes' scores."""


class Calibration(Struct, frozen=True):
    """Piecewise-linear Platt scaling, from log score to log odds. It is strictly increasing, so it has an inverse."""

    logs: Array
    logits: Array

    @classmethod
    def fit(cls, scores: Array, right: Array) -> "Calibration":
        """Regularised towards a prior line that matters only for a small archive."""
        logs = np.log(scores.astype(np.float64) + _TINY)
        bends = np.unique(np.quantile(logs[right], _KNOT_QUANTILES)) if right.any() else np.empty(0)

        def features(logs: Array) -> Array:
            return np.column_stack([np.ones(len(logs)), logs, (logs[:, None] - bends).clip(0)])

        weights = regression(features(logs), right, np.pad([_PRIOR_INTERCEPT, _PRIOR_SLOPE], (0, len(bends))), 1)
        knots = np.concatenate([[np.log(_TINY)], bends, [-np.log(_TINY)]])
        above_least = np.maximum.accumulate(features(knots) @ weights - _LEAST_SLOPE * knots)
        return cls(knots, above_least + _LEAST_SLOPE * knots)

    def confidences(self, scores: Array) -> Array:
        return logistic(np.interp(np.log(scores + np.float32(_TINY)), self.logs, self.logits)).astype(np.float32)

    def scores(self, confidences: Array) -> Array:
        return np.asarray(np.exp(np.interp(logit(confidences), self.logits, self.logs)))


def fit_scaling(logits: Array, right: Array) -> Scaling:
    """Platt scaling, held near UNSCALED where there is little to go on."""
    slope, intercept = correction_of_first(np.column_stack([logits, np.ones(len(logits))]), right, 12)
    return max(float(slope), 0.5), float(intercept)


def regression(inputs: Array, right: Array, prior: Array, firmness: float) -> Array:
    """The weights of a logistic regression, with an L2 penalty on their distance from `prior`.

    By Newton's method, halving any step that would raise the loss. `right` may hold probabilities.
    """

    def loss(weights: Array) -> float:
        logits = inputs @ weights
        return float((np.logaddexp(0, logits) - right * logits).sum() + firmness * ((weights - prior) ** 2).sum() / 2)

    weights = np.zeros(len(prior))
    for _ in range(25):
        probabilities = logistic(inputs @ weights)
        gradient = inputs.T @ (probabilities - right) + firmness * (weights - prior)
        curvature = inputs.T * (probabilities * (1 - probabilities)) @ inputs + firmness * np.eye(len(prior))
        change, before = np.linalg.solve(curvature, gradient), loss(weights)
        while np.abs(change).max() >= _SETTLED and loss(weights - change) > before:
            change /= 2
        weights -= change
        if np.abs(change).max() < _SETTLED:
            break
    return weights


def correction_of_first(inputs: Array, right: Array, firmness: float) -> Array:
    """A `regression` that is held to passing the first column through as it is."""
    return regression(inputs, right, np.eye(inputs.shape[1])[0], firmness)


def calibrated(scores: Rows, calibration: Calibration | None) -> Rows:
    return Rows(scores.starts, scores.keys, calibration.confidences(scores.values)) if calibration else scores


def logit(probabilities: Array) -> Array:
    clipped = probabilities.astype(np.float64).clip(_TINY, 1 - 1e-7)
    return np.asarray(np.log(clipped / (1 - clipped)))


def logistic(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-60, 60))))
