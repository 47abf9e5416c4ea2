"""Finds the subjects on the wire that the archive has no code for.

A story on a new subject often has a sure code all the same, such as its place. So the whole wire is clustered, by the
words that it uses more than the archive did, and each group is judged scheme by scheme.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from wirecoder.classifier.coder import Coder
from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.duplicates import NEAR_DUPLICATE
from wirecoder.classifier.index.intake import batches
from wirecoder.classifier.methods import method_named
from wirecoder.classifier.methods.common_words import common_terms
from wirecoder.classifier.text.lexicon import Lexicon, weigh
from wirecoder.classifier.text.terms import read
from wirecoder.discover.clusters import Cluster, described
from wirecoder.discover.linking import pair_distances
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import Assignment, Story

MOST_SUBJECTS = 20
FEWEST_STORIES = 3
"""Near copies count as one."""

USUAL_SHARE = 0.25
"""A scheme is expected of a story if the archive has this many of its codes for each of the most used scheme."""

SURE = 0.9
"""A story with a code of this confidence is catered for in that scheme, as is a group with this mean."""

OPENING_CHARACTERS = 2000
"""A story says what it is about by then. Reading no further bounds the time that long ones take."""

LEAST_COSINE = 0.08
"""Two groups are joined if their stories are this alike on average."""

STEADY_WEIGHT = 0.3
"""That of a term which is no commoner than in the archive. Each factor of e by which it is adds 1."""

LEAST_DOUBT, LEAST_LIKENESS = 0.2, 0.1
"""They keep a sure code from ruling a group out, and a group with no precedent from outranking all others."""

LEAST_NOVELTY = 25
"""Chosen, like the rest, by withholding subjects from the training parts of real archives."""

UBIQUITOUS_SHARE, UBIQUITOUS_STORIES = 0.1, 60
"""A term in more stories than both is of the wire's style or its date, as the name of the month is."""


class Subject(Struct):
    """`scheme` is the one in which its stories most lack a sure code."""

    cluster: Cluster
    scheme: str | None


def new_subjects(coded: Sequence[tuple[Story, Assignment]], coder: Coder) -> list[Subject]:
    """The most novel first. The stories must be distinct and fit to show. Time and memory are quadratic in them."""
    coded = sorted((pair for pair in coded if _is_readable(pair[1])), key=lambda pair: pair[0].id)
    if len(coded) < FEWEST_STORIES:
        return []
    stories, assignments = [_opening(story) for story, _ in coded], [assignment for _, assignment in coded]
    wire, schemes = _Wire(stories, coder), usual_schemes(coder)
    confidences = np.array([_confidences(assignment, schemes) for assignment in assignments])
    likeness = np.array([each.neighbours[0].similarity if each.neighbours else 0 for each in assignments])

    found = []
    for members in wire.groups():
        sureness = confidences[members].mean(axis=0)
        doubt = 1 + LEAST_DOUBT - sureness.min()
        novelty = wire.surprise(members) * doubt / max(likeness[members].mean(), LEAST_LIKENESS)
        if sureness.min() < SURE and novelty >= LEAST_NOVELTY:
            found.append((novelty, members, schemes[sureness.argmin()]))
    found = sorted(found, key=lambda each: -each[0])[:MOST_SUBJECTS]
    clusters = described(stories, [members for _, members, _ in found])
    return [Subject(cluster, scheme) for cluster, (_, _, scheme) in zip(clusters, found, strict=True)]


def doubtful(coded: Sequence[tuple[Story, Assignment]], coder: Coder) -> list[Story]:
    """The openings of the stories that lack a sure code in a scheme that is expected of them."""
    schemes = usual_schemes(coder)
    return [
        _opening(story) for story, given in coded if _is_readable(given) and min(_confidences(given, schemes)) < SURE
    ]


def usual_schemes(coder: Coder) -> Sequence[str | None]:
    """The most used first. With no coded stories, only None, which stands for any."""
    counts = Counter[str]()
    for code, count in zip(coder.codes, np.bincount(coder.fitted.codes.keys).tolist(), strict=False):
        counts[scheme_of(code)] += count
    most = max(counts.values(), default=0)
    return [scheme for scheme, count in counts.most_common() if count >= USUAL_SHARE * most] or [None]


def _opening(story: Story) -> Story:
    return Story(id=story.id, headline=story.headline, body=story.body[:OPENING_CHARACTERS])


def _confidences(assignment: Assignment, schemes: Sequence[str | None]) -> list[float]:
    """That of the surest code in each."""
    given = [(scheme_of(code.code), code.confidence) for code in assignment.codes]
    return [max((sure for own, sure in given if scheme in (own, None)), default=0) for scheme in schemes]


def _is_readable(assignment: Assignment) -> bool:
    """Every word of a foreign story is new to the archive, whatever its subject."""
    return assignment.reason not in ("no_text", "unfamiliar_language")


class _Wire:
    """Stories' vectors, in which a term weighs more the commoner it has become since the archive."""

    def __init__(self, stories: Sequence[Story], coder: Coder) -> None:
        stems, archive = method_named(coder.recipe.method).STEMS, coder.fitted
        terms = Rows.joined([read(batch, stems).terms.copy() for batch in batches(stories)])
        lexicon = Lexicon.of(terms.keys)
        every = Rows(np.array([0, len(lexicon.hashes)]), lexicon.hashes, np.ones(len(lexicon.hashes), np.float32))
        archived = np.append(archive.lexicon.frequencies[archive.lexicon.numbered(every).keys], 0)
        rates = (archived + 1) / (len(archive.ids) + 1)
        self._seen, self._expected = lexicon.frequencies, rates * len(stories)
        rise = np.log((self._seen + 1) / (self._expected + 1)).clip(0)
        weights = ((1 - np.log(rates)) * (STEADY_WEIGHT + rise)).astype(np.float32)
        terms = lexicon.numbered(terms)
        is_empty = common_terms(lexicon) | (self._seen > max(UBIQUITOUS_SHARE * len(stories), UBIQUITOUS_STORIES))
        vectors = weigh(terms.where(~is_empty[terms.keys]), weights)
        shared = vectors.where(self._seen[vectors.keys] > 1)
        self._vectors: Any = shared.matrix(lexicon.width)
        self._distances = pair_distances(shared)
        self._is_copy = np.tril(squareform(self._distances <= 1 - NEAR_DUPLICATE))
        """Whether a row's story is a near copy of an earlier column's."""

    def groups(self) -> list[Array]:
        """By average linkage."""
        labels = fcluster(linkage(self._distances, "average"), 1 - LEAST_COSINE, "distance")
        found = (np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) >= FEWEST_STORIES))
        return [members for members in found if len(self._originals(members)) >= FEWEST_STORIES]

    def surprise(self, members: Array) -> float:
        """The log of how much likelier its stories' heaviest term is at the wire's rate than at the archive's."""
        vectors = self._vectors[self._originals(members)]
        heaviest = np.bincount(vectors.indices, vectors.data).argmax()
        rise = np.log((self._seen[heaviest] + 0.5) / (self._expected[heaviest] + 0.5))
        return float(np.count_nonzero(vectors.indices == heaviest) * max(rise, 0))

    def _originals(self, members: Array) -> Array:
        return members[np.flatnonzero(~self._is_copy[np.ix_(members, members)].any(axis=1))]
