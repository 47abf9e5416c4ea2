"""Codes stories by how near their meaning is to that of each code's name. It needs no coded story."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.meaning.interface import Encoder
from wirecoder.classifier.meaning.matrices import Sparse, blocks, highest, shares, unit
from wirecoder.classifier.meaning.relevance import GENERAL_SUBJECTS, LEAST_DEVIATION, relevance
from wirecoder.classifier.meaning.wire import CANDIDATES, CERTAINTY, Wire
from wirecoder.domain.codes import scheme_of, words_of
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.support.progress import Progress

TEMPERATURE = 0.6
"""A code is e times as likely as another if its cosine is higher by this many standard deviations."""

BRANCH_SIZE = 0.6
"""A branch's share is divided by this power of its number of codes, or the largest would win by chance."""

DISTINCT_CODES, OVERLAP = 60, 0.45
"""In a large scheme, several codes are right at once and divide a story's share. So the odds of a share are multiplied
by the scheme's size over the first, to the power of the second."""

POPULARITY, KEPT_SHARE = 0.5, 0.8
"""Among many codes, few are in the news. So a story's shares are weighed by the whole wire's, to the power of the
first. That makes them too sure, so they are then multiplied by the second."""

FINE_SPREAD = 0.25
"""Neighbours share a section more often than they share one of many codes, so they count for less here."""

FEW_BRANCHES = 40
"""A scheme with at most this many top-level codes is taken to be like sections: a story is mostly in one."""

OWN_NAME = 0.7
"""How much a section's own name counts against the codes below it, which may leave out much of what it covers."""

_BETWEEN_SUBJECTS = re.compile(r", | and | & ")


def lineage(code: str, vocabulary: Vocabulary) -> list[str]:
    """The code's assignable ancestors in its scheme by way of first parents, from the top down, and then the code."""
    line, concept = [code], vocabulary.concept(code)
    while concept and concept.parents and (concept := vocabulary.concept(concept.parents[0])):
        if concept.assignable and scheme_of(concept.code) == scheme_of(code):
            line.insert(0, concept.code)
    return line


def name_of(code: str, vocabulary: Vocabulary) -> str:
    """Its label, or else its own spelling."""
    return vocabulary.label(code) or words_of(code).strip()


def description(code: str, vocabulary: Vocabulary) -> str:
    """The names down to a code. They tell the model as much as IPTC's definitions do, and any vocabulary has them."""
    return _about(", ".join(name_of(each, vocabulary) for each in lineage(code, vocabulary)))


def _about(subject: str) -> str:
    return f"News about {subject}"


class Scheme:
    """The `codes` of one scheme. `described` has the vectors of their descriptions, and `vectors` those centred."""

    def __init__(self, codes: Sequence[str], vocabulary: Vocabulary, encoder: Encoder, progress: Progress) -> None:
        self.codes = codes
        self.described = encoder.vectors([description(code, vocabulary) for code in codes], progress)
        self.vectors = _centred(self.described)
        self._general = encoder.vectors(list(map(_about, GENERAL_SUBJECTS)))

        numbers = {code: number for number, code in enumerate(codes)}
        lines = [[numbers[each] for each in lineage(code, vocabulary) if each in numbers] for code in codes]
        self._tops, self._branch = np.unique([line[0] for line in lines], return_inverse=True)
        below, above = zip(*((line[-1], each) for line in lines for each in line), strict=True)
        self._ancestors = sparse.csr_array((np.ones(len(below), np.float32), (below, above)), (len(codes),) * 2)

        self._has_sections = 1 < len(self._tops) <= FEW_BRANCHES
        if self._has_sections:
            # "Science and technology" is nearer to each of its stories as two subjects than as one.
            subjects = [_BETWEEN_SUBJECTS.split(name_of(codes[top], vocabulary)) for top in self._tops]
            self._subjects = _centred(encoder.vectors([_about(it) for each in subjects for it in each]))
            self._section_of_subject = np.repeat(np.eye(len(subjects)), list(map(len, subjects)), axis=0)

    def probabilities(self, wire: Wire) -> Sparse:
        """Of each story's likeliest codes. A code is right if one below it is."""
        scale = _scale(wire, self.vectors)
        sizes = np.bincount(self._branch).astype(np.float32)[self._branch] ** BRANCH_SIZE
        parts, branches = [], []
        for block in blocks(len(wire.vectors), len(self.codes)):
            rows = shares(_odds(wire.vectors[block], self.vectors, scale) / sizes)
            parts.append(highest(rows, CANDIDATES))
            if self._has_sections:
                branches.append(rows @ self._ancestors[:, self._tops])
        first = sparse.vstack(parts, format="csr")
        if self._has_sections:
            total = (wire.spread(first) @ self._ancestors).tocoo()
            branch = total.row, self._branch[total.col]
            within = total.data / total.tocsr()[:, self._tops].toarray()[branch]
            total.data = self._with_overlap(within) * self._sections(wire, np.concatenate(branches))[branch]
        else:
            total = (wire.spread(_by_popularity(first), FINE_SPREAD) @ self._ancestors).tocoo()
            total.data = self._with_overlap(total.data).clip(max=CERTAINTY)
        total.data *= relevance(wire, self.described, self._general)[total.row]
        return total.tocsr()

    def _sections(self, wire: Wire, by_branch: Array) -> Array:
        odds = _odds(wire.vectors, self._subjects, _scale(wire, self._subjects)) @ self._section_of_subject
        by_name = shares(odds / np.sqrt(self._section_of_subject.sum(0)))
        return wire.sections(wire.averaged(shares(by_branch ** (1 - OWN_NAME) * by_name**OWN_NAME)))

    def _with_overlap(self, share: Array) -> Array:
        odds = max(1.0, len(self.codes) / DISTINCT_CODES) ** OVERLAP
        return np.asarray(odds * share / (1 + (odds - 1) * share), np.float32)


def _centred(vectors: Array) -> Array:
    """A lone vector less its own mean would be nothing."""
    return unit(vectors - vectors.mean(0)) if len(vectors) > 1 else vectors


def _scale(wire: Wire, names: Array) -> np.float32:
    """What makes log-odds of cosines."""
    sample = wire.vectors[:: len(wire.vectors) // 1000 + 1] @ names.T
    return np.float32(1 / (TEMPERATURE * max(float(sample.std()), LEAST_DEVIATION)))


def _odds(stories: Array, names: Array, scale: np.float32) -> Array:
    cosines = stories @ names.T
    return np.asarray(np.exp(scale * (cosines - cosines.max(1, keepdims=True))))


def _by_popularity(first: Sparse) -> Sparse:
    weighed = first @ sparse.diags_array((first.sum(0) + 0.05) ** POPULARITY)
    return (sparse.diags_array(KEPT_SHARE * first.sum(1) / weighed.sum(1)) @ weighed).tocsr()
