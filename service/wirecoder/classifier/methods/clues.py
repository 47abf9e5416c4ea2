"""Tables from each term to the codes that it speaks for."""

from typing import Any

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, filled, kernel, rank, room_for, row_of, tight
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.methods.common_words import common_terms

TELLING = 2.5
"""A term tells a reader something if it is this many times as common in the code's stories as in the others."""


def summed_vectors(archive: Archive) -> Any:
    """A SciPy matrix of codes by terms: the sum of each code's stories, at unit length."""
    segment = archive.segment
    carried = segment.codes._replace(values=archive.shares[segment.codes.owners]).matrix(len(archive.codes))
    sums = carried.T.tocsr() @ segment.vectors.matrix(segment.lexicon.width)
    lengths = np.sqrt((sums * sums).sum(axis=1))
    sums.data /= np.repeat(lengths, np.diff(sums.indptr))
    return sums


def codes_per_term(code_count: int) -> int:
    """How many codes a term may speak for. It bounds the work of scoring a story, however many codes there are."""
    return max(64, int(2 * code_count**0.5))


def clues_from(codes_by_terms: Any) -> Rows:
    """Turn a SciPy matrix of codes by terms into each term's strongest codes."""
    table = Rows.from_matrix(codes_by_terms.T)
    return strongest(table, table.values, codes_per_term(codes_by_terms.shape[0]))


def telling(clues: Rows, archive: Archive) -> Rows:
    """The clues that are fit to show as reasons. A model may lean on "the", but that explains nothing.

    A code with no stories has the words of its names.
    """
    segment, code_count = archive.segment, len(archive.codes)
    common = common_terms(segment.lexicon)
    clues = clues.where((clues.values > 0) & ~common[clues.owners])
    by_code = Rows.from_matrix(clues.matrix(code_count).T)
    carriers = Rows.from_matrix(segment.codes.matrix(code_count).T)
    inside = _counts_among(by_code, carriers, segment.vectors, segment.lexicon.width)
    own = carriers.lengths[by_code.owners]
    outside, others = segment.lexicon.frequencies[by_code.keys] - inside, len(segment.ids) - own
    kept = by_code.where((inside * others >= TELLING * outside * own) & (inside > 0))
    names = archive.name_terms()
    names = names.where((carriers.lengths[names.owners] == 0) & ~common[names.keys])
    return Rows.from_matrix((kept.matrix(len(common)) + names.matrix(len(common))).T)


@kernel
def _counts_among(terms: Rows, stories: Rows, vectors: Rows, width: int) -> Array:
    """For each entry of `terms`, how many of the stories in the same row have it."""
    found = np.empty(len(terms.keys), np.int64)
    counts, met = np.zeros(width, np.int32), np.empty(width + 1, np.uint32)
    for row in range(len(terms.starts) - 1):
        distinct = count_terms(vectors, row_of(stories, row)[0], counts, met)
        for entry in range(terms.starts[row], terms.starts[row + 1]):
            found[entry] = counts[terms.keys[entry]]
        for term in met[:distinct]:
            counts[term] = 0
    return found


@tight
def count_terms(vectors: Rows, stories: Array, counts: Array, met: Array) -> int:
    """Count the stories with each term into `counts`, which start at zero. List those terms in `met`: how many?"""
    starts, terms, _ = vectors
    distinct = 0
    for story in stories:
        for entry in range(np.uint64(starts[story]), np.uint64(starts[story + 1])):
            met[distinct] = terms[entry]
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
