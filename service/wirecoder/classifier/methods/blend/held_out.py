"""The stories that the networks learn from: each fold's held-out stories, and some decoys.

Every archived story is about something that the archive covers, so from those alone a network would learn that the best
candidate is right however faint its evidence. A decoy is a held-out story with each term swapped for another that is
about as common. It has no right code, and shows how much evidence comes by chance to a story of its length.
"""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive, Fold
from wirecoder.classifier.index.fields import fields_at
from wirecoder.classifier.methods.blend import evidence as registry
from wirecoder.classifier.methods.blend.evidence.interface import Evidence, Source
from wirecoder.classifier.methods.blend.evidence.names import WHOLE_NAME
from wirecoder.classifier.methods.blend.evidence.sample import Sample
from wirecoder.classifier.methods.blend.passes import columns_of

STORIES_PER_DECOY = 20


class HeldOut(NamedTuple):
    """One fold's held-out stories and then its decoys, with the candidates of a shortlist fitted without them."""

    stories: Array
    """Without the decoys."""
    sample: Sample
    shortlist: Source
    evidence: Evidence
    right: Array
    """For each candidate, whether its story truly has the code."""
    known: Array
    """For each candidate, whether its story was coded for that scheme."""

    @classmethod
    def of(cls, archive: Archive, fold: Fold, neighbours: int, swaps: Array) -> "HeldOut":
        segment, stories = archive.segment, fold.held_out
        originals = stories[stories % STORIES_PER_DECOY == STORIES_PER_DECOY // 2]
        both = np.append(stories, originals)
        vectors = segment.vectors.take(both)
        decoy_terms = vectors.keys[vectors.starts[len(stories)] :]
        decoy_terms[:] = swaps[decoy_terms]

        near = segment.candidates(vectors, neighbours, fold.training)[1]
        fields = fields_at(archive.fields, both.tolist())
        evidence = Evidence(
            vectors, archive.mentions_of(both), near, segment.codes, fields, columns_of(registry.SOURCES, "first_pass")
        )
        sample = Sample(archive, fold.training[: len(segment.ids)] > 0)
        shortlist = fit_shortlist(sample)
        shortlist.fill(evidence)
        candidates = evidence.candidates
        right = archive.carries(both, candidates) & (candidates.owners < len(stories))
        return cls(stories, sample, shortlist, evidence, right, archive.is_known(both, candidates))

    @property
    def real_entries(self) -> int:
        """How many candidates come before those of the decoys."""
        return int(self.evidence.candidates.starts[len(self.stories)])

    def named(self) -> Array:
        """For each candidate of a real story, whether the story has the code's whole name."""
        return self.evidence["name"][: self.real_entries] >= WHOLE_NAME

    def without_decoys(self, candidates: Rows) -> Rows:
        starts = candidates.starts[: len(self.stories) + 1]
        return Rows(starts, candidates.keys[: starts[-1]], candidates.values[: starts[-1]])


def term_swaps(frequencies: Array) -> Array:
    """A permutation of the terms that keeps each near its rank. One in a single story stays, as it matches no other."""
    swaps, shared = np.arange(len(frequencies), dtype=np.uint32), np.count_nonzero(frequencies > 1)
    swaps[:shared] = np.argsort((np.arange(shared) + 10) * np.random.default_rng(0).uniform(0.7, 1.3, shared))
    return swaps


def fit_shortlist(sample: Sample) -> Source:
    (source,) = (source for source in registry.SOURCES if source.STAGE == "shortlist")
    return source.fit(sample)
