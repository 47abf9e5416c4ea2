"""Turns a method's scores into the chance that a code is right."""

import numpy as np
from msgspec import Struct

from wirecoder.compiled import Array

_TINY = 1e-12


class Calibration(Struct, frozen=True):
    """A logistic curve over the logarithm of the score (Platt scaling). It only ever rises, so it can be undone."""

    slope: float = 3.0
    intercept: float = 2.0

    @classmethod
    def fit(cls, scores: Array, right: Array) -> "Calibration":
        """By Newton's method, with a pull towards the defaults that only a small archive feels."""
        prior = np.array([cls().slope, cls().intercept])
        inputs = np.column_stack([np.log(scores.astype(np.float64) + _TINY), np.ones(len(scores))])
        weights = np.zeros(2)
        for _ in range(25):
            chances = logistic(inputs @ weights)
            gradient = inputs.T @ (chances - right) + weights - prior
            weights -= np.linalg.solve(inputs.T * (chances * (1 - chances)) @ inputs + np.eye(2), gradient)
        return cls(max(float(weights[0]), 0.1), float(weights[1]))

    def confidences(self, scores: Array) -> Array:
        return logistic(self.slope * np.log(scores + np.float32(_TINY)) + self.intercept)

    def scores(self, confidences: Array) -> Array:
        chances = confidences.astype(np.float64).clip(_TINY, 1 - 1e-7)
        return np.asarray(np.exp((np.log(chances / (1 - chances)) - self.intercept) / self.slope))


def logistic(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-60, 60))))
