"""Recognises a code that has only a few stories, and none that the fit saw.

With no stories known to lack the code, nearness to one of its stories says little: two commodity reports are alike
whatever the commodity. So the code gets a profile of the terms that its stories share (Rocchio 1971), and a story's
cosine with that is judged against how the code's own stories score, and how the archive's do.
"""

from typing import Any, NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.methods.calibration import UNSCALED, Scaling, fit_scaling, logistic
from wirecoder.classifier.text.lexicon import Lexicon

MOST_STORIES = 30
"""A profile is made from at most this many of a code's stories."""

BACKGROUND, BACKGROUND_QUANTILE = 1000, 0.95
"""How many archived stories show what a cosine comes to by chance, and the quantile of theirs that is taken."""

FLOOR = 0.01
"""Added to each cosine before its log is taken."""

USUAL_OWN_COSINE = 0.2
"""Counts as one more of a code's own stories, so that a code with a single story has a figure."""

# A logistic regression on the logs of those cosines, fitted by teaching codes of six archives with 1 to 20 stories.
SLOPE, SLOPE_IF_FEW = 4.71, -1.76
INTERCEPT, INTERCEPT_IF_FEW, BY_OWN_COSINE, BY_BACKGROUND = 1.0, -2.53, -1.48, -1.47

TRIAL_CODES, TRIAL_STORIES, TRIAL_SAMPLE = 40, 5, 2000
"""A fit teaches this many of its own codes afresh, each with so many stories, and tries them on a sample."""


class Profiles(NamedTuple):
    """A profile's log-odds for a story are its slope times the log of their cosine, plus its intercept."""

    lexicon: Lexicon
    weights: Rows
    """For each term of `lexicon`, its weight in each profile."""
    slopes: Array
    intercepts: Array

    @classmethod
    def of(cls, examples: list[Rows], segment: Segment, idf: Array) -> "Profiles":
        """A profile for each set of examples, whose keys are hashes."""
        stories, sizes = Rows.joined(examples), np.array([each.height for each in examples])
        lexicon = Lexicon.of(stories.keys)
        known = segment.lexicon.numbered(Rows(stories.starts[:1], lexicon.hashes, stories.values[:0])).keys
        weights, own_cosines = _weights(lexicon.numbered(stories), sizes, np.append(idf[known], 0))
        profiles = cls(lexicon, Rows.from_matrix(weights.T), SLOPE + SLOPE_IF_FEW / sizes, np.zeros(len(sizes)))
        by_chance = profiles.cosines(segment.hashed(sample_of(segment, BACKGROUND)))
        own = (own_cosines * (sizes - 1) + USUAL_OWN_COSINE) / sizes
        chance = np.quantile(by_chance, BACKGROUND_QUANTILE, axis=0)
        intercepts = BY_OWN_COSINE * np.log(own + FLOOR) + BY_BACKGROUND * np.log(chance + FLOOR)
        return profiles._replace(intercepts=INTERCEPT + INTERCEPT_IF_FEW / sizes + intercepts)

    def cosines(self, vectors: Rows) -> Array:
        """A table of stories by profiles. The keys of `vectors` are hashes."""
        return _cosines(self.lexicon.numbered(vectors), self.weights, len(self.slopes))

    def logits(self, vectors: Rows, scaling: Scaling = UNSCALED) -> Array:
        logits = self.slopes * np.log(self.cosines(vectors) + FLOOR) + self.intercepts
        return np.asarray(scaling[0] * logits + scaling[1])


def sample_of(segment: Segment, count: int) -> Array:
    return np.arange(len(segment.ids))[:: len(segment.ids) // count + 1]


def fit_new_code_scaling(archive: Archive) -> Scaling:
    """How far this archive's codes follow from shared terms: much for commodities, and little for broad subjects."""
    segment, chance = archive.segment, np.random.default_rng(0)
    code_stories = Rows.from_matrix(segment.codes.matrix(len(archive.codes)).T)
    counts = code_stories.lengths
    usable = np.flatnonzero((counts >= 4 * TRIAL_STORIES) & (3 * counts <= len(segment.ids)))
    sample, logits, right = sample_of(segment, TRIAL_SAMPLE), [], []
    if not len(usable):
        return UNSCALED
    codes = np.resize(chance.permutation(usable), TRIAL_CODES)
    taught = [chance.choice(code_stories.keys[code_stories.span(code)], TRIAL_STORIES, replace=False) for code in codes]
    vectors = segment.hashed(sample)
    profiles = Profiles.of([segment.hashed(stories.astype(np.int64)) for stories in taught], segment, archive.idf)
    for cosines, code, stories, slope, intercept in zip(
        profiles.cosines(vectors).T, codes, taught, profiles.slopes, profiles.intercepts, strict=True
    ):
        has = np.isin(sample, code_stories.keys[code_stories.span(code)])
        unseen = ~np.isin(archive.duplicate_group[sample], archive.duplicate_group[stories])
        # A code that is truly new has no stories in the background.
        with_own, without = (np.quantile(each, BACKGROUND_QUANTILE) + FLOOR for each in (cosines, cosines[~has]))
        logits.append(
            (slope * np.log(cosines + FLOOR) + intercept + BY_BACKGROUND * np.log(without / with_own))[unseen]
        )
        right.append(has[unseen])
    joined = np.concatenate(logits)
    is_likely = logistic(joined) > 0.05
    return fit_scaling(joined[is_likely], np.concatenate(right)[is_likely])


def _weights(stories: Rows, sizes: Array, idf: Array) -> tuple[Any, Array]:
    """A SciPy matrix of unit profiles by terms, and the mean cosine of each one's stories with a profile of the others.

    A term weighs its summed weight in the stories, times how many have it, times its idf.
    """
    profile_of = np.repeat(np.arange(len(sizes)), sizes)
    pairs, pair = np.unique(profile_of[stories.owners] * len(idf) + stories.keys, return_inverse=True)
    profiles, terms = np.divmod(pairs, len(idf))
    sums, counts = np.bincount(pair, stories.values), np.bincount(pair)
    weights = sums * counts * idf[terms]
    squares = np.bincount(profiles, weights**2)

    left_out = (sums[pair] - stories.values) * (counts[pair] - 1) * idf[stories.keys]
    left_squares = squares[profile_of] + np.bincount(stories.owners, left_out**2 - weights[pair] ** 2)
    cosines = np.bincount(stories.owners, stories.values * left_out) / np.sqrt(left_squares.clip(1e-9))
    unit = (weights / np.sqrt(squares[profiles])).astype(np.float32)
    table = Rows(np.searchsorted(profiles, np.arange(len(sizes) + 1)), terms.astype(np.uint32), unit)
    return table.matrix(len(idf)), np.bincount(profile_of, cosines) / sizes


@kernel
def _cosines(vectors: Rows, weights: Rows, profiles: int) -> Array:
    cosines = np.zeros((len(vectors.starts) - 1, profiles), np.float32)
    for story in range(len(cosines)):
        for entry in range(vectors.starts[story], vectors.starts[story + 1]):
            term = vectors.keys[entry]
            for weight in range(weights.starts[term], weights.starts[term + 1]):
                cosines[story, weights.keys[weight]] += vectors.values[entry] * weights.values[weight]
    return cosines
