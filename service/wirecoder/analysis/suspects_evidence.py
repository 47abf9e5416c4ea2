"""The evidence for and against a code on an archived story. None of it rests on that coding itself."""

from typing import Any, NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of, starts_of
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

    def __init__(self, vectors: Rows, groups: Array, given: Rows, schemes: Array, confidences: Rows) -> None:
        self.given, self.confidences, self.code_count = given, confidences, len(schemes)
        self._vectors, self._groups, self._schemes = vectors, groups, schemes
        self._width = int(vectors.keys.max(initial=0)) + 1
        self._confidences = confidences.matrix(self.code_count)
        self._by_scheme = (
            self._confidences @ Rows.of([scheme] for scheme in schemes).matrix(schemes.max() + 1)
        ).tocsr()
        self._copies = (Rows.of([group] for group in groups).matrix(len(groups)).T @ given.matrix(len(schemes))).tocsr()
        self._carried = self._copies.sign()
        self._carriers = Rows.from_matrix(self._carried.T)
        self._together = (self._carried.T @ self._carried).tocsr()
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
        carriers = self._carriers.lengths[codes] - is_carried

        owners = others.owners
        of_other = self.confidence_in(stories[owners], others.keys)
        in_scheme = self._schemes[others.keys] == self._schemes[codes[owners]]
        explained = np.bincount(owners, of_other * in_scheme, count)
        unexplained = (_at(self._by_scheme, stories, self._schemes[codes]) - confidence - explained).clip(0)

        other_is_carried = _at(self._carried, groups[owners], others.keys)
        together = _at(self._together, others.keys, codes[owners]) - is_carried[owners] * other_is_carried
        with_other = together / (self._carriers.lengths[others.keys] - other_is_carried + 1)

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
            np.log1p(self._vectors.lengths[stories]),
        ]
        return np.column_stack(columns).astype(np.float32)

    def _centroid_cosines(self, groups: Array, codes: Array, is_carried: Array) -> Array:
        """Of each group with the sum of the other groups that carry the code."""
        order = np.argsort(codes, kind="stable")
        asked = Rows(starts_of(np.bincount(codes)), groups[order].astype(np.uint32), np.empty(0, np.float32))
        found, squares = centroid_products(self._vectors, self._carriers, asked, self._width)
        dots, squares = found[np.argsort(order)], squares[codes]
        lengths = np.sqrt((squares - is_carried * (2 * dots - 1)).clip(1))
        return np.asarray(((dots - is_carried) / lengths).clip(0, 1))


@kernel
def centroid_products(vectors: Rows, members: Rows, asked: Rows, width: int) -> tuple[Array, Array]:
    """A row of `members` has the stories that sum to a centroid, and that of `asked` those to multiply by it.

    Gives the product for each entry of `asked`, and the squared length of each centroid that was asked about.
    Every term is below `width`.
    """
    products, squares = np.zeros(len(asked.keys)), np.zeros(len(asked.starts) - 1)
    centroid = np.zeros(width, np.float32)
    for row in range(len(squares)):
        if asked.starts[row] == asked.starts[row + 1]:
            continue
        for story in row_of(members, row)[0]:
            terms, weights = row_of(vectors, story)
            for entry, term in enumerate(terms):
                centroid[term] += weights[entry]
        for at in range(asked.starts[row], asked.starts[row + 1]):
            terms, weights = row_of(vectors, asked.keys[at])
            for entry, term in enumerate(terms):
                products[at] += centroid[term] * weights[entry]
        for story in row_of(members, row)[0]:
            for term in row_of(vectors, story)[0]:
                squares[row] += centroid[term] ** 2
                centroid[term] = 0
    return products, squares


def _at(matrix: Any, rows: Array, columns: Array) -> Array:
    matrix.sort_indices()
    return np.asarray(matrix[rows.astype(np.int64), columns.astype(np.int64)]) if len(rows) else np.zeros(0)


def _greatest(owners: Array, values: Array, count: int) -> Array:
    greatest = np.zeros(count)
    np.maximum.at(greatest, owners, values)
    return greatest


def _logit(confidences: Array) -> Array:
    return logit(confidences.clip(LEAST_CONFIDENCE, 1 - LEAST_CONFIDENCE))
