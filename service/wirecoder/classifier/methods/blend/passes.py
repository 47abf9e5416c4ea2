"""Runs a set of fitted sources of evidence over a batch, stage by stage, and numbers their columns."""

from collections.abc import Callable, Iterable, Sequence
from typing import get_args

import numpy as np
from msgspec import structs

from wirecoder.classifier.compiled import Array, Rows, kernel
from wirecoder.classifier.methods.blend.confidence import ByName
from wirecoder.classifier.methods.blend.evidence.interface import GUESS, Evidence, Source, Stage
from wirecoder.classifier.methods.blend.evidence.names import UNSEEN_NAME

STAGES: tuple[Stage, ...] = get_args(Stage)
_Fills = Sequence[Callable[[Evidence], None]]

POSSIBLE = 0.04
"""A candidate gets a second pass only if the first gave it this probability."""

STILL_POSSIBLE = 0.003
"""The same for the last pass, whose evidence the others knew nothing of."""


def columns_of(sources: Iterable[Source | type[Source]], last: Stage) -> dict[str, int]:
    """The index of each column of the stage `last`: GUESS, and then the sources' in the order that they run."""
    listed, stages = list(sources), [last] if last == "last_pass" else STAGES[: STAGES.index(last) + 1]
    names = ["guess", *(name for stage in stages for each in listed if stage == each.STAGE for name in each.COLUMNS)]
    if len(set(names)) < len(names):
        raise ValueError(f"two sources of evidence have a column named {max(names, key=names.count)!r}")
    return {name: index for index, name in enumerate(names)}


class Passes:
    """`counts` says, as float32, how many of the stories that `sources` were fitted on have each code."""

    def __init__(self, sources: Sequence[Source], counts: Array) -> None:
        self.sources, self.counts = sources, counts
        self.first_columns, self._second_columns = columns_of(sources, "first_pass"), columns_of(sources, "second_pass")
        self._last_columns = columns_of(sources, "last_pass")
        (self.shortlist,), self._first, self._second, self._last = (
            [source.fill for source in sources if stage == source.STAGE] for stage in STAGES
        )
        self._has_unused_codes = not counts.all()

    def first(self, evidence: Evidence) -> None:
        """Complete the rows that `shortlist` made, for the first network."""
        for fill in self._first:
            fill(evidence)

    def second(self, evidence: Evidence, probabilities: Array, by_name: ByName) -> tuple[Array, Array]:
        """The entries of the candidates that are still POSSIBLE, and their wider rows for the second network.

        A code with no stories gets no second pass. Its final probability is written into `probabilities` instead. That
        falls with every archived story that has its name.
        """
        codes = evidence.candidates.keys
        if self._has_unused_codes:
            unused = np.flatnonzero(self.counts[codes] == 0)
            precisions, weights = (evidence[column][unused] for column in ("name_precision", "name_weight"))
            probabilities[unused] = precisions / UNSEEN_NAME * by_name.probabilities(weights**2)
        return self._pass(evidence, evidence.rows, probabilities, POSSIBLE, self._second_columns, self._second)

    def last(self, evidence: Evidence, probabilities: Array) -> tuple[Array, Array]:
        """The entries of the candidates for which the last sources have evidence, and their rows."""
        no_columns = np.empty((len(probabilities), 0), np.float32)
        entries, rows = self._pass(evidence, no_columns, probabilities, STILL_POSSIBLE, self._last_columns, self._last)
        has_evidence = rows[:, GUESS + 1 :].any(axis=1)
        return entries[has_evidence], rows[has_evidence]

    def _pass(
        self,
        evidence: Evidence,
        rows: Array,
        probabilities: Array,
        least: float,
        columns: dict[str, int],
        fills: _Fills,
    ) -> tuple[Array, Array]:
        candidates = evidence.candidates._replace(values=probabilities)
        entries, rows, candidates = _possible(candidates, least, rows, len(columns), self.counts)
        wider = structs.replace(evidence, columns=columns, candidates=candidates, rows=rows)
        for fill in fills:
            fill(wider)
        return entries, rows


@kernel
def _possible(candidates: Rows, least: float, rows: Array, width: int, counts: Array) -> tuple[Array, Array, Rows]:
    """The entries whose probability is at least `least`, their rows padded with zeros to `width`, and themselves.

    Each row's GUESS becomes the log-odds of its probability.
    """
    starts, codes, probabilities = candidates
    entries, new_starts, count = np.empty(len(codes), np.uint32), np.zeros(len(starts), np.int64), 0
    for story in range(len(starts) - 1):
        for entry in range(starts[story], starts[story + 1]):
            entries[count] = entry
            count += (probabilities[entry] >= least) & (counts[codes[entry]] > 0)
        new_starts[story + 1] = count
    wider = np.zeros((count, width), np.float32)
    kept_codes, kept = np.empty(count, np.uint32), np.empty(count, np.float32)
    for row in range(count):
        entry = entries[row]
        kept_codes[row], kept[row] = codes[entry], probabilities[entry]
        for column in range(rows.shape[1]):
            wider[row, column] = rows[entry, column]
        wider[row, GUESS] = np.log((probabilities[entry] + 1e-4) / (1 - probabilities[entry] + 1e-4))
    return entries[:count], wider, Rows(new_starts, kept_codes, kept)
