"""Tables from each term to the codes that it speaks for."""

from typing import Any

import numpy as np

from wirecoder.compiled import Array, Rows, filled, kernel, rank, room_for, row_of
from wirecoder.index.archive import Archive

CODES_PER_TERM = 64


def summed_vectors(archive: Archive) -> Any:
    """A SciPy matrix of codes by terms: the sum of each code's stories, at unit length."""
    segment = archive.segment
    carried = segment.codes._replace(values=archive.shares[segment.codes.owners]).matrix(len(archive.codes))
    sums = carried.T.tocsr() @ segment.vectors.matrix(segment.lexicon.width)
    lengths = np.sqrt((sums * sums).sum(axis=1))
    sums.data /= np.repeat(lengths, np.diff(sums.indptr))
    return sums


def clues_from(codes_by_terms: Any) -> Rows:
    """Turn a SciPy matrix of codes by terms into each term's strongest codes."""
    table = Rows.from_matrix(codes_by_terms.T)
    return strongest(table, table.values, CODES_PER_TERM)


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
