"""Fits a linear model for each code, which tells its own stories from those that wrongly shortlist it.

Each is a support vector machine with squared hinge loss, fitted by dual coordinate descent (Hsieh et al. 2008). Each
term has a scale that divides the penalty on its weight. Terms that correlate with the code have larger scales, so the
weights gather on a few of them and the rest can be dropped.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import (
    Array,
    Rows,
    filled,
    float32,
    inner_step,
    kernel,
    room_for,
    row_of,
    step,
    with_room,
)
from wirecoder.classifier.methods.term_code_weights import count_terms, strongest

COST = 0.5
"""The SVM's C: what an error weighs against the size of the weights."""

PASSES = 6
SHRINK_BEYOND = 0.15
"""Shrinking: a story that is this far beyond the margin is not visited again."""

INITIAL_BIAS = -0.5
BIAS_SCALE = 0.3
"""A code's bias starts at INITIAL_BIAS, as most candidates are wrong. It has this scale, where a plain term has 1."""

NAME_SCALE = 6.0
NAME_STORIES = 30
"""A word of the code's name has NAME_SCALE added to its scale, and half as much once the code has NAME_STORIES."""

CORRELATION_BOOST = 3.0
"""A term's scale is (1 + CORRELATION_BOOST × its correlation with the code)²."""

FULL_BOOST_TERMS = 220
"""The boost fades where the average story has more terms than this. A long story has evidence to spare, and the few
terms that correlate best with its code are then a byline or a footer as often as not."""

LEAST_WEIGHT = 0.02
"""Lighter weights are dropped, which spares nine tenths of the work of scoring. It is multiplied by 1 + the boost."""

CODES_PER_TERM, WEIGHTS_PER_STORY = 64, 7000
"""These bound the work of scoring a story among very many codes, and of scoring a very long one."""

MOST_EXAMPLES = 20_000
"""The most positives, and the most negatives, for one code. It bounds the time that a huge archive takes."""


class Examples(NamedTuple):
    """For each code, the stories that carry it and those that wrongly shortlist it."""

    positives: Rows
    negatives: Rows


def fit_linear(vectors: Rows, examples: Examples, frequencies: Array, stories: int, names: Rows) -> tuple[Rows, Array]:
    """The weights by term, and each code's bias. `names` are the terms of each code's names."""
    boost = CORRELATION_BOOST * min(1, FULL_BOOST_TERMS * stories / max(frequencies.sum(), 1)) ** 2
    weights, biases = _fit_all(vectors, examples, frequencies, stories, names, boost)
    by_term = Rows.from_matrix(weights.matrix(len(frequencies)).T)
    return _affordable(strongest(by_term, np.abs(by_term.values), CODES_PER_TERM), frequencies, stories), biases


def _affordable(weights: Rows, frequencies: Array, stories: int) -> Rows:
    """Without those that move a score least, if the average story's terms have more than WEIGHTS_PER_STORY."""
    uses = frequencies[weights.owners] / max(stories, 1)
    if uses.sum() <= WEIGHTS_PER_STORY:
        return weights
    effects = np.abs(weights.values) * (1 - np.log(uses.clip(1 / stories)))
    order = np.argsort(-effects, kind="stable")
    return weights.where(effects >= effects[order[np.searchsorted(uses[order].cumsum(), WEIGHTS_PER_STORY)]])


@kernel
def _fit_all(
    vectors: Rows, examples: Examples, frequencies: Array, stories: int, names: Rows, boost: float
) -> tuple[Rows, Array]:
    code_count, width = len(names.starts) - 1, len(frequencies)
    kept, biases = room_for(code_count, width), np.empty(code_count, np.float32)
    weights, scales = np.zeros(width, np.float32), np.ones(width, np.float32)
    counts, seen_terms = np.zeros(width, np.int32), np.empty(width + 1, np.uint32)
    for code in range(code_count):
        positives, negatives = row_of(examples.positives, code)[0], row_of(examples.negatives, code)[0]
        own_terms = seen_terms[: count_terms(vectors, positives, counts, seen_terms)]
        for term in own_terms:
            scales[term] = (1 + boost * _correlation(counts[term], frequencies[term], len(positives), stories)) ** 2
        named = row_of(names, code)[0]
        for term in named:
            scales[term] += NAME_SCALE * NAME_STORIES / (NAME_STORIES + len(positives))
        chosen, signs = _labelled(positives, negatives)
        biases[code], supports = _descend(vectors, chosen, signs, scales, weights)

        # Only the terms of support vectors have weights. Collect those, and put the scratch back as it was.
        for term in own_terms:
            scales[term], counts[term] = 1, 0
        for term in named:
            scales[term] = 1
        distinct, end = count_terms(vectors, supports, counts, seen_terms), kept.starts[code]
        kept = with_room(kept, end + distinct)
        for term in seen_terms[:distinct]:
            kept.keys[end], kept.values[end] = term, weights[term]
            end += abs(weights[term]) >= LEAST_WEIGHT * (1 + boost)
            weights[term] = counts[term] = 0
        kept.starts[code + 1] = end
    return filled(kept), biases


@step
def _correlation(both: int, with_term: int, with_code: int, stories: int) -> float:
    """The size of the phi coefficient, smoothed."""
    spread = (with_code + 1.0) * (stories - with_code + 1) * (with_term + 1) * (stories - with_term + 1)
    return float(abs(both * stories - with_term * with_code) / np.sqrt(spread))


@step
def _labelled(positives: Array, negatives: Array) -> tuple[Array, Array]:
    """The positives and negatives together, and the sign of each. Too many of either are thinned out evenly."""
    count = min(len(positives), MOST_EXAMPLES) + min(len(negatives), MOST_EXAMPLES)
    stories, signs, placed = np.empty(count, np.uint32), np.empty(count, np.float32), 0
    for kind, sign in ((positives, 1), (negatives, -1)):
        taken = min(len(kind), MOST_EXAMPLES)
        for pick in range(taken):
            stories[placed], signs[placed] = kind[pick * len(kind) // taken], sign
            placed += 1
    return stories, signs


@step
def _descend(vectors: Rows, stories: Array, signs: Array, scales: Array, weights: Array) -> tuple[float, Array]:
    """Fit `weights`, which start at zero. Return the bias, and the stories that ever moved them (support vectors)."""
    starts, terms, values = vectors
    duals, curvatures = np.zeros(len(stories)), np.zeros(len(stories))
    supports, support_count = np.empty(len(stories), np.uint32), 0
    order, active, random = np.arange(len(stories)), len(stories), 1
    bias, diagonal = INITIAL_BIAS, 0.5 / COST
    for done in range(PASSES):
        random, visits, active = _shuffle(order, active, random), active, 0
        for visit in range(visits):
            place = order[visit]
            entries = range(np.uint64(starts[stories[place]]), np.uint64(starts[stories[place] + 1]))
            score = float32(0)
            for entry in entries:
                score += weights[terms[entry]] * values[entry]
            gradient = signs[place] * (score + bias) - 1 + diagonal * duals[place]
            order[active] = place
            active += done == 0 or duals[place] > 0 or gradient < SHRINK_BEYOND
            if gradient >= 0 and duals[place] == 0:
                continue
            if curvatures[place] == 0:
                square = float32(0)
                for entry in entries:
                    square += scales[terms[entry]] * values[entry] * values[entry]
                curvatures[place], supports[support_count] = square + BIAS_SCALE + diagonal, stories[place]
                support_count += 1
            change = max(-gradient / curvatures[place], -duals[place])
            duals[place] += change
            move = float32(change * signs[place])
            bias += move * BIAS_SCALE
            for entry in entries:
                weights[terms[entry]] += move * scales[terms[entry]] * values[entry]
    return bias, supports[:support_count]


@inner_step
def _shuffle(order: Array, count: int, random: int) -> int:
    """Shuffle the first `count`, and return the new state of `random`. Its own generator keeps a fit repeatable."""
    for place in range(1, count):
        random = random * 48271 % 2147483647
        other = random * (place + 1) >> 31
        order[place], order[other] = order[other], order[place]
    return random
