"""The only module that reads the time, so that a test can set it.

Stored times are whole milliseconds since the epoch, as Kafka's are.
"""

import time
from datetime import UTC, datetime, timedelta

DAY = 86_400_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1_000_000


def monotonic() -> float:
    """Seconds from an arbitrary start, for deadlines and durations."""
    return time.monotonic()


def milliseconds(moment: datetime) -> int:
    return (in_zone(moment) - _EPOCH) // timedelta(milliseconds=1)


def moment(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def in_zone(moment: datetime) -> datetime:
    """A time with no zone is UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
