"""Precision and recall over time, from the stories that editors have judged."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter

from msgspec import Struct

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.renaming import name_today
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.tally import Tally, most_used
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import scoreboard
from wirecoder.store.audit import AuditResponse, Interval, intervals, response
from wirecoder.store.coding import Score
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
    scores = scoreboard.scores(snapshot.session, since)
    # There are many scores and few codes, so whatever can be is decided once for each code.
    counts = [Counter(codes) for codes in _codes_by_outcome(scores)]
    names = {stored: name_today(stored, vocabulary) for stored in set().union(*counts)}
    in_scheme = {stored for stored, name in names.items() if scheme in (None, scheme_of(name))}
    chosen = {stored for stored in in_scheme if code in (None, names[stored])}

    by_scheme, by_code = defaultdict[str, Tally](Tally), defaultdict[str, Tally](Tally)
    for stored, name in names.items():
        tally = Tally(*(count[stored] for count in counts))
        by_scheme[scheme_of(name)] += tally
        if stored in in_scheme and name != scoreboard.UNNAMED:
            by_code[name] += tally

    step = _step_for([score.at for score in scores])
    if scheme or code:
        scores = [score for score in scores if not chosen.isdisjoint((*score.right, *score.wrong, *score.missed))]
    audits, steps = [score for score in scores if score.audit], _tallies_by_step(scores, step, chosen)
    return Trend(
        len(scores),
        Figures.of(sum(steps.values(), Tally())),
        len(audits),
        Figures.of(_tally(audits, chosen)),
        intervals(audits, chosen.__contains__),
        response(scoreboard.audit_scores(snapshot.session), ledger, snapshot),
        step // 1000,
        [Step(clock.moment(start), Figures.of(steps[start])) for start in sorted(steps) if steps[start] != Tally()],
        _table(by_scheme),
        _table(by_code),
        labels_of(by_code, vocabulary),
    )


def _step_for(times: Sequence[int]) -> int:
    span = max(times, default=0) - min(times, default=0)
    return next((step for step in _STEPS if span <= step * _MOST_STEPS), _STEPS[-1])


def _tallies_by_step(scores: Sequence[Score], step: int, chosen: set[str]) -> dict[int, Tally]:
    grouped = defaultdict(list)
    for score in scores:
        grouped[score.at // step * step].append(score)
    return {start: _tally(some, chosen) for start, some in grouped.items()}


def _tally(scores: Sequence[Score], chosen: set[str]) -> Tally:
    return Tally(*(sum(map(chosen.__contains__, codes)) for codes in _codes_by_outcome(scores)))


def _codes_by_outcome(scores: Sequence[Score]) -> list[Iterator[str]]:
    """The right, the wrong and the missed."""
    return [chain.from_iterable(map(attrgetter(outcome), scores)) for outcome in Tally.__struct_fields__]


def _table(tallies: dict[str, Tally]) -> dict[str, Figures]:
    return {name: Figures.of(tallies[name]) for name in most_used(tallies, len(tallies))}
