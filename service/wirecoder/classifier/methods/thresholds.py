"""Where to draw the line between a code that is given and one that is not."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.recipe import ALL_SCHEMES, Recipe
from wirecoder.domain.tally import Tally
from wirecoder.support.errors import WirecoderError

GRID = np.linspace(0.001, 0.999, 999).astype(np.float32)
"""The confidences that are tried as thresholds."""

USUAL_F1 = 0.9
USUAL_CODES = 50
"""The F1 that is assumed where there is little evidence, and how many held-out codes that assumption is worth."""

WEAR = 1.25
"""Later stories are coded worse than held-out ones. On the latest stories of four archives, a target was about met
when the fit aimed at its log-odds times this: 97.5% for 95%, and 85% for 80%."""

RARE = 10
RARE_SHARE = 0.002
"""A code is rare with up to RARE stories, or that share of a small archive."""


def leniencies(counts: Array, stories: int) -> Array:
    """By how much each code's threshold for F1 is lowered, down to half for the rarest.

    A rare code reaches a lower F1, and so does best at a lower threshold. It costs the overall F1 next to nothing.
    """
    rare = min(RARE, RARE_SHARE * stories)
    return np.where(counts > 0, 1 - 0.5 * rare / (rare + counts.clip(1)), 1).astype(np.float32)


class Outcomes(NamedTuple):
    """The candidate codes of held-out stories, and how many codes those stories truly have."""

    confidences: Array
    right: Array
    due: int

    @classmethod
    def pooled(cls, parts: list["Outcomes"]) -> "Outcomes":
        confidences = np.concatenate([np.empty(0, np.float32), *(part.confidences for part in parts)])
        right = np.concatenate([np.empty(0, np.bool_), *(part.right for part in parts)])
        return cls(confidences, right, sum(part.due for part in parts))

    def tally(self, threshold: float) -> Tally:
        given = self.right[self.confidences >= np.float32(threshold)]
        right = int(given.sum())
        return Tally(right, len(given) - right, self.due - right)

    def counts(self) -> tuple[Array, Array]:
        """How many codes are right, and how many are given, at each threshold of the grid."""
        right, given = np.sort(self.confidences[self.right]), np.sort(self.confidences)
        return len(right) - np.searchsorted(right, GRID), len(given) - np.searchsorted(given, GRID)


def is_for_f1(recipe: Recipe, scheme: str) -> bool:
    """Whether the user has left the scheme's threshold open."""
    return recipe.threshold is None and not {scheme, ALL_SCHEMES} & {*recipe.target_precision, *recipe.target_recall}


def choose(outcomes: Mapping[str, Outcomes], recipe: Recipe, fixed: float | None) -> dict[str, float]:
    """A threshold for each scheme that has a target of its own, and under `all` the one for the rest."""
    targeted = {*recipe.target_precision, *recipe.target_recall} - {ALL_SCHEMES}
    if outcomes and (unknown := targeted - outcomes.keys()):
        raise WirecoderError(
            f"a target is set for the scheme {min(unknown)!r}, but the archive has only {', '.join(sorted(outcomes))}"
        )
    groups = {scheme: outcomes.get(scheme, Outcomes.pooled([])) for scheme in sorted(targeted)}
    groups[ALL_SCHEMES] = Outcomes.pooled([part for scheme, part in outcomes.items() if scheme not in targeted])
    thresholds = {}
    for scheme, group in groups.items():
        if scheme in recipe.target_precision:
            thresholds[scheme] = for_precision(group, recipe.target_precision[scheme])
        elif scheme in recipe.target_recall:
            thresholds[scheme] = for_recall(group, recipe.target_recall[scheme])
        else:
            thresholds[scheme] = for_f1(group) if fixed is None else fixed
    return thresholds


def for_f1(outcomes: Outcomes) -> float:
    """F1 is flat and noisy near its peak, so the choice is pulled towards what theory gives.

    For calibrated confidences the best threshold is half of the best F1 (Lipton et al. 2014).
    """
    right, given = outcomes.counts()
    f1 = 2 * right / np.maximum(given + outcomes.due, 1)
    in_theory = (f1.max() * outcomes.due + USUAL_F1 * USUAL_CODES) / (outcomes.due + USUAL_CODES) / 2
    pull = 0.5 + 8 / np.sqrt(outcomes.due + 1)
    return float(GRID[np.argmax(f1 - pull * (GRID - in_theory) ** 2)])


def for_precision(outcomes: Outcomes, target: float) -> float:
    """The lowest threshold that meets the target. If none does, only codes that are as sure as it asks for pass."""
    right, given = outcomes.counts()
    met = np.flatnonzero((given > 0) & (right >= _needed(target, given)))
    return float(GRID[met[0]]) if len(met) else min(_aim(target), float(GRID[-1]))


def for_recall(outcomes: Outcomes, target: float) -> float:
    """The highest threshold that meets the target, or else the lowest of all."""
    right, _ = outcomes.counts()
    met = np.flatnonzero((right > 0) & (right >= _needed(target, outcomes.due)))
    return float(GRID[met[-1] if len(met) else 0])


def _aim(target: float) -> float:
    return max(target, float(target**WEAR / (target**WEAR + (1 - target) ** WEAR)))


def _needed(target: float, count: Array | int) -> Array:
    """How many of `count` must be right: the aim, and a standard error more, so that it is not met by luck alone."""
    aim = _aim(target)
    return np.asarray(aim * count + np.sqrt(aim * (1 - aim) * count))
