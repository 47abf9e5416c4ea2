"""Proves that a cache was read from the log that it is about to follow.

A position alone proves nothing: a log that was restored from a backup, or deleted and made again, has the same name
and in time the same offsets. So a cache keeps a few of the records that it has read, and they are looked up again.
"""

from collections.abc import Sequence
from contextlib import aclosing
from typing import NamedTuple

from wirecoder.brokers.interface import Broker

KEPT = 16
"""How many of the newest records a cache keeps, besides the log's first."""


class Anchor(NamedTuple):
    offset: int
    timestamp: int
    key: bytes


async def is_same_log(broker: Broker, topic: str, position: int, anchors: Sequence[Anchor]) -> bool:
    """For partition 0 of a compacted topic, which a cache has read up to `position`."""
    end = (await broker.end_offsets(topic)).get(0, 0)
    if end < position:
        return False
    found = await broker.fetch(topic, 0, [anchor.offset for anchor in anchors]) if anchors else {}
    if not {Anchor(record.offset, record.timestamp, record.key or b"") for record in found.values()} <= {*anchors}:
        return False
    newest = [anchor for anchor in anchors if anchor.offset] or anchors
    if not newest or any(anchor.offset in found for anchor in newest):
        return True
    # Compaction removes a record only if a later one has its key.
    keys = {anchor.key for anchor in newest}
    async with aclosing(broker.follow(topic, {0: position})) as pages:
        async for page in pages:
            keys.difference_update(record.key for record in page.records)
            if not keys or page.positions.get(0, 0) >= (await broker.end_offsets(topic)).get(0, 0):
                break
    return not keys
