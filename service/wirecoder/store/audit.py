"""How far the audit's figures can be trusted: their intervals, and how much of the audit editors answer."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from wirecoder.domain.intervals import interval
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.verdict import Score
from wirecoder.support import clock

WINDOW_DAYS = 7

Interval = tuple[float, float]


class AuditResponse(Struct):
    """Over the last seven days. A story that was killed or replaced unjudged, or has no text, is not `marked`."""

    answered: int
    marked: int


def window_start() -> int:
    """The start of the last seven days, in UTC and with today."""
    return (clock.now() // clock.DAY - WINDOW_DAYS + 1) * clock.DAY


def response(audits: Sequence[Score], ledger: Ledger, snapshot: Snapshot) -> AuditResponse:
    since = window_start()
    answered = sum(score.at >= since for score in audits)
    unjudged = (drawn := ledger.audited(since)) - snapshot.judged(drawn)
    return AuditResponse(answered, answered + len(unjudged - snapshot.killed(unjudged)))


def intervals(audits: Sequence[Score], counted: Callable[[str], bool] = lambda _: True) -> dict[str, Interval | None]:
    """The 95% intervals of `precision` and `recall`, over the codes that are `counted`."""

    def count(codes: list[str]) -> int:
        return sum(map(counted, codes))

    return {
        "precision": interval([(count(score.right), count(score.wrong)) for score in audits]),
        "recall": interval([(count(score.right), count(score.missed)) for score in audits]),
    }
