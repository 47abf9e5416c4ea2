"""One fetch, and the committed records in its answer. Nothing here keeps a position, so nothing can lose one.

aiokafka's consumer moves positions before it hands records over, and stops for good at a transaction marker that
compaction has emptied.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from aiokafka import errors
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.record import MemoryRecords

from wirecoder.brokers.interface import Record
from wirecoder.brokers.kafka.client import Client
from wirecoder.support.errors import Unavailable

_READ_COMMITTED = 1


@dataclass(frozen=True)
class Stretch:
    """The offsets from `start` up to `stop` of one partition, still compressed. `stable` is how far it can be read."""

    topic: str
    partition: int
    start: int
    stop: int
    stable: int
    batches: list[Any]

    def records(self) -> Iterator[Record]:
        for batch in self.batches:
            yield from self.records_in(batch)

    def records_in(self, batch: Any) -> Iterator[Record]:
        topic, partition, position = self.topic, self.partition, self.start
        try:
            for r in batch:
                if (offset := r.offset) >= position:
                    headers = [(name, value or b"") for name, value in r.headers] if r.headers else ()
                    position = offset + 1
                    yield Record(topic, partition, offset, r.timestamp or 0, r.key, r.value, headers)
        except UnicodeDecodeError:
            # Kafka lets in a header whose name is not UTF-8, and aiokafka cannot read past one. The rest of the
            # batch comes out empty, to become dead letters that say where the messages are.
            for offset in range(max(position, batch.base_offset), batch.next_offset):
                yield Record(topic, partition, offset, batch.max_timestamp, None, None, ())


async def fetch(
    client: Client, node: int, topic: str, positions: Mapping[int, int], size: int, wait: float = 0
) -> dict[int, Stretch | None]:
    """About `size` bytes from partitions that `node` leads. None for a position that is outside the log."""
    doing = f"read {topic}"
    wanted = [(partition, position, size) for partition, position in positions.items()]
    request = FetchRequest(int(wait * 1000), 1, size, _READ_COMMITTED, [(topic, wanted)])
    reply = await client.ask(doing, request, node, may_wait=wait > 0)
    client.check(doing, reply.error_code)
    stretches: dict[int, Stretch | None] = {}
    for _, partitions in reply.topics:
        for partition, error_code, _, stable, _, aborted, *_, data in partitions:
            if error_code == errors.OffsetOutOfRangeError.errno:
                stretches[partition] = None
                continue
            client.check(doing, error_code)
            try:
                batches, stop = _committed(data or b"", aborted or [], positions[partition])
            except errors.CorruptRecordException:
                raise Unavailable(f"cannot {doing}: damaged data after {partition}:{positions[partition]}") from None
            stretches[partition] = Stretch(topic, partition, positions[partition], stop, stable, batches)
    return stretches


async def fetch_one(
    client: Client, topic: str, partition: int, position: int, size: int, wait: float = 0
) -> Stretch | None:
    stretches = await fetch(client, await client.leader(topic, partition), topic, {partition: position}, size, wait)
    if partition not in stretches:
        raise Unavailable(f"cannot read {topic}: Kafka is holding this client to a quota")
    return stretches[partition]


def _committed(data: bytes, aborted: list[tuple[int, int]], position: int) -> tuple[list[Any], int]:
    """The batches that hold committed records, and the offset after the last batch of any kind.

    `aborted` gives the producer and first offset of each aborted transaction. It runs to that producer's next marker.
    """
    upcoming = sorted(aborted, key=lambda transaction: -transaction[1])
    aborting, batches, log = set(), [], MemoryRecords(data)
    while log.has_next():
        batch = log.next_batch()
        if not batch.validate_crc():
            raise errors.CorruptRecordException
        while upcoming and upcoming[-1][1] < batch.next_offset:
            aborting.add(upcoming.pop()[0])
        if batch.is_control_batch:
            aborting.discard(batch.producer_id)
        elif not (batch.is_transactional and batch.producer_id in aborting):
            batches.append(batch)
        position = max(position, batch.next_offset)
    return batches, position
