"""Fits a model: fills the archive's gaps, fits the method, then calibrates it and sets its thresholds."""

from collections import Counter

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Array, Rows, starts_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.coverage import find_gaps
from wirecoder.classifier.index.fields import fields_at
from wirecoder.classifier.index.intake import BATCH_STORIES
from wirecoder.classifier.index.neighbours import Neighbours
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.methods import method_named, thresholds
from wirecoder.classifier.methods.calibration import Calibration, Scaling, calibrated
from wirecoder.classifier.methods.decisions import decide, margin_for
from wirecoder.classifier.methods.interface import Batch, HeldOutScores, Method
from wirecoder.classifier.methods.limits import Limits
from wirecoder.classifier.methods.model import Model
from wirecoder.classifier.methods.new_codes import MOST_STORIES, Profiles, fit_new_code_scaling
from wirecoder.classifier.methods.term_code_weights import distinctive
from wirecoder.classifier.recipe import ALL_SCHEMES, Recipe
from wirecoder.classifier.text.terms import ScannedText
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.limits import CODES_PER_STORY
from wirecoder.support.progress import Progress

LEAST_CORRECTED = 3
"""A code with fewer stories has too vague a profile to code the archive by."""

ALIKE_GAPS = 0.9
"""Gaps that overlap by this share are filled by one model."""


def fit(archive: Archive, recipe: Recipe, progress: Progress) -> tuple[Model[Method], Segment]:
    """The model, and the stories that it reasons from."""
    gaps, new_code_scaling = list(find_gaps(archive)), fit_new_code_scaling(archive)
    archive = _with_editors_new_codes(archive, new_code_scaling)
    if gaps:
        names = archive.schemes()[0]
        archive = _filled(archive, {names.index(gap.scheme): stories for gap, stories in gaps}, recipe, progress)
    model = _fit_model(archive, recipe, progress)
    return structs.replace(model, gaps=[gap for gap, _ in gaps], new_code_scaling=new_code_scaling), archive.segment


def _with_editors_new_codes(archive: Archive, scaling: Scaling) -> Archive:
    """Give a code that only corrections have to the uncorrected stories that its profile would.

    Those were coded before editors took the code up. As they stand, they would teach the model never to give it.
    """
    segment, codes, width = archive.segment, archive.segment.codes, len(archive.codes)
    corrected = codes.where(archive.corrected[codes.owners])
    counts = np.bincount(corrected.keys, minlength=width)
    new = np.flatnonzero((counts >= LEAST_CORRECTED) & (counts == np.bincount(codes.keys, minlength=width)))
    others = np.flatnonzero(~archive.corrected)
    if not len(new) or 2 * len(others) < len(segment.ids):
        return archive
    owners = corrected.owners.astype(np.int64)
    examples = [segment.hashed(owners[corrected.keys == code][-MOST_STORIES:]) for code in new]
    profiles = Profiles.of(examples, segment, archive.idf)
    given = Rows.joined(
        [Rows.of(new[row] for row in profiles.logits(segment.hashed(batch), scaling) > 0) for batch in _batches(others)]
    )
    return archive.with_filled(_spread(given, ~archive.corrected))


def _filled(archive: Archive, gaps: dict[int, Array], recipe: Recipe, progress: Progress) -> Archive:
    """Give each gap's stories the codes of its scheme that a model of the other stories would.

    The fit never scores itself on those codes.
    """
    schemes, left, filled = archive.schemes()[1], dict(gaps), archive._replace(gaps=gaps)
    while left:
        first = next(iter(left.values()))
        alike = [scheme for scheme, gap in left.items() if (gap & first).sum() >= ALIKE_GAPS * (gap | first).sum()]
        stories = np.logical_or.reduce([left.pop(scheme) for scheme in alike])
        others = archive.without(stories)
        model = _fit_model(others, Recipe(recipe.method, recipe.neighbours), progress)
        given = _codes_for(stories, others, model)
        wanted = np.isin(schemes[given.keys], alike) & ~filled.is_known(np.arange(len(stories)), given)
        filled = filled.with_filled(given.where(wanted))
    return filled


def _codes_for(stories: Array, archive: Archive, model: Model[Method]) -> Rows:
    """A row for every story of the archive, with the model's codes for those in the mask `stories`."""
    segment, numbers, parts = archive.segment, np.flatnonzero(stories), []
    for batch in _batches(numbers):
        vectors = segment.vectors.take(batch)
        scanned = ScannedText(segment.hashed(batch), archive.mentions_of(batch), b"")
        fields = fields_at(archive.fields, batch)
        near = Neighbours(segment, vectors, model.neighbours)
        confidences = model.confidences(Batch(scanned, vectors, near, segment, fields))
        standings = model.limits.standings(confidences) if model.limits else confidences.values
        parts.append(decide(confidences, standings, model.code_thresholds, model.margin)[0].copy())
    return _spread(Rows.joined(parts), stories)


def _batches(stories: Array) -> list[Array]:
    return np.array_split(stories, len(stories) // BATCH_STORIES + 1)


def _spread(rows: Rows, stories: Array) -> Rows:
    """The rows are those of the stories in the mask. Add an empty one for every other story."""
    return rows._replace(starts=rows.starts[starts_of(stories)])


def _fit_model(archive: Archive, recipe: Recipe, progress: Progress) -> Model[Method]:
    kind = method_named(recipe.method)
    return model_of(archive, *kind.fit(archive, recipe.neighbours or kind.NEIGHBOURS, progress), recipe, truth=archive)


def model_of(
    archive: Archive, method: Method, held_out: HeldOutScores, recipe: Recipe, *, truth: Archive
) -> Model[Method]:
    """Confidences and thresholds are fitted to the codes in `truth`. Only editors' codes count in the holdout."""
    kind, (stories, scores) = type(method), held_out
    scores = scores.where(truth.is_known(stories, scores))
    right = truth.carries(stories, scores)
    calibration = None if kind.CALIBRATED else Calibration.fit(scores.values, right)
    confidences = calibrated(scores, calibration)

    counts = np.bincount(archive.segment.codes.keys, minlength=len(archive.codes))
    is_lowered = [kind.CALIBRATED and thresholds.is_for_f1(recipe, scheme_of(code)) for code in archive.codes]
    factors = np.where(is_lowered, thresholds.rare_code_factors(counts, len(archive.vote_weights)), np.float32(1))
    limits = _limits(archive, recipe)
    standings = limits.standings(confidences) if limits else confidences.values
    # Dividing by a rare code's factor here has the same effect as lowering its threshold by it.
    lowered = HeldOutScores(stories, scores._replace(values=standings / factors[scores.keys]))
    outcomes = _by_scheme(truth, lowered)
    editors = outcomes if truth is archive else _by_scheme(archive, lowered)

    fixed = recipe.threshold
    if fixed is not None and calibration:
        fixed = float(calibration.confidences(np.array([fixed], np.float32))[0])
    chosen = thresholds.choose(outcomes, recipe, fixed)
    own = thresholds.of_codes(archive.codes, chosen) * factors
    return Model(
        method=method,
        neighbours=recipe.neighbours or kind.NEIGHBOURS,
        idf=archive.idf,
        codes=archive.codes,
        counts=counts,
        calibration=calibration,
        thresholds=chosen,
        code_thresholds=own,
        margin=margin_for(confidences, standings, own),
        holdout={scheme: part.tally(chosen.get(scheme, chosen[ALL_SCHEMES])) for scheme, part in editors.items()},
        reason_weights=distinctive(method.term_code_weights, archive),
        limits=limits,
        folds_variants=True,
    )


def _limits(archive: Archive, recipe: Recipe) -> Limits | None:
    """The archive's limits, less those that would work against a threshold or target that the user set."""
    limits = Limits.of(archive)
    for scheme, name in enumerate(limits.names):
        if not thresholds.is_for_f1(recipe, name):
            limits.fewest[scheme] = 0
            if not thresholds.is_for_precision(recipe, name):
                limits.most[scheme] = CODES_PER_STORY
    return limits if limits.described() else None


def _by_scheme(archive: Archive, held_out: HeldOutScores) -> dict[str, thresholds.Outcomes]:
    held_out = held_out._replace(scores=held_out.scores.where(archive.is_known(*held_out)))
    right = archive.carries(*held_out)
    names, schemes = archive.schemes()
    true_codes = archive.segment.codes.take(held_out.stories)
    actual = Counter(schemes[true_codes.keys[archive.is_known(held_out.stories, true_codes)]].tolist())
    candidates = schemes[held_out.scores.keys]
    order = np.argsort(candidates, kind="stable")
    parts = np.split(order, np.searchsorted(candidates[order], np.arange(1, len(names))))
    return {
        name: thresholds.Outcomes(held_out.scores.values[parts[scheme]], right[parts[scheme]], actual[scheme])
        for scheme, name in enumerate(names)
    }
