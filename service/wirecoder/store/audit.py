"""How far the audit's figures can be trusted: their intervals, and how much of the audit editors answer."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from wirecoder.domain.intervals import interval
from wirecoder.store.coding import Score
from wirecoder.store.ledger import Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory, histories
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


def response(judged_at: Iterable[int], ledger: Ledger, snapshot: Snapshot) -> AuditResponse:
    """From the times at which audit stories were first judged."""
    since = window_start()
    answered = sum(at >= since for at in judged_at)
    drawn = ledger.drawn_for_audit(since)
    unjudged = drawn.keys() - snapshot.judged(drawn)
    # Most have one assignment and nothing else. Only the rest have a history that could take them out of the audit.
    eventful = {story_id for story_id in unjudged if drawn[story_id]} | snapshot.states(unjudged).keys()
    awaited = sum(_awaits_audit(history, since) for history in set(histories(eventful, ledger, snapshot).values()))
    return AuditResponse(answered, answered + len(unjudged - eventful) + awaited + _calls_awaited(ledger, snapshot))


def _calls_awaited(ledger: Ledger, snapshot: Snapshot) -> int:
    """Of the stories drawn over HTTP, those that the wire does not have, and that are neither judged nor gone."""
    drawn = ledger.calls.drawn_for_audit(window_start())
    gone = {story_id for story_id, state in snapshot.states(drawn).items() if state in ("killed", "replaced")}
    return len(drawn.difference(ledger.mentioned(drawn), snapshot.judged(drawn), gone))


def _awaits_audit(history: StoryHistory, since: int) -> bool:
    entry = history.latest_entry
    return bool(
        entry and entry.review == "audit" and entry.at >= since and not history.life.killed and not history.is_judged
    )


def intervals(audits: Sequence[Score]) -> dict[str, Interval | None]:
    return intervals_of([(len(score.right), len(score.wrong), len(score.missed)) for score in audits])


def intervals_of(stories: Sequence[Sequence[int]]) -> dict[str, Interval | None]:
    """The 95% intervals of `precision` and `recall`, from each story's counts of right, wrong and missed codes."""
    return {
        "precision": interval([(right, wrong) for right, wrong, _ in stories]),
        "recall": interval([(right, missed) for right, _, missed in stories]),
    }
