"""Evidence from a story's other likely codes: how often each occurs with the candidate, and which are its rivals."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows, inner_step, kernel, row_of, value_at
from wirecoder.classifier.methods.blend.evidence.interface import Evidence, Stage
from wirecoder.classifier.methods.blend.evidence.sample import Sample

LIKELY = 0.12
"""A candidate is evidence about the others only if the first pass gave it this probability."""

SMOOTHING = 0.3
"""The weight of a zero in each mean, so that one faint code does not set it."""


class Columns(NamedTuple):
    """Each is taken over the story's other likely codes, weighted by their probabilities."""

    implied: int
    """The highest share of another's stories that have this code."""
    implied_mean: int
    implies: int
    """The highest share of this code's stories that have another."""
    implies_missing: int
    """The same, but weighted by the probability that the other is wrong."""
    lift: int
    """The mean log of how many times more often than by chance the two occur together."""
    rivals: int
    """The summed probability of the others in the same scheme."""
    best_rival: int
    other_schemes: int
    """The summed probability of the others in different schemes."""


COLUMN = Columns(*range(len(Columns._fields)))
"""Counted from this source's first."""

_Model = tuple[Array, Rows, Array, int]


class Cooccurrence(Struct, frozen=True):
    NAME: ClassVar[str] = "cooccurrence"
    STAGE: ClassVar[Stage] = "second_pass"
    COLUMNS: ClassVar[tuple[str, ...]] = Columns._fields
    FIELDS: ClassVar[tuple[str, ...]] = ()

    schemes: Array
    pairs: Rows
    """For each code, how many of its stories have each other code. Rows are sorted by code."""
    counts: Array
    """How many stories have each code."""
    stories: int

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        pairs = Rows.from_matrix((sample.story_codes.T @ sample.story_codes).tocsr().sorted_indices())
        return cls(sample.schemes, pairs, sample.counts.astype(np.float32), sample.size)

    def fill(self, evidence: Evidence) -> None:
        model = self.schemes, self.pairs, self.counts, self.stories
        _fill(evidence.candidates, evidence.rows, evidence.columns["implied"], model)


@kernel
def _fill(candidates: Rows, rows: Array, offset: int, model: _Model) -> None:
    """`offset` is the index of this source's first column. Its columns must start at zero."""
    starts, codes, probabilities = candidates
    likely = np.empty(len(codes), np.uint32)
    for story in range(len(starts) - 1):
        count = 0
        for entry in range(starts[story], starts[story + 1]):
            likely[count] = entry
            count += probabilities[entry] >= LIKELY
        for entry in range(starts[story], starts[story + 1]):
            _fill_row(entry, likely[:count], codes, probabilities, model, rows[entry, offset:])


@inner_step
def _fill_row(entry: int, likely: Array, codes: Array, probabilities: Array, model: _Model, row: Array) -> None:
    schemes, pairs, counts, stories = model
    code, total = codes[entry], SMOOTHING
    paired_codes, paired_counts = row_of(pairs, code)
    for other_entry in likely:
        if other_entry == entry:
            continue
        other, probability = codes[other_entry], probabilities[other_entry]
        both = value_at(paired_codes, paired_counts, other)
        implied, implies = both / (counts[other] + 2), both / (counts[code] + 2)
        row[COLUMN.implied] = max(row[COLUMN.implied], probability * implied)
        row[COLUMN.implied_mean] += probability * implied
        row[COLUMN.implies] = max(row[COLUMN.implies], probability * implies)
        row[COLUMN.implies_missing] = max(row[COLUMN.implies_missing], (1 - probability) * implies)
        by_chance = counts[code] * counts[other] / (stories + 1)
        row[COLUMN.lift] += probability * np.log(np.float32((both + 1) / (by_chance + 1)))
        if schemes[other] == schemes[code]:
            row[COLUMN.rivals] += probability
            row[COLUMN.best_rival] = max(row[COLUMN.best_rival], probability)
        else:
            row[COLUMN.other_schemes] += probability
        total += probability
    row[COLUMN.implied_mean] /= total
    row[COLUMN.lift] /= total
