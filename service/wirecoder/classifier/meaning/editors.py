"""Brings the stories that editors have coded to bear on the teacher's probabilities."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from zlib import crc32

import numpy as np
from scipy import sparse

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.meaning.matrices import Sparse, shares
from wirecoder.classifier.meaning.names import FEW_BRANCHES
from wirecoder.classifier.meaning.reading import LEAST_STORIES
from wirecoder.classifier.meaning.stacking import Evidence, by_meaning, combined
from wirecoder.classifier.meaning.wire import Wire
from wirecoder.domain.messages import CodedStory, Story

Lexical = Callable[[Sequence[CodedStory], Sequence[Story]], list[dict[str, float]]]
"""Fits the usual model on the first stories, and gives its confidences for the second."""

FOLDS, ENOUGH_HELD_OUT = 5, 700

EVEN_STORIES = 4
"""With this many coded stories, what is learnt from them counts as much as the names alone."""

LEAST_GAIN = 0.015
"""By how much F1 the teacher must beat the usual model on held-out stories. A smaller gain may be chance."""


class Editors:
    """The first `count` of `stories` are from `archive`, and the rest are uncoded."""

    def __init__(
        self,
        archive: Sequence[CodedStory],
        stories: Sequence[CodedStory],
        count: int,
        languages: Array,
        wire: Wire,
        lexical: Lexical,
    ) -> None:
        self._archive, self._stories, self._count, self._wire, self._lexical = archive, stories, count, wire, lexical
        enough = min(LEAST_STORIES, count / 4)
        self.is_foreign = np.isin(languages, [it for it in set(languages) if (languages[:count] == it).sum() < enough])
        """A mask of the stories in a language that editors have hardly coded."""
        self._held_out: list[tuple[Sparse, Sparse, Sparse]] = []
        """For each scheme: the truth, the teacher's probabilities and the usual model's."""

    def revised(self, by_name: Sparse, codes: Sequence[str], is_known: Array) -> Sparse:
        """The probabilities of one scheme's `codes`. `is_known` is a mask of the stories that editors coded for it."""
        scores, is_held_out = self._lexical_scores
        truth, tested = _table([dict.fromkeys(it.codes, 1.0) for it in self._stories], codes), is_held_out & is_known
        evidence = Evidence(by_name, by_meaning(self._wire.vectors, is_known, truth), _table(scores, codes))
        trust = is_known.sum() ** 2 / (is_known.sum() ** 2 + EVEN_STORIES**2)
        familiar = trust * combined(evidence, is_known, tested, truth) + (1 - trust) * by_name
        self._held_out.append((truth[tested], familiar[tested], evidence.by_terms[tested]))
        if not len(own := np.flatnonzero(self.is_foreign & ~is_known)):
            return familiar

        # In another language terms tell nothing, and the rest of that wire has to help.
        foreign = combined(evidence._replace(by_terms=sparse.csr_array(truth.shape)), is_known, is_known, truth)
        theirs = Wire(self._wire.terms[own], self._wire.vectors[own])
        foreign = theirs.spread(foreign[own])
        if len(codes) <= FEW_BRANCHES and (truth[is_known].sum(1) == 1).mean() > 0.9:
            foreign = sparse.csr_array(theirs.sections(shares(foreign.toarray())))
        rows = np.arange(len(is_known))
        rows[own] = len(is_known) + np.arange(len(own))
        return sparse.vstack([familiar, foreign], format="csr")[rows]

    def are_outdone(self) -> bool:
        """Whether the teacher has more to give than the editors' stories do, in their own languages."""
        truths, taught, usual = zip(*self._held_out, strict=True)
        return _best_f1(taught, truths) >= _best_f1(usual, truths) + LEAST_GAIN

    @cached_property
    def _lexical_scores(self) -> tuple[list[dict[str, float]], Array]:
        """The usual model's confidences, and a mask of the coded stories that were held out to get theirs."""
        stories, uncoded = self._stories, self._stories[self._count :]
        scores = [dict[str, float]()] * self._count + (self._lexical(self._archive, uncoded) if uncoded else [])
        folds = np.array([crc32(story.id.encode(errors="replace")) % FOLDS for story in stories[: self._count]])
        is_held_out = np.zeros(len(stories), np.bool_)
        for fold in np.unique(folds):
            if is_held_out.sum() >= ENOUGH_HELD_OUT:
                break
            own = [int(story) for story in np.flatnonzero(folds == fold)]
            ids = {stories[story].id for story in own}
            found = self._lexical([it for it in self._archive if it.id not in ids], [stories[story] for story in own])
            for story, confidences in zip(own, found, strict=True):
                scores[story], is_held_out[story] = confidences, True
        return scores, is_held_out


def _table(rows: Sequence[Mapping[str, float]], codes: Sequence[str]) -> Sparse:
    numbers = {code: number for number, code in enumerate(codes)}
    cells = [(it, at, numbers[code]) for at, row in enumerate(rows) for code, it in row.items() if code in numbers]
    values, stories, columns = np.array(cells, np.float64).reshape(-1, 3).T
    places = stories.astype(int), columns.astype(int)
    return sparse.csr_array((values.astype(np.float32), places), (len(rows), len(codes)))


def _best_f1(tables: Sequence[Sparse], truths: Sequence[Sparse]) -> float:
    """At the one threshold that suits all the tables best."""
    actual = sum(truth.nnz for truth in truths)

    def f1(threshold: float) -> float:
        given = [table >= threshold for table in tables]
        right = sum(each.multiply(truth).sum() for each, truth in zip(given, truths, strict=True))
        return float(2 * right / max(actual + sum(each.nnz for each in given), 1))

    return max(f1(step / 20) for step in range(1, 16))
