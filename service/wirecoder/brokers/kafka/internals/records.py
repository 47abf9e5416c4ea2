"""Kafka's record batches as they are fetched and sent, and the hash that chooses a key's partition."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from aiokafka import AIOKafkaProducer, errors
from aiokafka.codec import snappy_encode
from aiokafka.partitioner import murmur2
from aiokafka.record import MemoryRecords
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from wirecoder.brokers.interface import Outgoing, Record


def hash_key(key: bytes) -> int:
    """The hash that Java's default partitioner takes modulo the number of partitions."""
    return int(murmur2(key) & 0x7FFFFFFF)


def set_snappy_block_bytes(size: int) -> None:
    """How much of a batch every producer in this process compresses in one call. Readers take blocks of any size."""
    builder_module: Any = sys.modules[DefaultRecordBatchBuilder.__module__]
    builder_module.snappy_encode = partial(snappy_encode, xerial_blocksize=size)


def batch_of(producer: AIOKafkaProducer, messages: Sequence[Outgoing]) -> object:
    """For `send_batch`. It goes straight to the compiled builder, whose wrapper would treble the cost."""
    batch = producer.create_batch()
    append = batch._builder.append
    for offset, message in enumerate(messages):
        if append(offset, None, message.key, message.value, [*message.headers]) is None:
            raise errors.MessageSizeTooLargeError
    batch._relative_offset = len(messages)
    return batch


class RecordBatch:
    """One batch, which stays compressed until its records are asked for. They can be asked for only once."""

    __slots__ = ("_batch",)

    def __init__(self, batch: Any) -> None:
        self._batch = batch

    @property
    def next_offset(self) -> int:
        return int(self._batch.next_offset)

    def records(self, topic: str, partition: int, position: int) -> list[Record]:
        """The records at `position` and after. A fetch returns whole batches, so there may be earlier ones."""
        batch, found = self._batch, []
        try:
            for r in batch:
                if (offset := r.offset) >= position:
                    headers = [(name, value or b"") for name, value in r.headers] if r.headers else ()
                    found.append(Record(topic, partition, offset, r.timestamp or 0, r.key, r.value, headers))
        except UnicodeDecodeError:
            # Kafka accepts a header whose name is not UTF-8, and aiokafka cannot read past one. The rest of the
            # batch is returned as empty records, which become dead letters that give the messages' offsets.
            rest = range(found[-1].offset + 1 if found else max(position, batch.base_offset), batch.next_offset)
            found += [Record(topic, partition, offset, batch.max_timestamp, None, None, ()) for offset in rest]
        return found


def committed_batches(data: bytes, aborted: list[tuple[int, int]], position: int) -> tuple[list[RecordBatch], int]:
    """The batches that hold committed records, and the offset to fetch next, which is `position` if there is no data.

    `aborted` gives the producer id and first offset of each aborted transaction, which lasts until that producer's
    next transaction marker. Raises `CorruptRecordException` if a batch is damaged.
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
            batches.append(RecordBatch(batch))
        position = max(position, batch.next_offset)
    return batches, position
