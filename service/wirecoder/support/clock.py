"""The only module that reads the time, so that a test can set it.

Stored times are whole milliseconds since the epoch, as Kafka's are.
"""

import time
from datetime import UTC, datetime, timedelta

DAY = 86_400_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

EARLIEST, LATEST = -62_135_596_800_000, 253_402_300_799_999
"""The start of the year 1 and the end of 9999, in UTC: the range of a `datetime`."""


def now() -> int:
    return time.time_ns() // 1_000_000


def monotonic() -> float:
    """Seconds from an arbitrary start, for deadlines and durations."""
    return time.monotonic()


def milliseconds(moment: datetime) -> int:
    return (in_zone(moment) - _EPOCH) // timedelta(milliseconds=1)


def moment(milliseconds: int) -> datetime:
    """In UTC. A time beyond the range of a `datetime`, as a message's timestamp may be, becomes the nearest within."""
    return _EPOCH + timedelta(milliseconds=min(max(milliseconds, EARLIEST), LATEST))


def in_zone(moment: datetime) -> datetime:
    """A time with no zone is UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
