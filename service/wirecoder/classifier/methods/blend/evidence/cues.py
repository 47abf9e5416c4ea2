"""Cue terms: those that occur with a code often enough to make it a candidate."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, room_for, row_of, with_room
from wirecoder.classifier.methods.term_code_weights import count_terms

# A term is a cue for a code if the Dice overlap of their stories, or the code's probability given the term, is above:
LEAST_OVERLAP = 0.1
LEAST_PROBABILITY = 0.2

LEAST_LIFT = 1.5
"""The code must also be this many times as likely as by chance, since a common code follows from any term."""

SMOOTHING = 2
"""Added to each term's number of stories, so that a term seen once is no sure cue."""


class Cues(NamedTuple):
    """For each term, the codes that it is a cue for, with the Dice overlap. `probabilities` has one for each entry."""

    overlaps: Rows
    probabilities: Array

    @classmethod
    def fit(cls, vectors: Rows, code_stories: Rows, frequencies: Array, stories: int) -> "Cues":
        """`code_stories` lists each code's stories, and `frequencies` counts each term, both among `stories` in all."""
        starts, terms, both = _count_cues(vectors, code_stories, frequencies, stories)
        table = Rows.from_matrix(Rows(starts, terms, both).matrix(len(frequencies)).T)
        with_term = frequencies[table.owners] + SMOOTHING
        overlaps = 2 * table.values / (with_term + code_stories.lengths[table.keys])
        return cls(table._replace(values=overlaps.astype(np.float32)), (table.values / with_term).astype(np.float32))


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
            probability, overlap = counts[term] / with_term, 2 * counts[term] / (with_term + len(own))
            if counts[term] * stories > LEAST_LIFT * len(own) * with_term and (
                probability > LEAST_PROBABILITY or overlap > LEAST_OVERLAP
            ):
                cues.keys[end], cues.values[end] = term, counts[term]
                end += 1
            counts[term] = 0
        cues.starts[code + 1] = end
    return filled(cues)
