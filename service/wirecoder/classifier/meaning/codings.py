"""Provisional codings: what the teacher hands to the fit."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.meaning.matrices import Sparse
from wirecoder.domain.messages import CodedStory


class Coding(NamedTuple):
    """One story in one scheme: how likely each candidate is to be right, and the codes that it is to be learnt with."""

    probabilities: dict[str, float]
    codes: list[str]


class Codings(NamedTuple):
    stories: list[CodedStory]
    """The uncoded stories that are to be fitted on."""
    words: list[CodedStory]
    """Texts that stand in for stories."""
    by_scheme: dict[str, dict[str, Coding]]
    """By scheme and id. A coded story is here only for a scheme that editors did not code it for."""
    has_few_stories: bool = False
    """Whether there are too few stories, coded or not, to show what the wire's language looks like."""
    is_words_alone: bool = False
    """Whether the coded stories are too few to be fitted on, and are to be taught to a model of the words instead."""

    def only(self, stories: list[CodedStory]) -> "Codings":
        ids = [story.id for story in stories]
        kept = {scheme: {id: by_id[id] for id in ids if id in by_id} for scheme, by_id in self.by_scheme.items()}
        return Codings(stories, [], kept if stories else {})


def codings_of(probabilities: Sparse, codes: Sequence[str]) -> list[Coding]:
    """A story is given the codes that reach the threshold with the best expected F1."""
    ranked = np.sort(probabilities.data)[::-1]
    expected = ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum())
    threshold = float(ranked[expected.argmax()]) if len(ranked) else 1.0
    names, values = [codes[code] for code in probabilities.indices], probabilities.data.tolist()
    rows = (
        dict(zip(names[start:end], values[start:end], strict=True)) for start, end in pairwise(probabilities.indptr)
    )
    return [Coding(row, [code for code, value in row.items() if value >= threshold]) for row in rows]
