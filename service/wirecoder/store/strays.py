"""Recovers the facts that version 0.1.0 wrote to other partitions, after some were added to the training topic.

The store is partition 0 alone. Version 0.1.0 wrote by key to every partition, and read back only that one.
"""

import asyncio
from contextlib import aclosing

from wirecoder.brokers.interface import Broker, Outgoing, Record
from wirecoder.store import facts
from wirecoder.store.cache import Cache


async def adopt_strays(broker: Broker, topic: str, cache: Cache, positions: dict[int, int]) -> int:
    """Copy to partition 0 each stray that is newer than the cache's record with its key. Returns how many.

    The cache must have caught up. `positions` says how far the other partitions have been read, and is moved on.
    """
    ends = await broker.end_offsets(topic)
    unread = {partition: end for partition, end in ends.items() if partition and end > positions.get(partition, 0)}
    if not unread:
        return 0
    newest: dict[str, Record] = {}
    async with aclosing(broker.follow(topic, positions | {0: ends[0]})) as pages:
        async for page in pages:
            for record in page.records:
                if record.partition and (fact := facts.read(record)) and not isinstance(fact, facts.FormatStamp):
                    newest[fact.key] = record
            if all(page.positions.get(partition, 0) >= end for partition, end in unread.items()):
                break

    def missing() -> list[Record]:
        with cache.snapshot() as snapshot:
            stored = snapshot.record_timestamps(newest)
        return [record for key, record in newest.items() if record.timestamp > stored.get(key, -1)]

    strays = sorted(await asyncio.to_thread(missing), key=lambda record: record.timestamp)
    if strays:
        await broker.publish([Outgoing(topic, record.key, record.value) for record in strays])
    positions.update(unread)
    return len(strays)
