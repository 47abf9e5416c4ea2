"""Everything that a fit produces, and that stays the same until the next one."""

from collections import Counter
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods import method_named, thresholds
from wirecoder.classifier.methods.calibration import Calibration
from wirecoder.classifier.methods.clues import telling
from wirecoder.classifier.methods.decisions import margin_for
from wirecoder.classifier.methods.interface import Batch, Method, Trial
from wirecoder.classifier.recipe import ALL_SCHEMES, Recipe
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.tally import Tally
from wirecoder.support.progress import Progress

AnyMethod = TypeVar("AnyMethod", bound=Method)


class Model(Struct, Generic[AnyMethod], frozen=True):
    method: AnyMethod
    neighbours: int
    rarities: Array
    codes: list[str]
    counts: Array
    """How many stories carry each code."""
    calibration: Calibration | None
    thresholds: dict[str, float]
    """The least confidence for a code of each scheme that has a target, and under `all` for the rest."""
    code_thresholds: Array
    """The same for each code, or lower for a rare one."""
    margin: float
    """How near to its threshold a decision counts as close."""
    holdout: dict[str, Tally]
    clues: Rows
    """The method's clues, less those that would tell a reader nothing."""

    def confidences(self, batch: Batch) -> Rows:
        return _calibrated(self.method.score(batch), self.calibration)

    def as_scores(self, confidences: Array) -> Array:
        """Back on the method's own scale."""
        return self.calibration.scores(confidences) if self.calibration else confidences

    def thresholds_with(self, new_codes: list[str]) -> Array:
        """For its own codes, and then for some that it was not fitted on."""
        return np.append(self.code_thresholds, _thresholds_of(new_codes, self.thresholds))


def fit_model(archive: Archive, recipe: Recipe, progress: Progress) -> Model[Method]:
    """Fit the method, then calibrate it and set its thresholds on the stories that it held out."""
    kind = method_named(recipe.method)
    neighbours = recipe.neighbours or kind.NEIGHBOURS
    method, trial = kind.fit(archive, neighbours, progress)
    right = archive.carries(trial.stories, trial.scores)
    calibration = None if kind.CALIBRATED else Calibration.fit(trial.scores.values, right)
    counts = np.bincount(archive.segment.codes.keys, minlength=len(archive.codes))
    lenient = [kind.CALIBRATED and thresholds.is_for_f1(recipe, scheme_of(code)) for code in archive.codes]
    leniencies = np.where(lenient, thresholds.leniencies(counts, len(archive.shares)), np.float32(1))
    starts, codes, confidences = _calibrated(trial.scores, calibration)
    outcomes = _by_scheme(archive, Trial(trial.stories, Rows(starts, codes, confidences / leniencies[codes])), right)

    fixed = recipe.threshold
    if fixed is not None and calibration:
        fixed = float(calibration.confidences(np.array([fixed], np.float32))[0])
    chosen = thresholds.choose(outcomes, recipe, fixed)
    holdout = {scheme: part.tally(chosen.get(scheme, chosen[ALL_SCHEMES])) for scheme, part in outcomes.items()}
    own = _thresholds_of(archive.codes, chosen) * leniencies
    margin, clues = margin_for(Rows(starts, codes, confidences), own), telling(method.clues, archive)
    return Model(
        method, neighbours, archive.rarities, archive.codes, counts, calibration, chosen, own, margin, holdout, clues
    )


def _thresholds_of(codes: list[str], by_scheme: dict[str, float]) -> Array:
    return np.array([by_scheme.get(scheme_of(code), by_scheme[ALL_SCHEMES]) for code in codes], np.float32)


def _calibrated(scores: Rows, calibration: Calibration | None) -> Rows:
    return Rows(scores.starts, scores.keys, calibration.confidences(scores.values)) if calibration else scores


def _by_scheme(archive: Archive, trial: Trial, right: Array) -> dict[str, thresholds.Outcomes]:
    names, schemes = archive.schemes()
    due = Counter(schemes[archive.segment.codes.take(trial.stories).keys].tolist())
    candidates = schemes[trial.scores.keys]
    order = np.argsort(candidates, kind="stable")
    parts = np.split(order, np.searchsorted(candidates[order], np.arange(1, len(names))))
    return {
        name: thresholds.Outcomes(trial.scores.values[parts[scheme]], right[parts[scheme]], due[scheme])
        for scheme, name in enumerate(names)
    }
