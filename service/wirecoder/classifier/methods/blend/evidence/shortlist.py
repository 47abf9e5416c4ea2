"""Chooses a story's candidate codes, with the evidence of its neighbours, its cue terms and the names in its text.

The three share one kernel, as any of them can bring in a candidate and all three decide which are kept.
"""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import (
    Array,
    Rows,
    filled,
    float32,
    inner_step,
    kernel,
    prefetch_rows,
    room_for,
    row_of,
)
from wirecoder.classifier.methods.blend.evidence.cues import Cues
from wirecoder.classifier.methods.blend.evidence.interface import GUESS, Evidence, Stage
from wirecoder.classifier.methods.blend.evidence.names import LEAST_NAME, Names
from wirecoder.classifier.methods.blend.evidence.sample import Sample

LEAST_LENGTH = 32
CANDIDATES_PER_CODE = 8
"""A shortlist has room for this many candidates for each code of the average story, and for at least LEAST_LENGTH."""

LEAST_SHARE = 0.12
PRIORITY_CAP = 2.0
"""A code is a candidate only if its priority is above LEAST_SHARE of the best code's, which counts up to the cap."""


class Columns(NamedTuple):
    """Those before `nearest` are sums, given as square roots. Those from `top_similarity` on describe the story."""

    vote: int
    """The code's share of the neighbours' votes, which are weighted by similarity squared."""
    close_vote: int
    """The same by the sixth power, so that the very nearest decide."""
    sure_cues: int
    """The sum, over the story's cues for the code, of the term's weight times the code's probability given it."""
    cues: int
    """The same with the Dice overlap in place of the probability."""
    name_weight: int
    """How much the words of the code's name weigh in the story."""
    nearest: int
    """The similarity of the nearest neighbour that has the code."""
    surest_cue: int
    """The highest probability of the code given any one of the story's cues."""
    best_cue: int
    """The highest Dice overlap of any one of them."""
    name: int
    """The share of the code's best matching name that the story has."""
    top_similarity: int
    density: int
    """How close the neighbours are as a whole: the root of their summed votes."""
    length: int
    """The fourth root of the story's number of terms."""


COLUMN = Columns(*range(GUESS + 1, GUESS + 1 + len(Columns._fields)))
"""Indexes in the whole row. The shortlist always runs first, so kernels can have them as constants."""


class Shortlist(Struct, frozen=True):
    NAME: ClassVar[str] = "shortlist"
    STAGE: ClassVar[Stage] = "shortlist"
    COLUMNS: ClassVar[tuple[str, ...]] = Columns._fields
    FIELDS: ClassVar[tuple[str, ...]] = ()

    length: int
    """The most candidates that a story may have."""
    code_count: int
    vote_weights: Array
    """By archived story."""
    cues: Cues
    names: Names

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        archive, segment = sample.archive, sample.archive.segment
        length = max(LEAST_LENGTH, CANDIDATES_PER_CODE * len(segment.codes.keys) // max(len(segment.ids), 1))
        cues = Cues.fit(segment.vectors, sample.code_stories, sample.frequencies, sample.size)
        return cls(length, len(archive.codes), archive.vote_weights, cues, Names.of(archive))

    def fill(self, evidence: Evidence) -> None:
        evidence.candidates, evidence.rows = _shortlist(
            evidence.vectors,
            evidence.neighbours,
            evidence.story_codes,
            self.vote_weights,
            self.cues,
            self.names,
            self.code_count,
            self.length,
            len(evidence.columns),
        )


@kernel
def _shortlist(
    vectors: Rows,
    neighbours: Rows,
    story_codes: Rows,
    vote_weights: Array,
    cues: Cues,
    names: Names,
    code_count: int,
    length: int,
    width: int,
) -> tuple[Rows, Array]:
    """Each story's candidates, and a row of `width` for each. Other sources' columns and the values are left unset."""
    height = len(vectors.starts) - 1
    candidates = room_for(height, height * length + 1)
    rows = np.empty((height * length, width), np.float32)
    # Each code that the story touches gets a row of `tallies`, from 1 up. `row_of_code` is 0 for the others, and
    # `touched` gives each row's code.
    row_of_code, touched = np.zeros(code_count, np.uint32), np.empty(code_count + 2, np.uint32)
    tallies = np.zeros((code_count + 1, COLUMN.top_similarity), np.float32)
    priorities = np.empty(code_count + 1, np.float32)
    matches = np.zeros((len(names.codes), 2), np.float32), np.empty(len(names.codes) + 1, np.uint32)
    for story in range(height):
        terms, weights = row_of(vectors, story)
        near, similarities = row_of(neighbours, story)
        prefetch_rows(story_codes, near)
        prefetch_rows(cues.overlaps, terms)
        count, density = _tally_votes(near, similarities, story_codes, vote_weights, tallies, row_of_code, touched)
        count = _tally_names(terms, weights, names, matches, tallies, row_of_code, touched, count)
        count = _tally_cues(terms, weights, cues, tallies, row_of_code, touched, count)

        start = candidates.starts[story]
        chosen = candidates.keys[start:]
        kept = _choose(tallies, priorities[: count + 1], length, chosen)
        for place in range(kept):
            entry, row = start + place, chosen[place]
            for column in range(COLUMN.vote, COLUMN.top_similarity):
                rows[entry, column] = np.sqrt(tallies[row, column]) if column < COLUMN.nearest else tallies[row, column]
            rows[entry, COLUMN.top_similarity] = similarities[0] if len(near) else 0
            rows[entry, COLUMN.density], rows[entry, COLUMN.length] = density, np.sqrt(np.sqrt(np.float32(len(terms))))
            chosen[place] = touched[row]
        candidates.starts[story + 1] = start + kept
        for row in range(1, count + 1):
            row_of_code[touched[row]] = 0
        tallies[: count + 1].fill(0)
    return filled(candidates), rows[: candidates.starts[-1]]


@inner_step
def _tally_votes(
    near: Array,
    similarities: Array,
    story_codes: Rows,
    vote_weights: Array,
    tallies: Array,
    row_of_code: Array,
    touched: Array,
) -> tuple[int, float]:
    """Tally the neighbours' votes. Return how many codes are touched, and the story's `density`."""
    total, close_total, count = 1e-30, 1e-30, 0
    for place, neighbour in enumerate(near):
        total += vote_weights[neighbour] * similarities[place] ** 2
        close_total += vote_weights[neighbour] * similarities[place] ** 6
    starts, codes, _ = story_codes
    for place, neighbour in enumerate(near):
        similarity, share = similarities[place], vote_weights[neighbour]
        vote, close_vote = share * similarity**2 / total, share * similarity**6 / close_total
        for entry in range(np.uint64(starts[neighbour]), np.uint64(starts[neighbour + 1])):
            row, count = _row_for(codes[entry], row_of_code, touched, count)
            tallies[row, COLUMN.vote] += vote
            tallies[row, COLUMN.close_vote] += close_vote
            tallies[row, COLUMN.nearest] = max(tallies[row, COLUMN.nearest], similarity)
    return count, np.sqrt(total)


@inner_step
def _tally_names(
    terms: Array,
    weights: Array,
    names: Names,
    scratch: tuple[Array, Array],
    tallies: Array,
    row_of_code: Array,
    touched: Array,
    count: int,
) -> int:
    """Tally each code's best name, and return the new count of codes. `scratch[0]` is zero before and after."""
    ((starts, numbers, shares), codes), (matches, matched) = names, scratch
    found = np.uint64(0)
    for entry, term in enumerate(terms):
        for part in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
            name, before = numbers[part], matches[numbers[part], 0]
            matches[name, 0] = before + shares[part]
            matches[name, 1] += shares[part] * weights[entry]
            matched[found] = name
            found += np.uint64(before == 0)
    for name in matched[:found]:
        if matches[name, 0] >= LEAST_NAME:
            row, count = _row_for(codes[name], row_of_code, touched, count)
            tallies[row, COLUMN.name] = max(tallies[row, COLUMN.name], matches[name, 0])
            tallies[row, COLUMN.name_weight] = max(tallies[row, COLUMN.name_weight], matches[name, 1])
        matches[name, 0] = matches[name, 1] = 0
    return count


@inner_step
def _tally_cues(
    terms: Array, weights: Array, cues: Cues, tallies: Array, row_of_code: Array, touched: Array, count: int
) -> int:
    (starts, codes, overlaps), probabilities = cues
    for entry, term in enumerate(terms):
        weight = weights[entry]
        for cue in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
            row, count = _row_for(codes[cue], row_of_code, touched, count)
            tallies[row, COLUMN.surest_cue] = max(tallies[row, COLUMN.surest_cue], probabilities[cue])
            tallies[row, COLUMN.sure_cues] += weight * probabilities[cue]
            tallies[row, COLUMN.best_cue] = max(tallies[row, COLUMN.best_cue], overlaps[cue])
            tallies[row, COLUMN.cues] += weight * overlaps[cue]
    return count


@inner_step
def _row_for(code: int, row_of_code: Array, touched: Array, count: int) -> tuple[int, int]:
    """A code's row of tallies, and the new count of rows. It has no branch, as none could be predicted."""
    is_new = row_of_code[code] == 0
    touched[count + 1] = code
    row_of_code[code] += is_new * (count + 1)
    return row_of_code[code], count + is_new


@inner_step
def _choose(tallies: Array, priorities: Array, length: int, rows: Array) -> int:
    """Fill `rows` with up to `length` rows of tallies of the highest priority, and return how many there are."""
    best = float32(0)
    for row in range(len(priorities)):
        cues = tallies[row, COLUMN.cues] + 0.5 * (tallies[row, COLUMN.surest_cue] + tallies[row, COLUMN.best_cue])
        priorities[row] = np.sqrt(tallies[row, COLUMN.vote]) + cues + 0.5 * tallies[row, COLUMN.name] ** 2
        best = max(best, priorities[row])
    # Raising a cutoff in steps of a tenth is cheaper than sorting. Rows within the last step fill any room left.
    cutoff = float32(LEAST_SHARE * min(best, PRIORITY_CAP))
    while _count_above(priorities, float32(cutoff * 1.1)) >= length:
        cutoff = float32(cutoff * 1.1)
    kept = 0
    for least, most in ((cutoff * 1.1, np.inf), (cutoff * 1.0, cutoff * 1.1)):
        for row in range(len(priorities)):
            rows[kept] = row
            kept += (priorities[row] > least) & (priorities[row] <= most) & (kept < length)
    return kept


@inner_step
def _count_above(priorities: Array, cutoff: float) -> int:
    count = 0
    for row in range(len(priorities)):
        count += priorities[row] > cutoff
    return count
