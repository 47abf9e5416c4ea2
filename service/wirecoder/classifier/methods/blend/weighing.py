"""Fits what turns evidence into probabilities, on the held-out folds: the networks, and the touches that follow."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, starts_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.blend.confidence import DRIFT, ByName, OneOfScheme, fit_tempering
from wirecoder.classifier.methods.blend.held_out import HeldOut
from wirecoder.classifier.methods.blend.network import Network
from wirecoder.classifier.methods.blend.passes import Passes
from wirecoder.classifier.methods.blend.stored import Parts
from wirecoder.classifier.methods.interface import HeldOutScores
from wirecoder.classifier.methods.limits import Limits

RARE_NAME = 12
"""A name that at most this many held-out stories have shows how well a name alone tells a code."""

LEAST_RIGHT = 30
"""The last network needs this many right candidates to learn from."""


def fit_weighing(archive: Archive, folds: list[HeldOut], fitted: list[Passes]) -> tuple[Parts, HeldOutScores]:
    """The parts, as yet with no sources, and what they give the held-out stories. `fitted` has each fold's sources."""
    pairs = list(zip(folds, fitted, strict=True))
    right, known = np.concatenate([fold.right for fold in folds]), np.concatenate([fold.known for fold in folds])
    learnt = known & np.concatenate([passes.counts[fold.evidence.candidates.keys] > 0 for fold, passes in pairs])
    first = Network.fit(np.concatenate([fold.evidence.rows for fold in folds])[learnt], right[learnt])
    by_name = _fit_by_name(archive, folds)

    # Each fold's probabilities are a view of one array, so that a step may work on either.
    probabilities = np.concatenate([first.probabilities(fold.evidence.rows) for fold in folds])
    offsets = starts_of([len(fold.right) for fold in folds])[:-1]
    views = np.split(probabilities, offsets[1:])
    scores = [fold.evidence.candidates._replace(values=view) for fold, view in zip(folds, views, strict=True)]

    wider = [passes.second(fold.evidence, view, by_name) for (fold, passes), view in zip(pairs, views, strict=True)]
    entries = np.concatenate([own + offset for (own, _), offset in zip(wider, offsets, strict=True)])
    rows = np.concatenate([own for _, own in wider])
    known_rows, known_right = rows[known[entries]], right[entries[known[entries]]]
    second = Network.fit(known_rows, known_right)
    tempering = fit_tempering(second.probabilities(known_rows), known_right)
    probabilities[entries] = second.probabilities(rows, tempering)

    last = _fit_last(pairs, views)

    one_of_scheme = _fit_one_of_scheme(archive, Rows.joined(scores), right, learnt)
    if one_of_scheme:
        for own, passes in zip(scores, fitted, strict=True):
            own.values[:] = one_of_scheme.apply(own, passes.counts)

    stories = np.concatenate([fold.stories for fold in folds])
    real = Rows.joined([fold.without_decoys(own) for fold, own in zip(folds, scores, strict=True)])
    parts = Parts([], np.empty(0), first, second, tempering, by_name, one_of_scheme, last=last, votes_by_estimates=True)
    return parts, HeldOutScores(stories, real)


def _fit_last(pairs: list[tuple[HeldOut, Passes]], probabilities: list[Array]) -> Network | None:
    """None if the archive has too little such evidence. Each fold's `probabilities` are corrected in place."""
    found = [passes.last(fold.evidence, own) for (fold, passes), own in zip(pairs, probabilities, strict=True)]
    inputs, right = [], []
    for (fold, _), (entries, rows) in zip(pairs, found, strict=True):
        # A decoy has its original's fields but no right code, so it would teach that fields count for little.
        learnt = fold.known[entries] & (entries < fold.real_entries)
        inputs.append(rows[learnt])
        right.append(fold.right[entries[learnt]])
    if sum(each.sum() for each in right) < LEAST_RIGHT:
        return None
    network = Network.fit(np.concatenate(inputs), np.concatenate(right))
    for own, (entries, rows) in zip(probabilities, found, strict=True):
        own[entries] = network.probabilities(rows, DRIFT)
    return network


def _fit_one_of_scheme(archive: Archive, scores: Rows, right: Array, learnt: Array) -> OneOfScheme | None:
    schemes = Limits.of(archive).schemes_of_one()
    return OneOfScheme.fit(schemes, scores, right, learnt) if (schemes >= 0).any() else None


def _fit_by_name(archive: Archive, folds: list[HeldOut]) -> ByName:
    """A code with no stories is taken to be like those that have some, and whose names are seldom mentioned."""
    is_used, parts = np.bincount(archive.segment.codes.keys, minlength=len(archive.codes)) > 0, []
    for fold in folds:
        codes = fold.evidence.candidates.keys
        entries = np.flatnonzero(fold.named() & (fold.known & is_used[codes])[: fold.real_entries])
        parts.append((fold.evidence["name_weight"][entries] ** 2, fold.right[entries], codes[entries]))
    weights, right, codes = map(np.concatenate, zip(*parts, strict=True))
    is_rare = np.bincount(codes)[codes] <= RARE_NAME
    return ByName.fit(weights[is_rare], right[is_rare], codes[is_rare])
