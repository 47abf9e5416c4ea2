"""Fits the parts of `blend` and runs them in turn.

The networks must learn how far to trust each kind of evidence on a story that is new. So they are fitted on held-out
folds, with every other part fitted afresh without the fold.
"""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct, field

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive, Fold
from wirecoder.classifier.methods.blend import features as f
from wirecoder.classifier.methods.blend.evidence import WHOLE_NAME, Profiles, first_pass, second_pass
from wirecoder.classifier.methods.blend.network import Network
from wirecoder.classifier.methods.blend.sample import Sample, Shortlisted
from wirecoder.classifier.methods.blend.shortlist import Cues, Names, shortlist
from wirecoder.classifier.methods.interface import Batch, HeldOutScores
from wirecoder.support.progress import Progress

SHORTEST_LIST = 32
CANDIDATES_PER_CODE = 8
"""A shortlist has room for this many candidates for each code that the average story carries."""

TEMPERING = (0.9, -0.08)
"""A held-out story is as old as the archive, but a real one is newer and less like it. On the latest stories of five
archives, log-odds came true when they were multiplied by about the first of these and moved by the second."""

NONE_OF_THEM = 0.1
"""Where stories have one code each, the weight that is kept for its being none of the candidates."""

ENOUGH_CANDIDATES = 350_000
"""Once the networks have this many to learn from, a further fold is not worth its linear models."""

MOST_SHORTLISTED = 200_000
"""How many stories of a huge archive are searched for the codes that they might be mistaken for."""


class Blend(Struct, frozen=True):
    NEIGHBOURS: ClassVar[int] = 20
    CALIBRATED: ClassVar[bool] = True
    STEMS: ClassVar[bool] = True

    length: int
    """The most candidates that a story has."""
    exclusive: bool
    """Whether every archived story has exactly one code."""
    vote_weights: Array = field(name="shares")
    cues: Cues
    names: Names
    profiles: Profiles
    first: Network
    second: Network

    @property
    def term_code_weights(self) -> Rows:
        return self.profiles.weights

    def score(self, batch: Batch) -> Rows:
        profiles, story_codes = self.profiles, batch.segment.codes
        candidates, evidence = shortlist(
            batch.vectors,
            batch.neighbours,
            story_codes,
            self.vote_weights,
            self.cues,
            self.names,
            len(profiles.counts),
            self.length,
        )
        first_pass(batch.vectors, candidates, evidence, profiles)
        probabilities = self.first.probabilities(evidence)
        possible, evidence = second_pass(candidates, evidence, probabilities, profiles)
        probabilities.put(possible, self.second.probabilities(evidence, TEMPERING))
        scores = Rows(candidates.starts, candidates.keys, probabilities)
        return _one_of(scores) if self.exclusive else scores

    @classmethod
    def fit(cls, archive: Archive, neighbours: int, progress: Progress) -> tuple[Self, HeldOutScores]:
        names, folds = Names.of(archive), list(archive.folds(MOST_SHORTLISTED))
        length = max(
            SHORTEST_LIST, CANDIDATES_PER_CODE * len(archive.segment.codes.keys) // max(len(archive.vote_weights), 1)
        )
        listed = []
        for done, fold in enumerate(folds):
            progress("Shortlisting codes", done, len(folds))
            listed.append(_Listed.of(archive, fold, names, neighbours, length))
        shortlisted = _all_shortlisted(listed)
        del listed[np.searchsorted(np.cumsum([len(part.right) for part in listed]), ENOUGH_CANDIDATES) + 1 :]

        profiles = []
        for done, part in enumerate(listed):
            progress("Learning each code", done, len(listed) + 1)
            profiles.append(part.sample.profiles(shortlisted))
            first_pass(archive.segment.vectors.take(part.stories), part.candidates, part.evidence, profiles[-1])
        progress("Learning each code", len(listed), len(listed) + 1)
        whole = Sample(archive, archive.vote_weights > 0)
        cues, final = whole.cues(), whole.profiles(shortlisted)

        progress("Weighing the evidence", 0, None)
        first, second, scores = _fit_networks(listed, profiles)
        exclusive = bool((archive.segment.codes.lengths == 1).all())
        held_out_scores = HeldOutScores(
            np.concatenate([part.stories for part in listed]), _one_of(scores) if exclusive else scores
        )
        return cls(length, exclusive, archive.vote_weights, cues, names, final, first, second), held_out_scores


class _Listed(NamedTuple):
    """The shortlists of one fold's stories, as the `sample` of all other stories gives them."""

    stories: Array
    sample: Sample
    candidates: Rows
    evidence: Array
    right: Array

    @classmethod
    def of(cls, archive: Archive, fold: Fold, names: Names, neighbours: int, length: int) -> "_Listed":
        segment = archive.segment
        sample, vectors = Sample(archive, fold.training[: len(segment.ids)] > 0), segment.vectors.take(fold.held_out)
        near = segment.nearest(vectors, neighbours, fold.training)
        candidates, evidence = shortlist(
            vectors, near, segment.codes, archive.vote_weights, sample.cues(), names, len(archive.codes), length
        )
        return cls(fold.held_out, sample, candidates, evidence, archive.carries(fold.held_out, candidates))


def _one_of(scores: Rows) -> Rows:
    """Scale each story's chances to a sum of nearly 1, unless it is like nothing in the archive."""
    owners = scores.owners
    factors = (1 + NONE_OF_THEM) / (np.bincount(owners, scores.values)[owners] + NONE_OF_THEM)
    return scores._replace(values=(scores.values * factors).astype(np.float32))


def _all_shortlisted(listed: list[_Listed]) -> Shortlisted:
    stories = np.concatenate([part.stories[part.candidates.owners] for part in listed]).astype(np.uint32)
    codes = np.concatenate([part.candidates.keys for part in listed])
    right = np.concatenate([part.right for part in listed])
    named = np.concatenate([part.evidence[:, f.NAME] >= WHOLE_NAME for part in listed])
    order = np.argsort(codes.astype(np.uint64) << 32 | stories)
    return Shortlisted(stories[order], codes[order], right[order], named[order])


def _fit_networks(listed: list[_Listed], profiles: list[Profiles]) -> tuple[Network, Network, Rows]:
    """Both networks, and the held-out stories' chances by them."""
    parts = list(zip(listed, profiles, strict=True))
    in_use = np.concatenate([known.counts[part.candidates.keys] > 0 for part, known in parts])
    right = np.concatenate([part.right for part in listed])
    first = Network.fit(np.concatenate([part.evidence for part in listed])[in_use], right[in_use])

    scores, possible, wider = [], [], []
    entries_before = 0
    for part, known in parts:
        scores.append(part.candidates._replace(values=first.probabilities(part.evidence)))
        entries, rows = second_pass(part.candidates, part.evidence, scores[-1].values, known)
        possible.append(entries + entries_before)
        wider.append(rows)
        entries_before += len(part.right)
    joined, entries, rows = Rows.joined(scores), np.concatenate(possible), np.concatenate(wider)
    second = Network.fit(rows, right[entries])
    joined.values[entries] = second.probabilities(rows, TEMPERING)
    return first, second, joined
