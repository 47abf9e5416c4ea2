"""Fits the parts of `blend` and runs them in turn.

The networks must learn how far to trust each kind of evidence on a story that is new. So they are fitted on held-out
folds, with every other part fitted afresh without the fold.
"""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from wirecoder.compiled import Array, Rows
from wirecoder.index.archive import ENOUGH_HELD_OUT, Archive, Fold
from wirecoder.methods.blend import features as f
from wirecoder.methods.blend.evidence import WHOLE_NAME, Profiles, first_pass, second_pass
from wirecoder.methods.blend.network import Network
from wirecoder.methods.blend.sample import Sample, Shortlisted
from wirecoder.methods.blend.shortlist import Cues, Names, shortlist
from wirecoder.methods.interface import Batch, Trial
from wirecoder.progress import Progress

SHORTEST_LIST = 32
CANDIDATES_PER_CODE = 8
"""A shortlist has room for this many candidates for each code that the average story carries."""

MOST_SHORTLISTED = 200_000
"""How many stories of a huge archive are searched for the codes that they might be mistaken for."""


class Blend(Struct, frozen=True):
    NEIGHBOURS: ClassVar[int] = 20
    CALIBRATED: ClassVar[bool] = True
    STEMS: ClassVar[bool] = True

    length: int
    """The most candidates that a story has."""
    shares: Array
    cues: Cues
    names: Names
    profiles: Profiles
    first: Network
    second: Network

    @property
    def clues(self) -> Rows:
        return self.profiles.weights

    def score(self, batch: Batch) -> Rows:
        profiles, carried = self.profiles, batch.segment.codes
        candidates, evidence = shortlist(
            batch.vectors,
            batch.neighbours,
            carried,
            self.shares,
            self.cues,
            self.names,
            len(profiles.counts),
            self.length,
        )
        first_pass(batch.vectors, candidates, evidence, profiles)
        chances = self.first.chances(evidence)
        possible, evidence = second_pass(candidates, evidence, chances, profiles)
        chances.put(possible, self.second.chances(evidence))
        return Rows(candidates.starts, candidates.keys, chances)

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, Trial]:
        names, folds = Names.of(archive), list(archive.folds(MOST_SHORTLISTED))
        length = max(
            SHORTEST_LIST, CANDIDATES_PER_CODE * len(archive.segment.codes.keys) // max(len(archive.shares), 1)
        )
        tried = len(list(archive.folds(ENOUGH_HELD_OUT)))
        listed = []
        for done, fold in enumerate(folds):
            progress("Shortlisting codes", done, len(folds))
            listed.append(_Listed.of(archive, fold, names, neighbours, length))
        shortlisted = _all_shortlisted(listed)
        del listed[tried:]

        profiles = []
        for done, part in enumerate(listed):
            progress("Learning each code", done, tried + 1)
            profiles.append(part.sample.profiles(shortlisted))
            first_pass(archive.segment.vectors.take(part.stories), part.candidates, part.evidence, profiles[-1])
        progress("Learning each code", tried, tried + 1)
        whole = Sample(archive, archive.shares > 0)
        cues, final = whole.cues(), whole.profiles(shortlisted)

        progress("Weighing the evidence", 0, None)
        first, second, scores = _fit_networks(listed, profiles)
        trial = Trial(np.concatenate([part.stories for part in listed]), scores)
        return cls(length, archive.shares, cues, names, final, first, second), trial


class _Listed(NamedTuple):
    """The shortlists of one fold's stories, as the `sample` of all other stories gives them."""

    stories: Array
    sample: Sample
    candidates: Rows
    evidence: Array
    right: Array
    in_use: Array
    """Whether any story at all has the candidate. A code known only by its label can never have been right."""

    @classmethod
    def of(cls, archive: Archive, fold: Fold, names: Names, neighbours: int, length: int) -> "_Listed":
        segment, code_count = archive.segment, len(archive.codes)
        sample, vectors = Sample(archive, fold.rest[: len(segment.ids)] > 0), segment.vectors.take(fold.held_out)
        near = segment.nearest(vectors, neighbours, fold.rest)
        candidates, evidence = shortlist(
            vectors, near, segment.codes, archive.shares, sample.cues(), names, code_count, length
        )
        in_use = np.bincount(segment.codes.keys, minlength=code_count)[candidates.keys] > 0
        return cls(fold.held_out, sample, candidates, evidence, archive.carries(fold.held_out, candidates), in_use)


def _all_shortlisted(listed: list[_Listed]) -> Shortlisted:
    stories = np.concatenate([part.stories[part.candidates.owners][part.in_use] for part in listed])
    codes = np.concatenate([part.candidates.keys[part.in_use] for part in listed])
    right = np.concatenate([part.right[part.in_use] for part in listed])
    named = np.concatenate([part.evidence[part.in_use, f.NAME] >= WHOLE_NAME for part in listed])
    order = np.argsort(codes, kind="stable")
    return Shortlisted(stories[order].astype(np.uint32), codes[order], right[order], named[order])


def _fit_networks(listed: list[_Listed], profiles: list[Profiles]) -> tuple[Network, Network, Rows]:
    """Both networks, and the held-out stories' chances by them."""
    evidence = np.concatenate([part.evidence[part.in_use] for part in listed])
    first = Network.fit(evidence, np.concatenate([part.right[part.in_use] for part in listed]))

    chances, possible, wider = [], [], []
    for part, profile in zip(listed, profiles, strict=True):
        chances.append(first.chances(part.evidence))
        entries, rows = second_pass(part.candidates, part.evidence, chances[-1], profile)
        possible.append(entries)
        wider.append(rows)
    right = np.concatenate([part.right[entries] for part, entries in zip(listed, possible, strict=True)])
    in_use = np.concatenate([part.in_use[entries] for part, entries in zip(listed, possible, strict=True)])
    second = Network.fit(np.concatenate(wider)[in_use], right[in_use])

    for part_chances, entries, rows in zip(chances, possible, wider, strict=True):
        part_chances[entries] = second.chances(rows)
    scores = [part.candidates._replace(values=values) for part, values in zip(listed, chances, strict=True)]
    return first, second, Rows.joined(scores)
