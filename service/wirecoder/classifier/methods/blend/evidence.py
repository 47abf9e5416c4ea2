"""Completes the evidence on a story's candidates: first each code's own, then what the other candidates say of it."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, inner_step, kernel, prefetch_rows, row_of
from wirecoder.classifier.methods.blend import features as f

WHOLE_NAME = 0.95
PROMINENT = 0.12
"""About the weight of a rare word in the headline of a long story."""

POSSIBLE = 0.04
LIKELY = 0.12
"""By its chance after the first pass, a POSSIBLE candidate has a second, and a LIKELY one counts as company in it."""


class Profiles(NamedTuple):
    """What a set of stories says about each code."""

    weights: Rows
    """The linear models, by term."""
    traits: Array
    name_precisions: Array
    """The share of the stories with the code's whole name that carry it."""
    schemes: Array
    cooccurrences: Rows
    """How many stories have each other code too, in order of code."""
    counts: Array
    stories: int


@kernel
def first_pass(vectors: Rows, candidates: Rows, evidence: Array, profiles: Profiles) -> None:
    """Fill in the columns of `evidence` that the shortlist left."""
    (starts, codes, weights), traits, name_precisions, schemes = profiles[:4]
    sums = np.zeros(len(schemes), np.float32)
    best = np.empty((len(schemes), 2), np.float32)
    for story in range(len(vectors.starts) - 1):
        first, last = candidates.starts[story], candidates.starts[story + 1]
        prefetch_rows(profiles.weights, row_of(vectors, story)[0])
        for entry in range(first, last):
            sums[candidates.keys[entry]] = traits[candidates.keys[entry], f.BIAS]
        for entry in range(vectors.starts[story], vectors.starts[story + 1]):
            term, value = vectors.keys[entry], vectors.values[entry]
            for weight in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
                sums[codes[weight]] += value * weights[weight]
        for entry in range(first, last):
            code, name = candidates.keys[entry], evidence[entry, f.NAME]
            evidence[entry, f.GUESS] = 2 * sums[code] + 3 * evidence[entry, f.VOTE] + 3 * name * name - 1.5
            evidence[entry, f.LINEAR] = sums[code]
            evidence[entry, f.NAME_PRECISION] = name_precisions[code] * (name >= WHOLE_NAME)
            for trait in range(f.FIRST_PASS - f.TRAITS):
                evidence[entry, f.TRAITS + trait] = traits[code, trait]
        listed, rows = candidates.keys[first:last], evidence[first:last]
        for column, lead, floor in ((f.LINEAR, f.LINEAR_LEAD, -2), (f.VOTE, f.VOTE_LEAD, 0), (f.CUES, f.CUES_LEAD, 0)):
            _leads(listed, schemes, rows, column, lead, floor, best)


@inner_step
def _leads(codes: Array, schemes: Array, evidence: Array, column: int, lead: int, floor: int, best: Array) -> None:
    """`best` is scratch for the top two values in each scheme. A code with no rival is measured from `floor`."""
    for code in codes:
        best[schemes[code], 0] = best[schemes[code], 1] = floor
    for place, code in enumerate(codes):
        scheme, value = schemes[code], evidence[place, column]
        best[scheme, 1] = max(best[scheme, 1], min(best[scheme, 0], value))
        best[scheme, 0] = max(best[scheme, 0], value)
    for place, code in enumerate(codes):
        scheme, value = schemes[code], evidence[place, column]
        evidence[place, lead] = value - best[scheme, int(value >= best[scheme, 0])]


@kernel
def second_pass(candidates: Rows, evidence: Array, probabilities: Array, profiles: Profiles) -> tuple[Array, Array]:
    """The entries that are POSSIBLE, and their evidence with the company that each keeps among the others.

    The chance of a code that no story carries is settled here, in `probabilities`.
    """
    possible, likely, count = np.empty(len(probabilities), np.uint32), np.empty(len(probabilities), np.uint32), 0
    wider = np.empty((len(probabilities), f.SECOND_PASS), np.float32)
    for story in range(len(candidates.starts) - 1):
        first, likely_count = count, 0
        for entry in range(candidates.starts[story], candidates.starts[story + 1]):
            if profiles.counts[candidates.keys[entry]] == 0:
                probabilities[entry] = _by_name_alone(
                    evidence[entry, f.NAME_PRECISION], evidence[entry, f.NAME_WEIGHT] ** 2
                )
                continue
            possible[count] = likely[likely_count] = entry
            count += probabilities[entry] >= POSSIBLE
            likely_count += probabilities[entry] >= LIKELY
        for place in range(first, count):
            entry, row = possible[place], wider[place]
            for column in range(f.SECOND_PASS):
                row[column] = evidence[entry, column] if column < f.FIRST_PASS else 0
            row[f.GUESS] = np.log((probabilities[entry] + 1e-4) / (1 - probabilities[entry] + 1e-4))
            _company(entry, likely[:likely_count], candidates.keys, probabilities, profiles, row)
    return possible[:count], wider[:count]


@inner_step
def _by_name_alone(precision: float, weight: float) -> float:
    """No network can learn this, with no story to learn from. It is at most 2/3, for a name that is new to the archive.

    It falls with every archived story that has the name and yet not the code, and if the name is only in passing.
    """
    return 2 * precision * min(1, weight / PROMINENT)


@inner_step
def _company(entry: int, entries: Array, codes: Array, probabilities: Array, profiles: Profiles, row: Array) -> None:
    schemes, cooccurrences, counts, stories = profiles[3:]
    code, whole = codes[entry], 0.3
    companions, shared = row_of(cooccurrences, code)
    for other_entry in entries:
        if other_entry == entry:
            continue
        other, probability = codes[other_entry], probabilities[other_entry]
        both = _value_at(companions, shared, other)
        implied, implies = both / (counts[other] + 2), both / (counts[code] + 2)
        row[f.IMPLIED] = max(row[f.IMPLIED], probability * implied)
        row[f.IMPLIED_MEAN] += probability * implied
        row[f.IMPLIES] = max(row[f.IMPLIES], probability * implies)
        row[f.IMPLIES_MISSING] = max(row[f.IMPLIES_MISSING], (1 - probability) * implies)
        row[f.LIFT] += probability * np.log(np.float32((both + 1) / (counts[code] * counts[other] / (stories + 1) + 1)))
        if schemes[other] == schemes[code]:
            row[f.RIVALS] += probability
            row[f.BEST_RIVAL] = max(row[f.BEST_RIVAL], probability)
        else:
            row[f.OTHERS] += probability
        whole += probability
    row[f.IMPLIED_MEAN] /= whole
    row[f.LIFT] /= whole


@inner_step
def _value_at(keys: Array, values: Array, key: int) -> float:
    """By bisection of sorted `keys`; zero if it is not there."""
    low, size = 0, len(keys)
    while size > 1:
        half = size >> 1
        low += half * (keys[low + half] <= key)
        size -= half
    return float(values[low]) if size and keys[low] == key else 0.0
