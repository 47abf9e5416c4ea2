"""Precision and recall over time, from the stories that editors have judged."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.tally import Tally, most_used
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import scoreboard
from wirecoder.store.audit import AuditResponse, Interval, intervals, response
from wirecoder.store.coding import Score, tallies_by
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock
from wirecoder.web.desk.cards import labels_of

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
    snapshot: Snapshot, ledger: Ledger, vocabulary: Vocabulary, since: int, scheme: str | None, code: str | None
) -> Trend:
    scheme, code = scheme and normal_code(scheme), code and normal_code(code)

    def in_scheme(each: str) -> bool:
        return scheme in (None, scheme_of(each))

    def chosen(each: str) -> bool:
        return in_scheme(each) and code in (None, each)

    scores = scoreboard.scores(snapshot.session, since, vocabulary)
    concerned = [score for score in scores if not (scheme or code) or any(map(chosen, _codes(score)))]
    audits = [score for score in concerned if score.audit]
    times = [score.at for score in scores] or [0]
    step = next((step for step in _STEPS if max(times) - min(times) <= step * _MOST_STEPS), _STEPS[-1])
    samples = tallies_by(scores, lambda score, each: score.audit if chosen(each) else None)
    steps = tallies_by(scores, lambda score, each: score.at // step * step if chosen(each) else None)
    by_code = tallies_by(scores, lambda _, each: each if in_scheme(each) and each != scoreboard.UNNAMED else None)
    return Trend(
        len(concerned),
        Figures.of(samples[True] + samples[False]),
        len(audits),
        Figures.of(samples[True]),
        intervals(audits, chosen),
        response(scoreboard.audit_scores(snapshot.session), ledger, snapshot),
        step // 1000,
        [Step(clock.moment(start), Figures.of(steps[start])) for start in sorted(steps)],
        _table(tallies_by(scores, lambda _, each: scheme_of(each))),
        _table(by_code),
        labels_of(by_code, vocabulary),
    )


def _codes(score: Score) -> Sequence[str]:
    return *score.right, *score.wrong, *score.missed


def _table(tallies: dict[str, Tally]) -> dict[str, Figures]:
    return {name: Figures.of(tallies[name]) for name in most_used(tallies, len(tallies))}
