"""Fits the lexical model on editors' codings and provisional ones together."""

import numpy as np
from msgspec import structs

from wirecoder.classifier import fitting
from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.meaning.codings import Codings
from wirecoder.classifier.meaning.words import COMMON_WORDS_ID
from wirecoder.classifier.methods import method_named, thresholds
from wirecoder.classifier.methods.calibration import correction_of_first
from wirecoder.classifier.methods.interface import HeldOutScores, Method
from wirecoder.classifier.methods.model import Model
from wirecoder.classifier.provisional import Provisional, rescaled, scaling_inputs
from wirecoder.classifier.recipe import ALL_SCHEMES, Recipe
from wirecoder.support.progress import Progress

LEAST_SLOPE, FIRMNESS = 0.1, 2.0

COMMON_IDF = 0.2

BY_NAME_SHIFT = 0.5
"""Is added to the log-odds in a scheme that editors have not used. The student matches names and terms for itself, so
it is right more often than its agreement with the teacher shows."""

WORDS_SCALING, WORDS_THRESHOLD = (1, -1, 0), 0.25
"""For a model of word lists alone, which has no story to hold out and so to be calibrated on."""


def fit(
    archive: Archive, codings: Codings, recipe: Recipe, progress: Progress
) -> tuple[Model[Method], Segment, Provisional]:
    """The archive holds the texts of `codings` too, with no codes."""
    names, schemes = archive.schemes()
    marked = archive.segment.marked
    is_words = marked(text.id for text in codings.words)
    uncoded = is_words | marked(story.id for story in codings.stories)
    gaps = {at: uncoded | marked(codings.by_scheme.get(name, ())) for at, name in enumerate(names)}
    probabilities, is_given = _as_rows(archive, codings)
    given = probabilities.where(is_given)
    filled, kind = archive.with_filled(given), method_named(recipe.method)
    # A list of words is its code's only text, so held out it would teach that no such code is ever right.
    fitted_on = filled._replace(gaps=dict.fromkeys(gaps, is_words) if codings.words else {})
    method, (stories, scores) = kind.fit(fitted_on, recipe.neighbours or kind.NEIGHBOURS, progress)
    real = np.flatnonzero(~is_words[stories])
    held_out = HeldOutScores(stories[real], scores.take(real))

    scaling = np.tile(np.array([1, 0, 0], np.float32), (len(archive.codes), 1))
    if kind.CALIBRATED:
        for scheme in (scheme for scheme, gap in gaps.items() if gap.any()):
            scaling[schemes == scheme] = _scaling(archive, probabilities, held_out, schemes == scheme)
        held_out = held_out._replace(scores=rescaled(held_out.scores, scaling))
    # Where no editor has spoken, thresholds are fitted to codes that are drawn by the teacher's probabilities.
    is_drawn = np.random.default_rng(0).random(len(is_given)) < probabilities.values
    drawn = archive.with_filled(probabilities.where(is_drawn))
    model = fitting.model_of(filled._replace(gaps=gaps), method, held_out, recipe, truth=drawn)

    if kind.CALIBRATED and is_words.all():
        scaling[:] = WORDS_SCALING
        if thresholds.is_for_f1(recipe, ALL_SCHEMES):
            model = model.with_thresholds({ALL_SCHEMES: WORDS_THRESHOLD})
    elif kind.CALIBRATED:
        scaling[np.isin(schemes, [scheme for scheme, gap in gaps.items() if gap.all()]), 1] += BY_NAME_SHIFT
    segment = filled.segment
    if codings.is_words_alone:
        model, segment = _discounting_common_words(model, segment), segment.without([COMMON_WORDS_ID])
    return model, segment, Provisional(uncoded.astype(np.uint8), given, scaling, codings.has_few_stories)


def _discounting_common_words(model: Model[Method], segment: Segment) -> Model[Method]:
    """Or any two stories would be alike by those words, and the first that editors code would speak for them all."""
    idf = model.idf.copy()
    idf[segment.vectors.take(np.array(segment.numbers_of([COMMON_WORDS_ID]))).keys] = COMMON_IDF
    return structs.replace(model, idf=idf)


def _as_rows(archive: Archive, codings: Codings) -> tuple[Rows, Array]:
    """The teacher's probabilities for each story of the archive, and for each entry whether that code is given."""
    numbers = {code: number for number, code in enumerate(archive.codes)}
    stories = [
        sorted(
            (numbers[code], probability, code in coding.codes)
            for by_id in codings.by_scheme.values()
            if (coding := by_id.get(id))
            for code, probability in coding.probabilities.items()
        )
        for id in archive.segment.ids
    ]
    rows = Rows.of([code for code, _, _ in story] for story in stories)
    rows.values[:] = [probability for story in stories for _, probability, _ in story]
    return rows, np.array([is_given for story in stories for _, _, is_given in story], np.bool_)


def _scaling(archive: Archive, probabilities: Rows, held_out: HeldOutScores, codes: Array) -> Array:
    """From the model's scores on held-out stories to what editors said, or else to the teacher's probabilities."""
    scores, width = held_out.scores.where(codes[held_out.scores.keys]), len(archive.codes)
    if not len(scores.keys):
        return np.array([1, 0, 0])
    truth = archive.segment.codes.matrix(width).maximum(probabilities.matrix(width))
    slope, intercept, bend = correction_of_first(
        scaling_inputs(scores.values), truth[held_out.stories[scores.owners], scores.keys], FIRMNESS
    )
    slope = max(slope, LEAST_SLOPE)
    return np.array([slope, intercept, max(bend, LEAST_SLOPE - slope)])
