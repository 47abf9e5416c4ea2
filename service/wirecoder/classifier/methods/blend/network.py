"""A network with one hidden layer, which corrects a candidate's guessed log-odds in the light of all its evidence."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, kernel
from wirecoder.classifier.methods.blend.evidence.interface import GUESS
from wirecoder.classifier.methods.calibration import logistic
from wirecoder.classifier.simd import load, maximum, total

HIDDEN = 32
MEMBERS = 2
"""So many networks of HIDDEN units are trained apart. The mean of their log-odds is one wider network."""

BATCH = 256
"""Matrix products of this size are too small for BLAS to split among threads, which would make sums vary by run."""

EPOCHS = 10
FEWEST_STEPS, MOST_STEPS = 300, 4000
RATE = 0.01

DECAY = 15.0
"""L2 weight decay, against the summed loss. It keeps the network of a small archive near the guess."""


class Network(NamedTuple):
    """The last column of `hidden`, and the last entry of `output`, are biases."""

    hidden: Array
    output: Array
    bounds: Array
    """The least and the most that it saw in each column. Inputs are clipped to these, so as not to extrapolate."""

    @classmethod
    def fit(cls, evidence: Array, right: Array) -> "Network":
        """By Adam on the log loss, with a fixed seed."""
        width = evidence.shape[1]
        if not len(evidence):
            return cls(
                np.zeros((HIDDEN, width + 1), np.float32),
                np.zeros(HIDDEN + 1, np.float32),
                np.zeros((2, width), np.float32),
            )
        some = evidence[:: len(evidence) // 10_000 + 1]
        mean, deviation = some.mean(axis=0), some.std(axis=0) + 0.02
        inputs = np.ones((len(evidence), width + 1), np.float32)
        np.subtract(evidence, mean, out=inputs[:, :-1])
        inputs[:, :-1] /= deviation
        members = [_train(inputs, evidence[:, GUESS].copy(), right.astype(np.float32), seed) for seed in range(MEMBERS)]
        hidden, outputs = (
            np.concatenate([each for each, _ in members]),
            np.array([each for _, each in members]) / MEMBERS,
        )
        output = np.append(outputs[:, :-1], outputs[:, -1].sum())
        # Fold the scaling of the inputs into the weights.
        hidden[:, :-1] /= deviation
        hidden[:, -1] -= hidden[:, :-1] @ mean
        return cls(hidden, output, np.array([some.min(axis=0), some.max(axis=0)]))

    def with_unused_columns(self, before: list[int]) -> "Network":
        """A copy for wider evidence, which gives no weight to a new column before each of these."""
        return Network(
            np.insert(self.hidden, before, 0, axis=1), self.output, np.insert(self.bounds, before, 0, axis=1)
        )

    def probabilities(self, evidence: Array, tempering: tuple[float, float] = (1.0, 0.0)) -> Array:
        """Each row's probability, after its log-odds are multiplied by `tempering[0]` and moved by `tempering[1]`."""
        return _run(evidence, self.hidden, self.output, self.bounds, *tempering)


def _train(inputs: Array, guesses: Array, right: Array, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    rows, width = inputs.shape
    # One flat array holds every parameter, so that an update is a few operations.
    parameters = np.zeros(HIDDEN * width + HIDDEN + 1, np.float32)
    gradient, momentum, scale = (np.zeros_like(parameters) for _ in range(3))
    hidden, output = parameters[: -HIDDEN - 1].reshape(HIDDEN, width), parameters[-HIDDEN - 1 :]
    hidden[:] = random.normal(size=hidden.shape) / np.sqrt(width)
    steps = min(max(EPOCHS * rows // BATCH, FEWEST_STEPS), MOST_STEPS)
    batches = random.integers(rows, size=(steps, BATCH)) if rows > BATCH else np.tile(np.arange(rows), (steps, 1))
    for step, batch in enumerate(batches, 1):
        given = inputs.take(batch, axis=0)
        active = np.maximum(given @ hidden.T, 0)
        probabilities = logistic(guesses[batch] + active @ output[:-1] + output[-1])
        errors = (probabilities - right[batch]) / len(batch)
        gradient[: -HIDDEN - 1] = ((active > 0).T @ (given * errors[:, None]) * output[:-1, None]).ravel()
        gradient[-HIDDEN - 1 : -1], gradient[-1] = errors @ active, errors.sum()
        gradient += DECAY / rows * parameters
        momentum += 0.1 * (gradient - momentum)
        scale += 0.01 * (gradient * gradient + 1e-16 - scale)
        parameters -= RATE * min(1, step / 30) * (1 - step / steps) * momentum / np.sqrt(scale)
    # A dead unit would leave denormal numbers, which some processors are very slow at.
    parameters[np.abs(parameters) < 1e-6] = 0
    return hidden.copy(), output.copy()


@kernel
def _run(evidence: Array, hidden: Array, output: Array, bounds: Array, factor: float, shift: float) -> Array:
    """Rows go two at a time, so that each load of weights serves both. The last row of an odd number goes twice."""
    rows, width = evidence.shape
    units, by_column, inputs = len(hidden), np.ascontiguousarray(hidden.T), np.empty((2, width), np.float32)
    logits = np.empty(rows, np.float32)
    for first in range(0, rows, 2):
        second = min(first + 1, rows - 1)
        for column in range(width):
            inputs[0, column] = min(max(evidence[first, column], bounds[0, column]), bounds[1, column])
            inputs[1, column] = min(max(evidence[second, column], bounds[0, column]), bounds[1, column])
        first_odds, second_odds = evidence[first, GUESS] + output[units], evidence[second, GUESS] + output[units]
        for unit in range(0, units, HIDDEN):
            one = other = load(by_column, width * units + unit, HIDDEN)
            for column in range(width):
                weights = load(by_column, column * units + unit, HIDDEN)
                one, other = one + weights * inputs[0, column], other + weights * inputs[1, column]
            first_odds += total(maximum(one, 0) * load(output, unit, HIDDEN))
            second_odds += total(maximum(other, 0) * load(output, unit, HIDDEN))
        logits[first], logits[second] = first_odds, second_odds
    for row in range(rows):
        logits[row] = 1 / (1 + np.exp(-np.float32(factor * logits[row] + shift)))
    return logits
