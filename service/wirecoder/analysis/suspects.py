"""Finds an archive's own mistakes: codes that are probably wrong, and codes that are probably missing."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from wirecoder.analysis.suspects_evidence import Evidence
from wirecoder.analysis.suspects_folds import out_of_fold
from wirecoder.analysis.suspects_odds import missing_codes, trust, wrong_codes
from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.coverage import find_gaps
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.index.matrix import TermMatrix
from wirecoder.domain.archive import current_stories
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import CodedStory, Neighbour
from wirecoder.domain.validation.records import as_coded_story
from wirecoder.support.errors import BadInput
from wirecoder.support.progress import Progress, silent

PRECEDENTS = 3

_LEAST_PROBABILITY = 0.02
"""Applied before the `trust` in the archive, so that a small one still has a list."""

_MOST_COPIES = 20
"""Only so many of a story's near duplicates are looked at for a precedent."""

Kind = Literal["wrong", "missing"]


class Suspect(Struct):
    """`confidence` is the probability that the coding is a mistake.

    `precedents` are similar stories that disagree with it, the nearest first: they lack a `wrong` code, and have a
    `missing` one.
    """

    story_id: str
    code: str
    kind: Kind
    confidence: float
    precedents: list[Neighbour]


def find_suspects(
    stories: Iterable[CodedStory | Mapping[str, Any]], limit: int | None = None, progress: Progress = silent
) -> list[Suspect]:
    """The likeliest first. The same stories give the same list, whatever their order, unless that shows a gap.

    Held, canceled and replaced stories are left out. It takes as long as 3 to 15 fits.
    """
    if limit is not None and limit < 1:
        raise BadInput(f"the limit must be 1 or more, not {limit}")
    archive = [_plain(story) for story in current_stories(map(as_coded_story, stories)) if not story.is_notice]
    gaps = _gaps(archive)
    archive.sort(key=lambda story: story.id)
    codes = sorted({code for story in archive for code in story.codes})
    if not codes:
        return []
    progress("Finding near duplicates", 0, None)
    matrix = TermMatrix(archive)
    groups = matrix.duplicate_groups()
    if not groups.any():
        return []
    confidences, neighbours = out_of_fold(archive, groups, codes, progress)

    progress("Weighing the evidence", 0, None)
    numbers = {code: number for number, code in enumerate(codes)}
    given = Rows.of([numbers[code] for code in story.codes] for story in archive)
    schemes = np.unique([scheme_of(code) for code in codes], return_inverse=True)[1]
    confidences = confidences.where(~_in_gaps(gaps, archive, codes, confidences))
    found = _likeliest(Evidence(matrix.vectors, groups, given, schemes, confidences))[:limit]
    precedents = _Precedents(archive, matrix.vectors.matrix(matrix.lexicon.width), groups, neighbours)
    return [
        Suspect(archive[story].id, codes[code], kind, round(confidence, 4), precedents.against(story, codes[code]))
        for confidence, story, code, kind in found
    ]


def _plain(story: CodedStory) -> CodedStory:
    """With each code once, in order. Its `replaces` has been followed already."""
    return replace(story, codes=sorted(set(story.codes)), replaces=None)


def _gaps(stories: Sequence[CodedStory]) -> dict[str, set[str]]:
    """By scheme, the ids of the stories that were never coded for it. To lack such a code is no mistake."""
    archive = Archive.of(take_in(stories), {})
    return {gap.scheme: set(compress(archive.segment.ids, members)) for gap, members in find_gaps(archive)}


def _in_gaps(gaps: dict[str, set[str]], stories: Sequence[CodedStory], codes: list[str], candidates: Rows) -> Array:
    schemes, found = np.array([scheme_of(code) for code in codes]), np.zeros(len(candidates.keys), np.bool_)
    for scheme, ids in gaps.items():
        is_member = np.array([story.id in ids for story in stories])
        found |= is_member[candidates.owners] & (schemes == scheme)[candidates.keys]
    return found


def _likeliest(evidence: Evidence) -> list[tuple[float, int, int, Kind]]:
    found: list[tuple[float, int, int, Kind]] = []
    factor = trust(evidence)
    kind: Kind
    for kind, find in (("wrong", wrong_codes), ("missing", missing_codes)):
        claims, probabilities = find(evidence)
        for at in np.flatnonzero((probabilities >= _LEAST_PROBABILITY) & (factor > 0)):
            found.append((factor * float(probabilities[at]), int(claims.stories[at]), int(claims.codes[at]), kind))
    return sorted(found, key=lambda each: (-each[0], each[1:]))


class _Precedents:
    """Looks among a story's near duplicates, which its fold hid from it, and the neighbours that its coder found."""

    def __init__(self, archive: Sequence[CodedStory], vectors: Any, groups: Array, neighbours: Rows) -> None:
        self._archive, self._vectors, self._groups, self._neighbours = archive, vectors, groups, neighbours
        self._members = Rows.from_matrix(Rows.of([group] for group in groups).matrix(len(groups)).T)

    def against(self, story: int, code: str) -> list[Neighbour]:
        near = self._neighbours.span(story)
        similarities = dict(zip(self._neighbours.keys[near].tolist(), self._neighbours.values[near], strict=True))
        copies = self._members.keys[self._members.span(self._groups[story])][:_MOST_COPIES]
        if len(copies) > 1:
            cosines = self._vectors[copies].multiply(self._vectors[[story]]).sum(axis=1)
            similarities |= zip(copies.tolist(), cosines, strict=True)
        has_code = code in self._archive[story].codes
        found = [
            Neighbour(self._archive[other].id, round(min(float(similarity), 1.0), 4))
            for other, similarity in similarities.items()
            if (code in self._archive[other].codes) != has_code
        ]
        return sorted(found, key=lambda each: (-each.similarity, each.id))[:PRECEDENTS]
