"""Evidence from each code's own linear model, with the code's statistics and its lead over rival candidates."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows, inner_step, kernel, prefetch_rows, row_of, starts_of
from wirecoder.classifier.methods.blend.evidence.interface import GUESS, Evidence, Stage
from wirecoder.classifier.methods.blend.evidence.names import WHOLE_NAME, name_precision
from wirecoder.classifier.methods.blend.evidence.sample import Sample
from wirecoder.classifier.methods.blend.evidence.shortlist import COLUMN as SHORTLIST
from wirecoder.classifier.methods.blend.evidence.svm import Examples, fit_linear
from wirecoder.classifier.simd import load, maximum, store
from wirecoder.classifier.text.terms import COUNT, POSITION


class Columns(NamedTuple):
    linear: int
    """The score of the code's linear model."""
    name_precision: int
    """If the story has the code's whole name, the share of such stories that have the code. Otherwise zero."""
    linear_lead: int
    """By how much `linear` leads or trails that of the best other candidate in the same scheme."""
    vote_lead: int
    cues_lead: int
    log_stories: int
    """The log of one more than the code's number of stories. This and the rest are the same for every story."""
    bias: int
    name_recall: int
    """The share of the code's stories that have its whole name."""
    scheme_codes: int
    """The root of how many codes of its scheme the average story has."""
    scheme_size: int
    """The log of how many codes its scheme has."""
    opening: int
    """The part of `linear` from terms that are first mentioned in the story's first words. The rest are parts too."""
    lead: int
    tail: int
    repeated: int
    """From terms that are mentioned more than once."""
    in_favour: int
    """From terms with a positive weight."""
    presence: int
    """The log of the summed positive weights, however little each term weighs in the story."""


COLUMN = Columns(*range(len(Columns._fields)))
"""Counted from this source's first."""

PER_CODE = Columns._fields[COLUMN.log_stories : COLUMN.opening]
OPENING_WORDS, LEAD_WORDS, TAIL_WORDS = 10, 40, 100
"""Counted from the start of the headline. The tail is all that follows the last."""

_OPENING, _LEAD, _MIDDLE, _TAIL, _REPEATED, _IN_FAVOUR, _PRESENCE = range(7)
"""A candidate's sums. Each term adds to just one of the first four, by where it is first mentioned."""

_SUMS = 8
"""A row of sums is one vector."""

_SHARES = np.zeros((4, 2, _SUMS), np.float32)
"""By a term's part of the story and whether it is repeated, how much of its value each sum takes."""
_SHARES[:, :, :_REPEATED], _SHARES[:, 1, _REPEATED], _SHARES[:, :, _IN_FAVOUR] = np.eye(4)[:, None], 1, 1

_IS_PRESENCE = np.eye(_SUMS, dtype=np.float32)[_PRESENCE].copy()
_FLOORS = np.where(np.arange(_SUMS) < _IN_FAVOUR, -np.inf, 0).astype(np.float32)

_LEAD_FLOORS = (-2, 0, 0)
"""For `linear_lead`, `vote_lead` and `cues_lead`: what the best other candidate counts as at least."""

_BIAS = PER_CODE.index("bias")


class Linear(Struct, frozen=True):
    """It also writes GUESS, as a fixed mix of its score with the shortlist's vote and name."""

    NAME: ClassVar[str] = "linear"
    STAGE: ClassVar[Stage] = "first_pass"
    COLUMNS: ClassVar[tuple[str, ...]] = Columns._fields
    FIELDS: ClassVar[tuple[str, ...]] = ()

    weights: Rows
    """For each term, its weight in the model of each code."""
    per_code: Array
    """A row for each code, with the PER_CODE columns."""
    name_precisions: Array
    schemes: Array

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        archive, counts, schemes = sample.archive, sample.counts, sample.schemes
        stories, codes, right, named = sample.shortlisted()

        def by_code(marked: Array) -> Array:
            return np.bincount(codes[marked], minlength=len(counts))

        wrong = ~right & (counts[codes] > 0)
        negatives = Rows(starts_of(by_code(wrong)), stories[wrong], np.ones(wrong.sum(), np.float32))
        examples = Examples(sample.code_stories, negatives)
        weights, biases = fit_linear(
            archive.segment.vectors, examples, sample.frequencies, sample.size, archive.name_terms()
        )
        named_and_right = by_code(named & right)
        statistics = {
            "log_stories": np.log1p(counts),
            "bias": biases,
            "name_recall": (named_and_right + 0.5) / (by_code(right) + 1),
            "scheme_codes": np.sqrt(np.bincount(schemes, counts)[schemes] / max(sample.size, 1)),
            "scheme_size": np.log(np.bincount(schemes)[schemes]),
        }
        per_code = np.stack([statistics[column] for column in PER_CODE], axis=1, dtype=np.float32)
        return cls(weights, per_code, name_precision(named_and_right, by_code(named)), schemes)

    def fill(self, evidence: Evidence) -> None:
        model = self.weights, self.per_code, self.name_precisions, self.schemes
        _fill(
            evidence.vectors, evidence.mentions, evidence.candidates, evidence.rows, evidence.columns["linear"], model
        )


@kernel
def _fill(
    vectors: Rows, mentions: Array, candidates: Rows, rows: Array, offset: int, model: tuple[Rows, Array, Array, Array]
) -> None:
    """`offset` is the index of this source's first column."""
    by_term, per_code, name_precisions, schemes = model
    # Every code has a row, as a branch to skip the others could not be predicted. Only candidates' rows mean anything.
    sums, best = np.zeros((len(schemes), _SUMS), np.float32), np.empty((len(schemes), len(_LEAD_FLOORS), 2), np.float32)
    columns = (offset + COLUMN.linear, SHORTLIST.vote, SHORTLIST.cues)
    for story in range(len(vectors.starts) - 1):
        prefetch_rows(by_term, row_of(vectors, story)[0])
        for code in row_of(candidates, story)[0]:
            for column in range(_SUMS):
                sums[code, column] = 0
        _add_up(vectors, story, mentions, by_term, sums)
        _write_columns(candidates, story, sums, per_code, name_precisions, rows, offset)
        _write_leads(candidates, story, schemes, rows, columns, offset + COLUMN.linear_lead, best)


@inner_step
def _add_up(vectors: Rows, story: int, mentions: Array, by_term: Rows, sums: Array) -> None:
    """Add each weight of each of the story's terms to all the sums of its code at once."""
    starts, codes, weights = by_term
    presence, floors = load(_IS_PRESENCE, 0, _SUMS), load(_FLOORS, 0, _SUMS)
    for entry in range(np.uint64(vectors.starts[story]), np.uint64(vectors.starts[story + 1])):
        term, position = vectors.keys[entry], mentions[entry, POSITION]
        part = (position >= OPENING_WORDS) + (position >= LEAD_WORDS) + (position >= TAIL_WORDS)
        shares = load(_SHARES, (2 * part + (mentions[entry, COUNT] > 1)) * _SUMS, _SUMS)
        values = shares * vectors.values[entry] + presence
        for pair in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
            row = codes[pair] * _SUMS
            store(sums, row, load(sums, row, _SUMS) + maximum(values * weights[pair], floors))


@inner_step
def _write_columns(
    candidates: Rows, story: int, sums: Array, per_code: Array, name_precisions: Array, rows: Array, offset: int
) -> None:
    for entry in range(np.uint64(candidates.starts[story]), np.uint64(candidates.starts[story + 1])):
        code, name, own = candidates.keys[entry], rows[entry, SHORTLIST.name], rows[entry, offset:]
        lead = sums[code, _OPENING] + sums[code, _LEAD]
        score = per_code[code, _BIAS] + lead + sums[code, _MIDDLE] + sums[code, _TAIL]
        rows[entry, GUESS] = 2 * score + 3 * rows[entry, SHORTLIST.vote] + 3 * name * name - 1.5
        own[COLUMN.linear], own[COLUMN.opening], own[COLUMN.lead] = score, sums[code, _OPENING], lead
        own[COLUMN.tail], own[COLUMN.repeated] = sums[code, _TAIL], sums[code, _REPEATED]
        own[COLUMN.in_favour] = sums[code, _IN_FAVOUR]
        own[COLUMN.presence] = np.log(np.float32(1) + sums[code, _PRESENCE])
        own[COLUMN.name_precision] = name_precisions[code] * (name >= WHOLE_NAME)
        for column in range(len(PER_CODE)):
            own[COLUMN.log_stories + column] = per_code[code, column]


@inner_step
def _write_leads(
    candidates: Rows, story: int, schemes: Array, rows: Array, columns: tuple[int, ...], first_lead: int, best: Array
) -> None:
    """From `first_lead` on, write each candidate's `columns` less those of the best other candidate in its scheme.

    `best` is scratch for the top two values of each column in each scheme.
    """
    entries = range(np.uint64(candidates.starts[story]), np.uint64(candidates.starts[story + 1]))
    for entry in entries:
        for lead, floor in enumerate(_LEAD_FLOORS):
            best[schemes[candidates.keys[entry]], lead, 0] = best[schemes[candidates.keys[entry]], lead, 1] = floor
    for entry in entries:
        scheme = np.uint64(schemes[candidates.keys[entry]])
        for lead, column in enumerate(columns):
            value, highest = rows[entry, np.uint64(column)], best[scheme, lead, 0]
            best[scheme, lead, 1] = max(best[scheme, lead, 1], min(highest, value))
            best[scheme, lead, 0] = max(highest, value)
    for entry in entries:
        scheme = np.uint64(schemes[candidates.keys[entry]])
        for lead, column in enumerate(columns):
            value = rows[entry, np.uint64(column)]
            rows[entry, np.uint64(first_lead + lead)] = (
                value - best[scheme, lead, np.uint64(value >= best[scheme, lead, 0])]
            )
