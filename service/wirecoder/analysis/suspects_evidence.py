"""The evidence for and against a code on an archived story. None of it rests on that coding itself."""

from typing import Any, NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.methods.calibration import logit

LEAST_CONFIDENCE = 1e-4
"""Stands for the confidence of a code that was not even a candidate."""


_RECOGNISED = 0.02
"""A coding with this confidence was recognised from its text. Some codes seldom are, however right."""


class Claims(NamedTuple):
    """Each asks whether a story should have a code, given the row of `others` that it has."""

    stories: Array
    codes: Array
    others: Rows

    def take(self, chosen: Array) -> "Claims":
        return Claims(self.stories[chosen], self.codes[chosen], self.others.take(chosen))

    @classmethod
    def about(cls, stories: Array, codes: Array, given: Rows) -> "Claims":
        """With the rest of each story's `given` codes as the others."""
        own = given.take(stories)
        return cls(stories, codes, own.where(own.keys != codes[own.owners]))


class Evidence:
    """Near duplicates count as one story, so a mistake that was copied with its story does not vouch for itself.

    `groups` has the first of each story's near duplicates, `schemes` numbers each code's scheme, and `confidences`
    come from coders that knew neither the story nor its near duplicates.
    """

    def __init__(self, vectors: Any, groups: Array, given: Rows, schemes: Array, confidences: Rows) -> None:
        self.given, self.confidences, self.code_count = given, confidences, len(schemes)
        self._vectors, self._groups, self._schemes = vectors, groups, schemes
        self._confidences = confidences.matrix(self.code_count)
        self._by_scheme = (
            self._confidences @ Rows.of([scheme] for scheme in schemes).matrix(schemes.max() + 1)
        ).tocsr()
        self._copies = (Rows.of([group] for group in groups).matrix(len(groups)).T @ given.matrix(len(schemes))).tocsr()
        self._carried = self._copies.sign()
        self._carriers = self._carried.T.tocsr()
        self._together = (self._carriers @ self._carried).tocsr()
        self._given = given.matrix(self.code_count)
        self._group_sizes = np.bincount(groups, minlength=len(groups))
        self._counts = np.bincount(given.keys, minlength=len(schemes))
        is_recognised = self.confidence_in(given.owners, given.keys) > _RECOGNISED
        self._recognised = np.bincount(given.keys, is_recognised, len(schemes))

    def confidence_in(self, stories: Array, codes: Array) -> Array:
        return _at(self._confidences, stories, codes)

    def of(self, claims: Claims) -> Array:
        """A row for each claim. The first column is the log-odds that the coders give it."""
        stories, codes, others = claims
        groups, count = self._groups[stories], len(stories)
        confidence = self.confidence_in(stories, codes)
        is_carried = _at(self._carried, groups, codes)
        carriers = np.diff(self._carriers.indptr)[codes] - is_carried

        owners = others.owners
        of_other = self.confidence_in(stories[owners], others.keys)
        in_scheme = self._schemes[others.keys] == self._schemes[codes[owners]]
        explained = np.bincount(owners, of_other * in_scheme, count)
        unexplained = (_at(self._by_scheme, stories, self._schemes[codes]) - confidence - explained).clip(0)

        other_is_carried = _at(self._carried, groups[owners], others.keys)
        together = _at(self._together, others.keys, codes[owners]) - is_carried[owners] * other_is_carried
        with_other = together / (np.diff(self._carriers.indptr)[others.keys] - other_is_carried + 1)

        is_given = _at(self._given, stories, codes)
        recognised = self._recognised[codes] - is_given * (confidence > _RECOGNISED)
        has_copies = self._group_sizes[groups] > 1
        copies_agree = _at(self._copies, groups, codes) > is_given
        cosine = self._centroid_cosines(groups, codes, is_carried)
        columns = [
            _logit(confidence),
            confidence > 0,
            np.log(carriers + 0.5),
            carriers == 0,
            np.log(cosine + 0.005),
            cosine,
            np.log1p(others.lengths),
            np.log1p(np.bincount(owners, in_scheme, count)),
            _logit(_greatest(owners, of_other * in_scheme, count)),
            _greatest(owners, (1 - of_other) * in_scheme, count),
            np.log(unexplained + 0.02),
            np.log(_greatest(owners, with_other, count) + 0.002),
            has_copies & ~copies_agree,
            _logit((recognised + 0.5) / (self._counts[codes] - is_given + 1)),
            np.log1p(np.diff(self._vectors.indptr)[stories]),
        ]
        return np.column_stack(columns).astype(np.float32)

    def _centroid_cosines(self, groups: Array, codes: Array, is_carried: Array) -> Array:
        """Of each group with the sum of the other groups that carry the code."""
        dots, squares = np.zeros(len(codes)), np.zeros(len(codes))
        centroid, order = np.zeros(self._vectors.shape[1], np.float32), np.argsort(codes, kind="stable")
        present, starts = np.unique(codes[order], return_index=True)
        for code, claims in zip(present, np.split(order, starts[1:]), strict=False):
            carriers = self._vectors[self._carriers.indices[slice(*self._carriers.indptr[code : code + 2])]]
            np.add.at(centroid, carriers.indices, carriers.data)
            dots[claims], squares[claims] = self._vectors[groups[claims]] @ centroid, (carriers @ centroid).sum()
            centroid[carriers.indices] = 0
        lengths = np.sqrt((squares - is_carried * (2 * dots - 1)).clip(1))
        return np.asarray(((dots - is_carried) / lengths).clip(0, 1))


def _at(matrix: Any, rows: Array, columns: Array) -> Array:
    matrix.sort_indices()
    return np.asarray(matrix[rows.astype(np.int64), columns.astype(np.int64)]) if len(rows) else np.zeros(0)


def _greatest(owners: Array, values: Array, count: int) -> Array:
    greatest = np.zeros(count)
    np.maximum.at(greatest, owners, values)
    return greatest


def _logit(confidences: Array) -> Array:
    return logit(confidences.clip(LEAST_CONFIDENCE, 1 - LEAST_CONFIDENCE))
