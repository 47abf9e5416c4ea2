"""The scoreboard as one array, so that Quality decodes only the scores that have changed since it was last asked."""

from collections.abc import Iterator
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from wirecoder.store import scoreboard
from wirecoder.store.coding import Score
from wirecoder.store.snapshot import Snapshot

Rows = NDArray[np.void]

RIGHT, WRONG, MISSED, JUDGED = range(4)
"""A story has a row for each of its codes, and one that is `JUDGED`, since it counts even with no code."""

_ROW = np.dtype([("at", "i8"), ("story", "i4"), ("code", "i4"), ("outcome", "i1"), ("audit", "?")], align=True)


class ScoreTable:
    """Any thread may read it. Stories and codes are numbered as they are first met."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._position = 0
        self._rows: Rows = np.empty(0, _ROW)
        self._stories: dict[str, int] = {}
        self._codes = {scoreboard.UNNAMED: 0}

    def read(self, snapshot: Snapshot) -> tuple[Rows, list[str]]:
        """The rows, as of the snapshot or later, and the stored spellings of their codes. Callers share the rows."""
        with self._lock:
            if snapshot.position > self._position:
                self._take_in(scoreboard.changes(snapshot.session, self._position))
                self._position = snapshot.position
            return self._rows, list(self._codes)

    def _take_in(self, changes: dict[str, Score | None]) -> None:
        rows = self._rows
        if outdated := [self._stories[story_id] for story_id in changes if story_id in self._stories]:
            rows = rows.compress(np.isin(rows["story"], outdated, invert=True))
        new = (row for story_id, score in changes.items() if score for row in self._rows_of(story_id, score))
        self._rows = np.concatenate([rows, np.fromiter(new, _ROW)])

    def _rows_of(self, story_id: str, score: Score) -> Iterator[tuple[int, int, int, int, bool]]:
        story = self._stories.setdefault(story_id, len(self._stories))
        yield score.at, story, 0, JUDGED, score.audit
        for outcome, codes in ((RIGHT, score.right), (WRONG, score.wrong), (MISSED, score.missed)):
            for code in codes:
                yield score.at, story, self._codes.setdefault(code, len(self._codes)), outcome, score.audit
