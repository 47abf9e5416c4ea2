"""Evidence from a story's other likely codes: how often each occurs with the candidate, and which are its rivals."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows, float32, inner_step, kernel, prefetch_rows, row_of, value_at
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
    likely, together = np.empty(len(codes), np.uint32), np.empty(len(codes), np.float32)
    for story in range(len(starts) - 1):
        entries, count = range(np.uint64(starts[story]), np.uint64(starts[story + 1])), 0
        prefetch_rows(model[1], codes[starts[story] : starts[story + 1]])
        for entry in entries:
            likely[count] = entry
            count += probabilities[entry] >= LIKELY
        others = likely[:count]
        for entry in entries:
            _count_together(codes[entry], others, codes, model, together)
            _fill_row(entry, others, together, candidates, model, rows, offset)


@inner_step
def _count_together(code: int, others: Array, codes: Array, model: _Model, together: Array) -> None:
    """How many stories have `code` with each of the `others`. Alone in a loop, the searches' cache misses overlap."""
    _, pairs, counts, _ = model
    for place, entry in enumerate(others):
        # The table is symmetric, and the rarer code has the shorter row.
        rarer, commoner = (code, codes[entry]) if counts[code] < counts[codes[entry]] else (codes[entry], code)
        paired_codes, paired_counts = row_of(pairs, rarer)
        together[place] = value_at(paired_codes, paired_counts, commoner) if rarer != commoner else 0


@inner_step
def _fill_row(
    entry: int, others: Array, together: Array, candidates: Rows, model: _Model, rows: Array, offset: int
) -> None:
    (_, codes, probabilities), (schemes, _, counts, stories) = candidates, model
    code, row, one, two = codes[entry], rows[entry, offset:], float32(1), float32(2)
    own_share, per_story, total = counts[code] / float32(stories + 1), one / (counts[code] + two), float32(SMOOTHING)
    for place, other_entry in enumerate(others):
        if other_entry == entry:
            continue
        other, probability, both = codes[other_entry], probabilities[other_entry], together[place]
        implied, implies = probability * both / (counts[other] + two), both * per_story
        row[COLUMN.implied] = max(row[COLUMN.implied], implied)
        row[COLUMN.implied_mean] += implied
        row[COLUMN.implies] = max(row[COLUMN.implies], probability * implies)
        row[COLUMN.implies_missing] = max(row[COLUMN.implies_missing], (one - probability) * implies)
        row[COLUMN.lift] += probability * np.log((both + one) / (own_share * counts[other] + one))
        rival = probability * float32(schemes[other] == schemes[code])
        row[COLUMN.rivals] += rival
        row[COLUMN.best_rival] = max(row[COLUMN.best_rival], rival)
        row[COLUMN.other_schemes] += probability - rival
        total += probability
    row[COLUMN.implied_mean] /= total
    row[COLUMN.lift] /= total
