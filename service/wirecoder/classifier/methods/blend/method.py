"""Fits the sources of evidence and the networks that weigh it, and scores stories with them.

The networks must learn how far to trust each source on a story that is new. So they are fitted on held-out folds, with
every source fitted afresh without the fold.
"""

from typing import Any, ClassVar, Self

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.files import Decode
from wirecoder.classifier.methods.blend import evidence as registry
from wirecoder.classifier.methods.blend import stored
from wirecoder.classifier.methods.blend.confidence import DRIFT
from wirecoder.classifier.methods.blend.evidence.interface import Evidence, Source
from wirecoder.classifier.methods.blend.evidence.linear import Linear
from wirecoder.classifier.methods.blend.evidence.sample import Sample, Shortlisted
from wirecoder.classifier.methods.blend.held_out import HeldOut, fit_shortlist, term_swaps
from wirecoder.classifier.methods.blend.passes import Passes
from wirecoder.classifier.methods.blend.suspects import trusted_votes
from wirecoder.classifier.methods.blend.trends import Trends
from wirecoder.classifier.methods.blend.weighing import fit_weighing
from wirecoder.classifier.methods.interface import Batch, HeldOutScores
from wirecoder.support.progress import Progress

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
        parts, passes, mentions = self.parts, self.passes, batch.scanned.mentions
        voters = batch.neighbours.estimated if parts.votes_by_estimates else batch.neighbours.nearest
        evidence = Evidence(batch.vectors, mentions, voters, batch.segment.codes, batch.fields, passes.first_columns)
        passes.shortlist(evidence)
        passes.first(evidence)
        probabilities = parts.first.probabilities(evidence.rows)
        possible, rows = passes.second(evidence, probabilities, parts.by_name)
        probabilities.put(possible, parts.second.probabilities(rows, parts.tempering))
        if parts.last is not None:
            entries, rows = passes.last(evidence, probabilities)
            probabilities.put(entries, parts.last.probabilities(rows, DRIFT))
        if parts.trends is not None:
            parts.trends.apply(evidence.candidates.keys, probabilities)
        scores = Rows(evidence.candidates.starts, evidence.candidates.keys, probabilities)
        if parts.one_of_scheme is None:
            return scores
        return scores._replace(values=parts.one_of_scheme.apply(scores, parts.counts))

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        folds, shortlisted = _shortlist_folds(archive, neighbours, progress)
        fitted = []
        for done, fold in enumerate(folds):
            progress("Learning each code", done, len(folds) + 1)
            fitted.append(_fit_sources(fold.sample, fold.shortlist, shortlisted))
            fitted[-1].first(fold.evidence)
        progress("Weighing the evidence", 0, None)
        parts, held_out = fit_weighing(archive, folds, fitted)

        progress("Learning each code", len(folds), len(folds) + 1)
        archive = archive._replace(vote_weights=trusted_votes(archive, held_out))
        whole = Sample(archive, archive.vote_weights > 0)
        final = _fit_sources(whole, fit_shortlist(whole), shortlisted)
        trends = Trends.fit(archive, held_out)
        return cls(structs.replace(parts, sources=list(final.sources), counts=final.counts, trends=trends)), held_out

    def to_stored(self) -> object:
        return stored.to_stored(self.parts)

    @classmethod
    def from_stored(cls, description: Any, decode: Decode) -> Self:
        return cls(stored.from_stored(description, decode))


def _shortlist_folds(archive: Archive, neighbours: int, progress: Progress) -> tuple[list[HeldOut], Shortlisted]:
    """As many folds as the networks need, and the candidates of every fold."""
    folds, kept, parts = list(archive.folds(MOST_SHORTLISTED)), list[HeldOut](), []
    swaps = term_swaps(archive.segment.lexicon.frequencies)
    for done, fold in enumerate(folds):
        progress("Shortlisting codes", done, len(folds))
        held_out = HeldOut.of(archive, fold, neighbours, swaps)
        candidates = held_out.without_decoys(held_out.evidence.candidates)
        stories = held_out.stories[candidates.owners].astype(np.uint32)
        parts.append((stories, candidates.keys, held_out.right[: held_out.real_entries], held_out.named()))
        if sum(len(each.right) for each in kept) < ENOUGH_CANDIDATES:
            kept.append(held_out)
    stories, codes, right, named = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(codes.astype(np.uint64) << 32 | stories)
    return kept, Shortlisted(stories[order], codes[order], right[order], named[order])


def _fit_sources(sample: Sample, shortlist: Source, shortlisted: Shortlisted) -> Passes:
    """Fit every source but the shortlist, which came first because the others may learn from its candidates."""
    sample.all_shortlisted = shortlisted
    sources = [shortlist if source.STAGE == "shortlist" else source.fit(sample) for source in registry.SOURCES]
    return Passes(sources, sample.counts.astype(np.float32))
