"""Tables from each term to the codes that it indicates, and how strongly."""

from typing import Any

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, inner_step, kernel, rank, room_for, row_of
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.common_words import common_terms

DISTINCTIVE_RATIO = 2.5
"""A term is shown as a reason only if it is this many times as common in the code's stories as in the others."""


def summed_vectors(archive: Archive) -> Any:
    """A SciPy matrix of codes by terms: the sum of each code's stories, at unit length."""
    segment = archive.segment
    story_codes = segment.codes._replace(values=archive.vote_weights[segment.codes.owners]).matrix(len(archive.codes))
    sums = story_codes.T.tocsr() @ segment.vectors.matrix(segment.lexicon.width)
    lengths = np.sqrt((sums * sums).sum(axis=1))
    sums.data /= np.repeat(lengths, np.diff(sums.indptr))
    return sums


def codes_per_term(code_count: int) -> int:
    """The most codes that a term keeps weights for. It bounds the work of scoring a story among very many codes."""
    return max(64, int(2 * code_count**0.5))


def strongest_by_term(codes_by_terms: Any) -> Rows:
    """Turn a SciPy matrix of codes by terms into each term's strongest codes."""
    table = Rows.from_matrix(codes_by_terms.T)
    return strongest(table, table.values, codes_per_term(codes_by_terms.shape[0]))


def distinctive(weights: Rows, archive: Archive) -> Rows:
    """The weights that are fit to show as reasons. A model may rely on "the", but that explains nothing.

    A code with no stories gets the words of its names instead.
    """
    segment, code_count = archive.segment, len(archive.codes)
    common = common_terms(segment.lexicon)
    weights = weights.where((weights.values > 0) & ~common[weights.owners])
    by_code = Rows.from_matrix(weights.matrix(code_count).T)
    code_stories = Rows.from_matrix(segment.codes.matrix(code_count).T)
    inside = _counts_among(by_code, code_stories, segment.vectors, segment.lexicon.width)
    own = code_stories.lengths[by_code.owners]
    outside, others = segment.lexicon.frequencies[by_code.keys] - inside, len(segment.ids) - own
    kept = by_code.where((inside * others >= DISTINCTIVE_RATIO * outside * own) & (inside > 0))
    names = archive.name_terms()
    names = names.where((code_stories.lengths[names.owners] == 0) & ~common[names.keys])
    return Rows.from_matrix((kept.matrix(len(common)) + names.matrix(len(common))).T)


@kernel
def _counts_among(terms: Rows, stories: Rows, vectors: Rows, width: int) -> Array:
    """For each entry of `terms`, how many of the stories in the same row of `stories` have that term."""
    found = np.empty(len(terms.keys), np.int64)
    counts, seen_terms = np.zeros(width, np.int32), np.empty(width + 1, np.uint32)
    for row in range(len(terms.starts) - 1):
        distinct = count_terms(vectors, row_of(stories, row)[0], counts, seen_terms)
        for entry in range(np.uint64(terms.starts[row]), np.uint64(terms.starts[row + 1])):
            found[entry] = counts[terms.keys[entry]]
        for term in seen_terms[:distinct]:
            counts[term] = 0
    return found


@inner_step
def count_terms(vectors: Rows, stories: Array, counts: Array, seen_terms: Array) -> int:
    """Count in `counts`, which must start at zero, how many of `stories` have each term.

    The distinct terms are listed in `seen_terms`, which needs one spare place. Return how many they are.
    """
    starts, terms, _ = vectors
    distinct = 0
    for story in stories:
        for entry in range(np.uint64(starts[story]), np.uint64(starts[story + 1])):
            seen_terms[distinct] = terms[entry]
            distinct += counts[terms[entry]] == 0
            counts[terms[entry]] += 1
    return distinct


@kernel
def strongest(rows: Rows, strengths: Array, count: int) -> Rows:
    """The `count` strongest entries of each row, strongest first."""
    kept = room_for(len(rows.starts) - 1, len(rows.keys))
    places, best = np.empty(count, np.uint32), np.empty(count, np.float32)
    for row in range(len(rows.starts) - 1):
        keys, values = row_of(rows, row)
        found, start = 0, kept.starts[row]
        for place in range(len(keys)):
            found = rank(places, best, found, place, strengths[rows.starts[row] + place])
        for entry in range(found):
            kept.keys[start + entry], kept.values[start + entry] = keys[places[entry]], values[places[entry]]
        kept.starts[row + 1] = start + found
    return filled(kept)
