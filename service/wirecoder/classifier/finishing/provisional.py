"""Marks each code that rests more on provisional codings than on editors'."""

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, int64, kernel, row_of
from wirecoder.classifier.finishing.interface import Context, Draft, ScoredBatch


def is_needed(context: Context) -> bool:
    return context.provisional is not None


def apply(draft: Draft, batch: ScoredBatch, context: Context) -> None:
    assert context.provisional is not None
    fitted, fresh, _ = context.index
    marked = _rest_on(draft.given, batch.neighbours.nearest, context.provisional.codes, fitted.precedents, fresh.codes)
    for entry in np.flatnonzero(marked).tolist():
        draft.given_codes[entry].provisional = True


@kernel
def _rest_on(given: Rows, neighbours: Rows, provisional: Rows, fitted: Rows, fresh: Rows) -> Array:
    """For each given code, whether its provisional neighbours weigh at least as much as those that editors coded."""
    marked, first_fresh = np.zeros(len(given.keys), np.bool_), len(fitted.starts) - 1
    for story in range(len(given.starts) - 1):
        near, similarities = row_of(neighbours, story)
        for entry in range(given.starts[story], given.starts[story + 1]):
            code, balance = given.keys[entry], 0.0
            for place, neighbour in enumerate(near):
                number, weight = int64(neighbour), similarities[place] ** 2
                if number >= first_fresh:
                    balance -= weight * (code in row_of(fresh, number - first_fresh)[0])
                else:
                    balance += weight * (code in row_of(provisional, number)[0])
                    balance -= weight * (code in row_of(fitted, number)[0])
            marked[entry] = balance >= 0
    return marked
