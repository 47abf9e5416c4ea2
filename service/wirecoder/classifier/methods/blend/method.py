"""Fits the sources of evidence and the two networks that weigh it, and scores stories with them.

The networks must learn how far to trust each source on a story that is new. So they are fitted on held-out folds, with
every source fitted afresh without the fold.
"""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive, Fold
from wirecoder.classifier.index.files import Decode
from wirecoder.classifier.methods.blend import evidence as registry
from wirecoder.classifier.methods.blend import stored
from wirecoder.classifier.methods.blend.evidence.interface import Evidence, Source
from wirecoder.classifier.methods.blend.evidence.linear import Linear
from wirecoder.classifier.methods.blend.evidence.names import WHOLE_NAME
from wirecoder.classifier.methods.blend.evidence.sample import Sample, Shortlisted
from wirecoder.classifier.methods.blend.network import Network
from wirecoder.classifier.methods.blend.passes import Passes, columns_of
from wirecoder.classifier.methods.interface import Batch, HeldOutScores
from wirecoder.support.progress import Progress

TEMPERING = (0.9, -0.08)
"""A held-out story is as old as the archive, but a real one is newer and less like it, so the networks are too sure. On
the latest stories of five archives, log-odds were about calibrated once multiplied by the first of these and moved by
the second."""

NONE_OF_THEM = 0.1
"""Where stories have one code each, the weight that is kept for its being none of the candidates."""

ENOUGH_CANDIDATES = 350_000
"""Once the networks have this many to learn from, a further fold is not worth fitting every source again."""

MOST_SHORTLISTED = 200_000
"""How many stories of a huge archive are shortlisted. Their wrong candidates are the linear models' negatives."""


class Blend:
    NEIGHBOURS: ClassVar[int] = 20
    CALIBRATED: ClassVar[bool] = True
    STEMS: ClassVar[bool] = True

    def __init__(self, parts: stored.Parts) -> None:
        self.parts = parts
        self.passes = Passes(parts.sources, parts.counts)

    @staticmethod
    def story_fields() -> set[str]:
        return {name for source in registry.SOURCES for name in source.FIELDS}

    @property
    def term_code_weights(self) -> Rows:
        return next(source.weights for source in self.parts.sources if isinstance(source, Linear))

    def score(self, batch: Batch) -> Rows:
        parts, passes = self.parts, self.passes
        evidence = Evidence(batch.vectors, batch.neighbours, batch.segment.codes, batch.fields, passes.first_columns)
        passes.shortlist(evidence)
        passes.first(evidence)
        probabilities = parts.first.probabilities(evidence.rows)
        possible, rows = passes.second(evidence, probabilities)
        probabilities.put(possible, parts.second.probabilities(rows, TEMPERING))
        scores = Rows(evidence.candidates.starts, evidence.candidates.keys, probabilities)
        return _normalised(scores) if parts.exclusive else scores

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        folds, shortlisted = _shortlist_folds(archive, neighbours, progress)
        fitted = []
        for done, fold in enumerate(folds):
            progress("Learning each code", done, len(folds) + 1)
            fitted.append(_fit_sources(fold.sample, fold.shortlist, shortlisted))
            fitted[-1].first(fold.evidence)
        progress("Learning each code", len(folds), len(folds) + 1)
        whole = Sample(archive, archive.vote_weights > 0)
        final = _fit_sources(whole, _fit_shortlist(whole), shortlisted)

        progress("Weighing the evidence", 0, None)
        first, second, scores = _fit_networks(folds, fitted)
        exclusive = bool((archive.segment.codes.lengths == 1).all())
        method = cls(stored.Parts(list(final.sources), final.counts, first, second, exclusive))
        stories = np.concatenate([fold.stories for fold in folds])
        return method, HeldOutScores(stories, _normalised(scores) if exclusive else scores)

    def to_stored(self) -> object:
        return stored.to_stored(self.parts)

    @classmethod
    def from_stored(cls, description: Any, decode: Decode) -> Self:
        return cls(stored.from_stored(description, decode))


class _HeldOut(NamedTuple):
    """One fold's held-out stories, with the candidates that a shortlist fitted on all the others gives them."""

    stories: Array
    sample: Sample
    shortlist: Source
    evidence: Evidence
    right: Array
    """For each candidate, whether its story truly has the code."""

    @classmethod
    def of(cls, archive: Archive, fold: Fold, neighbours: int) -> "_HeldOut":
        segment, stories = archive.segment, fold.held_out
        sample, vectors = Sample(archive, fold.training[: len(segment.ids)] > 0), segment.vectors.take(stories)
        near = segment.nearest(vectors, neighbours, fold.training)
        fields = {name: [values[story] for story in stories] for name, values in archive.fields.items()}
        evidence = Evidence(vectors, near, segment.codes, fields, columns_of(registry.SOURCES, "first_pass"))
        shortlist = _fit_shortlist(sample)
        shortlist.fill(evidence)
        return cls(stories, sample, shortlist, evidence, archive.carries(stories, evidence.candidates))


def _shortlist_folds(archive: Archive, neighbours: int, progress: Progress) -> tuple[list[_HeldOut], Shortlisted]:
    """As many folds as the networks need, and the candidates of every fold."""
    folds, kept, parts = list(archive.folds(MOST_SHORTLISTED)), list[_HeldOut](), []
    for done, fold in enumerate(folds):
        progress("Shortlisting codes", done, len(folds))
        held_out = _HeldOut.of(archive, fold, neighbours)
        candidates, named = held_out.evidence.candidates, held_out.evidence["name"] >= WHOLE_NAME
        parts.append((held_out.stories[candidates.owners].astype(np.uint32), candidates.keys, held_out.right, named))
        if sum(len(each.right) for each in kept) < ENOUGH_CANDIDATES:
            kept.append(held_out)
    stories, codes, right, named = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(codes.astype(np.uint64) << 32 | stories)
    return kept, Shortlisted(stories[order], codes[order], right[order], named[order])


def _fit_shortlist(sample: Sample) -> Source:
    (source,) = (source for source in registry.SOURCES if source.STAGE == "shortlist")
    return source.fit(sample)


def _fit_sources(sample: Sample, shortlist: Source, shortlisted: Shortlisted) -> Passes:
    """Fit every source but the shortlist, which came first because the others may learn from its candidates."""
    sample.all_shortlisted = shortlisted
    sources = [shortlist if source.STAGE == "shortlist" else source.fit(sample) for source in registry.SOURCES]
    return Passes(sources, sample.counts.astype(np.float32))


def _fit_networks(folds: list[_HeldOut], fitted: list[Passes]) -> tuple[Network, Network, Rows]:
    """Both networks, and the probabilities that they give the held-out stories."""
    parts = [(fold.evidence, passes) for fold, passes in zip(folds, fitted, strict=True)]
    has_stories = np.concatenate([passes.counts[evidence.candidates.keys] > 0 for evidence, passes in parts])
    right = np.concatenate([fold.right for fold in folds])
    first = Network.fit(np.concatenate([fold.evidence.rows for fold in folds])[has_stories], right[has_stories])

    scores, possible, wider = [], [], []
    entries_before = 0
    for evidence, passes in parts:
        scores.append(evidence.candidates._replace(values=first.probabilities(evidence.rows)))
        entries, rows = passes.second(evidence, scores[-1].values)
        possible.append(entries + entries_before)
        wider.append(rows)
        entries_before += len(evidence.rows)
    joined, entries, rows = Rows.joined(scores), np.concatenate(possible), np.concatenate(wider)
    second = Network.fit(rows, right[entries])
    joined.values[entries] = second.probabilities(rows, TEMPERING)
    return first, second, joined


def _normalised(scores: Rows) -> Rows:
    """Scale each story's probabilities to sum to nearly 1. Those of a story that is like nothing known stay low."""
    owners = scores.owners
    factors = (1 + NONE_OF_THEM) / (np.bincount(owners, scores.values)[owners] + NONE_OF_THEM)
    return scores._replace(values=(scores.values * factors).astype(np.float32))
