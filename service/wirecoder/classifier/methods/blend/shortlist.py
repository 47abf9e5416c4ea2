"""Picks a story's candidate codes: those that its neighbours carry, its terms hint at, or its words name."""

from typing import NamedTuple

import numpy as np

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
    with_room,
)
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.blend import features as f
from wirecoder.classifier.methods.term_code_weights import count_terms

FAINT = 0.12
CLEAR = 2.0
"""A code is a candidate only if its promise is FAINT times the best code's, or times CLEAR if that is less."""

# A term is a cue for a code if the Dice overlap of their stories, or the chance of the code given the term, is this.
LEAST_OVERLAP = 0.1
LEAST_PROBABILITY = 0.2
SMOOTHING = 2

LEAST_NAME = 0.25
"""The share of a name that a story must have."""


class Cues(NamedTuple):
    """By term: the codes that it hints at, with the overlap as the value and the chance alongside."""

    overlaps: Rows
    probabilities: Array

    @classmethod
    def fit(cls, vectors: Rows, code_stories: Rows, frequencies: Array, stories: int) -> "Cues":
        """`code_stories` are each code's stories, and `frequencies` count each term among the same `stories`."""
        starts, terms, both = _count_cues(vectors, code_stories, frequencies, stories)
        table = Rows.from_matrix(Rows(starts, terms, both).matrix(len(frequencies)).T)
        with_term = frequencies[table.owners] + SMOOTHING
        overlaps = 2 * table.values / (with_term + code_stories.lengths[table.keys])
        return cls(table._replace(values=overlaps.astype(np.float32)), (table.values / with_term).astype(np.float32))


class Names(NamedTuple):
    """By term: the names that it is in, and its share of each one's weight. `codes` has each name's code."""

    shares: Rows
    codes: Array

    @classmethod
    def of(cls, archive: Archive) -> "Names":
        names = archive.names
        weights = names.values * archive.idf[names.keys]
        shares = weights / np.bincount(names.owners, weights)[names.owners]
        by_term = names._replace(values=shares).matrix(len(archive.idf)).T
        return cls(Rows.from_matrix(by_term), archive.name_codes)


@kernel
def _count_cues(vectors: Rows, code_stories: Rows, frequencies: Array, stories: int) -> Rows:
    """For each code, its cues and how many of its stories have each."""
    cues = room_for(len(code_stories.starts) - 1, len(frequencies))
    counts, seen_terms = np.zeros(len(frequencies), np.int32), np.empty(len(frequencies) + 1, np.uint32)
    for code in range(len(code_stories.starts) - 1):
        own = row_of(code_stories, code)[0]
        distinct = count_terms(vectors, own, counts, seen_terms)
        cues = with_room(cues, cues.starts[code] + distinct)
        end = cues.starts[code]
        for term in seen_terms[:distinct]:
            with_term = frequencies[term] + SMOOTHING
            # A common code follows from any term by chance alone.
            likely = counts[term] / with_term > max(LEAST_PROBABILITY, 1.5 * len(own) / stories)
            if likely or 2 * counts[term] / (with_term + len(own)) > LEAST_OVERLAP:
                cues.keys[end], cues.values[end] = term, counts[term]
                end += 1
            counts[term] = 0
        cues.starts[code + 1] = end
    return filled(cues)


@kernel
def shortlist(
    vectors: Rows,
    neighbours: Rows,
    story_codes: Rows,
    shares: Array,
    cues: Cues,
    names: Names,
    code_count: int,
    length: int,
) -> tuple[Rows, Array]:
    """Each story's candidates, and a row of evidence for each. The candidates' values are left unset.

    `story_codes` and `shares` are by archived story, and `length` is the most candidates that a story may have.
    """
    height = len(vectors.starts) - 1
    candidates = room_for(height, height * length + 1)
    evidence = np.empty((height * length, f.FIRST_PASS), np.float32)
    # A code's tally is in the row given by `row_of_code`, which is 0 until the story first touches it.
    row_of_code, touched = np.zeros(code_count, np.uint32), np.empty(code_count + 2, np.uint32)
    tallies = np.zeros((code_count + 1, f.TOP), np.float32)
    priorities, matches = np.empty(code_count + 1, np.float32), np.zeros((len(names.codes), 2), np.float32)
    for story in range(height):
        terms, weights = row_of(vectors, story)
        near, similarities = row_of(neighbours, story)
        prefetch_rows(story_codes, near)
        prefetch_rows(cues.overlaps, terms)
        count, crowd = _tally_votes(near, similarities, story_codes, shares, tallies, row_of_code, touched)
        count = _tally_names(terms, weights, names, matches, tallies, row_of_code, touched, count)
        count = _tally_cues(terms, weights, cues, tallies, row_of_code, touched, count)

        start = candidates.starts[story]
        chosen = candidates.keys[start:]
        kept = _choose(tallies, priorities[: count + 1], length, chosen)
        for place in range(kept):
            entry, row = start + place, chosen[place]
            for column in range(f.VOTE, f.TOP):
                evidence[entry, column] = np.sqrt(tallies[row, column]) if column < f.NEAREST else tallies[row, column]
            evidence[entry, f.TOP] = similarities[0] if len(near) else 0
            evidence[entry, f.CROWD], evidence[entry, f.LENGTH] = crowd, np.sqrt(np.sqrt(np.float32(len(terms))))
            chosen[place] = touched[row]
        candidates.starts[story + 1] = start + kept
        for row in range(1, count + 1):
            row_of_code[touched[row]] = 0
        tallies[: count + 1].fill(0)
    return filled(candidates), evidence[: candidates.starts[-1]]


@inner_step
def _tally_votes(
    near: Array,
    similarities: Array,
    story_codes: Rows,
    shares: Array,
    tallies: Array,
    row_of_code: Array,
    touched: Array,
) -> tuple[int, float]:
    """Return how many codes are touched, and how close the neighbours are as a whole."""
    whole, close_whole, count = 1e-30, 1e-30, 0
    for place, neighbour in enumerate(near):
        whole += shares[neighbour] * similarities[place] ** 2
        close_whole += shares[neighbour] * similarities[place] ** 6
    starts, codes, _ = story_codes
    for place, neighbour in enumerate(near):
        similarity, share = similarities[place], shares[neighbour]
        vote, close_vote = share * similarity**2 / whole, share * similarity**6 / close_whole
        for entry in range(starts[neighbour], starts[neighbour + 1]):
            row, count = _touch(codes[entry], row_of_code, touched, count)
            tallies[row, f.VOTE] += vote
            tallies[row, f.CLOSE_VOTE] += close_vote
            tallies[row, f.NEAREST] = max(tallies[row, f.NEAREST], similarity)
    return count, np.sqrt(whole)


@inner_step
def _tally_names(
    terms: Array,
    weights: Array,
    names: Names,
    matches: Array,
    tallies: Array,
    row_of_code: Array,
    touched: Array,
    count: int,
) -> int:
    """A code takes the best of its names. `matches` is scratch by name, zero before and after."""
    (starts, numbers, shares), codes = names
    for entry, term in enumerate(terms):
        for part in range(starts[term], starts[term + 1]):
            matches[numbers[part], 0] += shares[part]
            matches[numbers[part], 1] += shares[part] * weights[entry]
    for term in terms:
        for part in range(starts[term], starts[term + 1]):
            name = numbers[part]
            if matches[name, 0] >= LEAST_NAME:
                row, count = _touch(codes[name], row_of_code, touched, count)
                tallies[row, f.NAME] = max(tallies[row, f.NAME], matches[name, 0])
                tallies[row, f.NAME_WEIGHT] = max(tallies[row, f.NAME_WEIGHT], matches[name, 1])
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
            row, count = _touch(codes[cue], row_of_code, touched, count)
            tallies[row, f.SUREST_CUE] = max(tallies[row, f.SUREST_CUE], probabilities[cue])
            tallies[row, f.SURE_CUES] += weight * probabilities[cue]
            tallies[row, f.BEST_CUE] = max(tallies[row, f.BEST_CUE], overlaps[cue])
            tallies[row, f.CUES] += weight * overlaps[cue]
    return count


@inner_step
def _touch(code: int, row_of_code: Array, touched: Array, count: int) -> tuple[int, int]:
    """The row of a code's tally, and the new count of rows. It has no branch, as none could be predicted."""
    is_new = row_of_code[code] == 0
    touched[count + 1] = code
    row_of_code[code] += is_new * (count + 1)
    return row_of_code[code], count + is_new


@inner_step
def _choose(tallies: Array, priorities: Array, length: int, rows: Array) -> int:
    """Fill `rows` with up to `length` of the most promising, and return how many there are."""
    best = float32(0)
    for row in range(len(priorities)):
        cues = tallies[row, f.CUES] + 0.5 * (tallies[row, f.SUREST_CUE] + tallies[row, f.BEST_CUE])
        priorities[row] = np.sqrt(tallies[row, f.VOTE]) + cues + 0.5 * tallies[row, f.NAME] ** 2
        best = max(best, priorities[row])
    # Raising a bar step by step is cheaper than sorting.
    bar = float32(FAINT * min(best, CLEAR))
    while _above(priorities, float32(bar * 1.1)) >= length:
        bar = float32(bar * 1.1)
    kept = 0
    for least, most in ((bar * 1.1, np.inf), (bar * 1.0, bar * 1.1)):
        for row in range(len(priorities)):
            rows[kept] = row
            kept += (priorities[row] > least) & (priorities[row] <= most) & (kept < length)
    return kept


@inner_step
def _above(priorities: Array, bar: float) -> int:
    count = 0
    for row in range(len(priorities)):
        count += priorities[row] > bar
    return count
