"""Groups uncoded stories, and says what each group is about."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.matrix import TermMatrix
from wirecoder.classifier.methods.common_words import common_terms
from wirecoder.classifier.text.lexicon import weigh
from wirecoder.discover import ClusterMethod, grouping
from wirecoder.domain.archive import current_stories
from wirecoder.domain.messages import Story
from wirecoder.support.errors import BadInput
from wirecoder.support.progress import Progress, silent

TERMS = 8
TYPICAL = 3

STORIES_FOR_TERMS = 5
"""Distinctive words are taken from this many of a cluster's most typical stories."""

IDF_DISCOUNT = 0.5
"""Taken off every inverse document frequency, which halves the weight of a word that is in every story."""

_METHODS = {"seeded": grouping.seeded, "kmeans": grouping.kmeans, "linking": grouping.linking}


class Cluster(Struct):
    """`stories` are ids, the most typical first. `terms` are its distinctive words, as spelt in the stories."""

    stories: list[str]
    terms: list[str]
    typical: list[str]


def cluster(
    stories: Sequence[Story],
    clusters: int | None = None,
    method: ClusterMethod = "seeded",
    progress: Progress = silent,
    *,
    fewest_stories: int = 1,
) -> list[Cluster]:
    """The largest cluster comes first. The same stories give the same clusters, whatever their order.

    Each story is in exactly one, except that held, canceled and replaced stories are in none. Given a number of
    `clusters`, it makes that many, or one for each story if there are fewer. Those with under `fewest_stories` are
    then left out.
    """
    if method not in _METHODS:
        raise BadInput(f"unknown method {method!r}: choose from {', '.join(get_args(ClusterMethod))}")
    if clusters is not None and clusters < 1:
        raise BadInput(f"the number of clusters must be 1 or more, not {clusters}")
    stories = sorted(current_stories(stories), key=lambda story: story.id)
    if not stories:
        return []
    progress("Weighing terms", 0, None)
    matrix = TermMatrix(stories)
    common = common_terms(matrix.lexicon)
    labels = _labels(_shared_terms(matrix, common), clusters, method, progress)
    progress("Describing clusters", 0, None)
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    groups = [members for members in groups if len(members) >= fewest_stories]
    describer = _ClusterDescriber(matrix, common, [story.id for story in stories])
    return [describer.describe(members) for members in sorted(groups, key=lambda members: (-len(members), members[0]))]


def described(stories: Sequence[Story], groups: Sequence[Array]) -> list[Cluster]:
    """Groups that were found by other means. Each has the positions of its stories."""
    matrix = TermMatrix(stories)
    describer = _ClusterDescriber(matrix, common_terms(matrix.lexicon), [story.id for story in stories])
    return list(map(describer.describe, groups))


def _shared_terms(matrix: TermMatrix, common: Array) -> Rows:
    """The vectors to cluster. Common words are dropped or discounted, as there are no codes to learn that from.

    A term that only one story has is left out too. It adds to no cosine, and would tie that story to its first cluster.
    """
    vectors, lexicon = matrix.vectors, matrix.lexicon
    vectors = weigh(vectors.where(~common[vectors.keys]), 1 - IDF_DISCOUNT / lexicon.idf(vectors.height))
    return vectors.where(vectors.keys < np.count_nonzero(lexicon.frequencies > 1))


def _labels(shared: Rows, clusters: int | None, method: ClusterMethod, progress: Progress) -> Array:
    """Each story's cluster. One that shares no term with any other gets its own, unless that would make too many."""
    connected, isolated = np.flatnonzero(shared.lengths), np.flatnonzero(shared.lengths == 0)
    labels = np.zeros(shared.height, np.int64)
    made = 0
    if len(connected):
        vectors = Rows(np.unique(shared.starts), shared.keys, shared.values)
        if clusters is None or clusters < len(connected):
            labels[connected] = _METHODS[method](vectors, clusters, progress)
        else:
            labels[connected] = np.arange(len(connected))
        made = labels.max() + 1
    labels[isolated] = (made + np.arange(len(isolated))).clip(max=(clusters or shared.height) - 1)
    return labels


class _ClusterDescriber:
    """Finds a cluster's typical stories, and the words whose mean weight in it most exceeds that in the rest."""

    def __init__(self, matrix: TermMatrix, common: Array, ids: list[str]) -> None:
        self._matrix, self._common, self._ids = matrix, common, ids
        self._whole = np.bincount(matrix.vectors.keys, matrix.vectors.values, matrix.lexicon.width)
        self._sum = np.zeros(matrix.lexicon.width, np.float32)

    def describe(self, members: Array) -> Cluster:
        vectors = self._matrix.vectors.take(members)
        np.add.at(self._sum, vectors.keys, vectors.values)
        closeness = np.bincount(vectors.owners, self._sum[vectors.keys] * vectors.values, len(members))
        members = members[np.argsort(-closeness, kind="stable")]
        words = self._distinctive_words(members)
        self._sum[vectors.keys] = 0
        ids = [self._ids[member] for member in members.tolist()]
        return Cluster(ids, words, ids[:TYPICAL])

    def _distinctive_words(self, members: Array) -> list[str]:
        typical = members[:STORIES_FOR_TERMS]
        terms = np.unique(self._matrix.vectors.take(typical).keys)
        inside, others = self._sum[terms], max(len(self._ids) - len(members), 1)
        excess = (inside / len(members) - (self._whole[terms] - inside) / others) * ~self._common[terms]
        spellings = [self._matrix.spellings(story) for story in typical]
        words: list[str] = []
        for term in terms[np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]].tolist():
            # Headlines are often in capitals. Lower case sorts last, so this picks the least capitalised spelling.
            word = max(story[term] for story in spellings if term in story)
            if _is_word(word) and not any(_repeats(word, earlier) for earlier in words):
                words.append(word)
            if len(words) == TERMS:
                break
        return words


def _is_word(spelling: str) -> bool:
    """Numbers, punctuation and lone letters may hold a cluster together, but they do not say what it is about."""
    return len(spelling) > 1 and sum(map(str.isalpha, spelling)) > len(spelling) / 2


def _repeats(word: str, earlier: str) -> bool:
    """Whether the two have a word in common, as "Bahia" and "Bahia Cocoa" do."""
    return not set(word.casefold().split()).isdisjoint(earlier.casefold().split())
