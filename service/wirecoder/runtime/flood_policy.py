"""When a partition of stories pauses instead of making dead letters, and what ends the pause.

A partition pauses only where it has nothing good to code, so a pause costs no good story more than a moment. What it
holds stays in the stories topic, and a replica that can read it codes it in order, with no replay.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

PauseCause = Literal["flood", "bug"]
"""A long run of dead letters; or an unexpected error, with no sign that any story at all can be coded."""


class Verdict(Enum):
    """What came of one message."""

    CODED = auto()
    WITHDRAWN = auto()
    """It holds only kills. They skip most of the coder, and so do not show that it works."""
    REFUSED = auto()
    CRASHED = auto()

    @property
    def failed(self) -> bool:
        return self in (Verdict.REFUSED, Verdict.CRASHED)


@dataclass(frozen=True)
class FloodPolicy:
    run: int = 100
    """So many dead letters in a row on one partition are a flood."""

    oldest_seconds: float = 3 * 24 * 3600
    """Once a held message is so old, the pause gives way, well before Kafka's seven days of retention would lose it."""

    notice_seconds: float = 3600
    """However old the messages are, an operator has this long to answer the alert."""

    look_seconds: float = 1
    """How often a paused partition looks for a reason to go on."""

    def is_flood(self, verdicts: Sequence[Verdict]) -> bool:
        """Whether messages that follow each other in a partition end in a flood."""
        return failures_at_end(verdicts) >= self.run

    def must_give_way(self, paused_seconds: float, age_seconds: float) -> bool:
        """The age is that of the first message held. Unlike the time paused, no restart or rebalance resets it."""
        return paused_seconds >= self.notice_seconds and max(age_seconds, paused_seconds) >= self.oldest_seconds


def failures_at_end(verdicts: Sequence[Verdict]) -> int:
    return next((count for count, verdict in enumerate(reversed(verdicts)) if not verdict.failed), len(verdicts))


def suggests_bug(verdicts: Sequence[Verdict]) -> bool:
    """One story that crashes among others that are coded is at fault itself."""
    return Verdict.CRASHED in verdicts and Verdict.CODED not in verdicts


def ends_pause(cause: PauseCause, verdict: Verdict) -> bool:
    """Whether a message that waits behind a pause is reason to go on, and so to make dead letters of those before."""
    return verdict is Verdict.CODED if cause == "bug" else not verdict.failed
