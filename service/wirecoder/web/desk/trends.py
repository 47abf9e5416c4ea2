"""Precision and recall over time, from the stories that editors have judged."""

from collections import defaultdict
from datetime import datetime

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.renaming import name_today
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.tally import Tally, most_used
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import scoreboard
from wirecoder.store.audit import AuditResponse, Interval, intervals_of, response
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock
from wirecoder.web.desk.cards import labels_of
from wirecoder.web.desk.score_table import JUDGED, Rows, ScoreTable

_MOST_STEPS = 40
_STEPS = (10_000, 60_000, 300_000, 3_600_000, 6 * 3_600_000, clock.DAY, 7 * clock.DAY, 30 * clock.DAY)


class Figures(Struct):
    """Counts of the model's codes. A share is null where nothing has been counted that could give it."""

    right: int
    wrong: int
    missed: int
    precision: float | None
    recall: float | None

    @classmethod
    def of(cls, tally: Tally) -> "Figures":
        return cls(tally.right, tally.wrong, tally.missed, tally.precision, tally.recall)


class Step(Struct):
    start: datetime
    figures: Figures


class Trend(Struct):
    """All but the tables and `audit_response` is for the scheme or code asked for. The most used lead the tables.

    `stories` and `total` are of all feedback, which reads low. The audit's are of the random sample alone.
    """

    stories: int
    total: Figures
    audit_stories: int
    audit: Figures
    audit_intervals: dict[str, Interval | None]
    audit_response: AuditResponse
    step_seconds: int
    steps: list[Step]
    schemes: dict[str, Figures]
    codes: dict[str, Figures]
    labels: dict[str, str]


def trend(
    scores: ScoreTable,
    snapshot: Snapshot,
    ledger: Ledger,
    vocabulary: Vocabulary,
    since: int,
    scheme: str | None,
    code: str | None,
) -> Trend:
    scheme, code = scheme and normal_code(scheme), code and normal_code(code)
    ever, spellings = scores.read(snapshot)
    rows = ever.compress(ever["at"] >= since)

    by_scheme, by_code = defaultdict[str, Tally](Tally), defaultdict[str, Tally](Tally)
    is_chosen = np.zeros(len(spellings), bool)
    for number, counts in _counts_by(rows["code"], rows).items():
        name, tally = name_today(spellings[number], vocabulary), Tally(*counts)
        by_scheme[scheme_of(name)] += tally
        if scheme in (None, scheme_of(name)):
            is_chosen[number] = code in (None, name)
            if name != scoreboard.UNNAMED:
                by_code[name] += tally

    step = _step_for(rows["at"])
    if scheme or code:
        rows = rows.compress(is_chosen[rows["code"]] & (rows["outcome"] != JUDGED))
    audits = rows.compress(rows["audit"])
    by_story = list(_counts_by(audits["story"], audits).values())
    steps = {number * step: Tally(*counts) for number, counts in _counts_by(rows["at"] // step, rows).items()}
    return Trend(
        _stories_in(rows),
        Figures.of(sum(steps.values(), Tally())),
        _stories_in(audits),
        Figures.of(Tally(*map(sum, zip(*by_story, strict=True)))),
        intervals_of(by_story),
        response(ever["at"][ever["audit"] & (ever["outcome"] == JUDGED)].tolist(), ledger, snapshot),
        step // 1000,
        [Step(clock.moment(start), Figures.of(tally)) for start, tally in steps.items()],
        _table(by_scheme),
        _table(by_code),
        labels_of(by_code, vocabulary),
    )


def _step_for(times: NDArray[np.int64]) -> int:
    span = np.ptp(times) if len(times) else 0
    return next((step for step in _STEPS if span <= step * _MOST_STEPS), _STEPS[-1])


def _stories_in(rows: Rows) -> int:
    return int(np.count_nonzero(np.bincount(rows["story"])))


def _counts_by(keys: NDArray[np.integer], rows: Rows) -> dict[int, list[int]]:
    """The right, wrong and missed codes under each key that has any, in order. Keys must lie close together."""
    if not len(keys):
        return {}
    least, kinds = keys.min(), JUDGED + 1
    cells = np.bincount((keys - least) * kinds + rows["outcome"], minlength=(np.ptp(keys) + 1) * kinds)
    counts = cells.reshape(-1, kinds)[:, :JUDGED]
    used = np.flatnonzero(counts.any(axis=1))
    return dict(zip((used + least).tolist(), counts[used].tolist(), strict=True))


def _table(tallies: dict[str, Tally]) -> dict[str, Figures]:
    return {name: Figures.of(tallies[name]) for name in most_used(tallies, len(tallies))}
