"""One fetch request, and the committed records in its response. The caller keeps the position.

aiokafka's consumer is not used because it advances its positions before it hands the records over, so that an error
loses them, and because it stops for good at a transaction marker that compaction has emptied.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from aiokafka import errors

from wirecoder.brokers.interface import Record
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.internals import requests
from wirecoder.brokers.kafka.internals.records import RecordBatch, committed_batches
from wirecoder.support.errors import Unavailable


@dataclass(frozen=True)
class FetchedRange:
    """The committed batches of one partition from offset `start` up to `stop`, still compressed."""

    topic: str
    partition: int
    start: int
    stop: int
    last_stable_offset: int
    batches: list[RecordBatch]

    def records(self) -> Iterator[Record]:
        return chain.from_iterable(map(self.records_in, self.batches))

    def records_in(self, batch: RecordBatch) -> list[Record]:
        return batch.records(self.topic, self.partition, self.start)


async def fetch(
    client: Client, node: int, topic: str, positions: Mapping[int, int], size: int, wait: float = 0
) -> dict[int, FetchedRange | None]:
    """About `size` bytes from partitions that `node` leads, waiting up to `wait` seconds for there to be any.

    A partition maps to None if its position is out of range.
    """
    doing = f"read {topic}"
    response = await client.send(
        doing, requests.fetch(topic, positions, size, int(wait * 1000)), node, may_wait=wait > 0
    )
    client.check(doing, response.error_code)
    ranges: dict[int, FetchedRange | None] = {}
    for partition, error_code, last_stable_offset, aborted, data in response.partitions:
        if error_code == errors.OffsetOutOfRangeError.errno:
            ranges[partition] = None
            continue
        client.check(doing, error_code)
        start = positions[partition]
        try:
            batches, stop = committed_batches(data, aborted, start)
        except errors.CorruptRecordException:
            raise Unavailable(f"cannot {doing}: damaged data after {partition}:{start}") from None
        ranges[partition] = FetchedRange(topic, partition, start, stop, last_stable_offset, batches)
    return ranges


async def fetch_one(
    client: Client, topic: str, partition: int, position: int, size: int, wait: float = 0
) -> FetchedRange | None:
    """As `fetch`, for one partition."""
    ranges = await fetch(client, await client.leader(topic, partition), topic, {partition: position}, size, wait)
    if partition not in ranges:
        raise Unavailable(f"cannot read {topic}: Kafka is holding this client to a quota")
    return ranges[partition]
