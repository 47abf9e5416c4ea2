"""Fitting messages to their topics: which partition, how many to a batch, and what to do with one that is too large."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aiokafka.partitioner import murmur2

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.dead_letters import CUT_HEADER, dead_letter, source_of
from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.brokers.kafka.topics import Layout
from wirecoder.brokers.policy import size_of
from wirecoder.support.errors import BadInput, Unavailable

_BATCH_BYTES = 256 * 1024
"""Larger batches write no faster, and a reader who wants one record must fetch its whole batch."""

_RECORD_OVERHEAD = 64

_AMPLE_ASSIGNMENT = 256 * 1024
"""A topic with less room than this is at fault when an assignment does not fit. With more, the story is."""

Parcel = tuple[str, int, list[Outgoing]]
"""A topic, a partition, and messages for one batch."""


def parcels(
    messages: Sequence[Outgoing], layouts: Mapping[str, Layout], beside: tuple[int, int] | None = None
) -> Iterator[Parcel]:
    """Messages go by key, as Java's clients send them, and keep their order within a partition.

    `beside` is a source partition and how many its topic has. In a topic with as many, messages keep that number,
    which keeps each key together just as well and makes a transaction touch one partition.
    """
    fixed = {topic: 0 for topic, layout in layouts.items() if layout.partitions == 1}
    if beside is not None:
        fixed |= {topic: beside[0] for topic, layout in layouts.items() if layout.partitions == beside[1]}
    keyless = beside[0] if beside else random.getrandbits(31)
    runs = defaultdict(list)
    for message in messages:
        if (partition := fixed.get(message.topic)) is None:
            spread = keyless if message.key is None else murmur2(message.key) & 0x7FFFFFFF
            partition = spread % layouts[message.topic].partitions
        runs[message.topic, partition].append(message)
    for (topic, partition), run in runs.items():
        room, first, size = min(_BATCH_BYTES, layouts[topic].room), 0, 0
        for at, message in enumerate(run):
            needed = size_of(message) + _RECORD_OVERHEAD
            if size and size + needed > room:
                yield topic, partition, run[first:at]
                first, size = at, 0
            size += needed
        yield topic, partition, run[first:]


def cut_to_fit(letter: Outgoing, room: int) -> Outgoing:
    """A dead letter's headers say where the whole message is, so its key and value may be cut."""
    if size_of(letter) <= room:
        return letter
    headers = list((dict(letter.headers) | {CUT_HEADER: b"true"}).items())
    left = max(0, room - size_of(Outgoing(letter.topic, None, None, headers)))
    key = letter.key and letter.key[: left // 2]
    return Outgoing(letter.topic, key, letter.value and letter.value[: left - len(key or b"")], headers)


def fit_outcome(
    messages: Sequence[Outgoing], records: Sequence[Record], layouts: Mapping[str, Layout], dead_letters: str
) -> Sequence[Outgoing]:
    """What a batch of `records` gave rise to, with nothing in it that is too large for its topic.

    A message with a freak assignment becomes one dead letter. Raises `Unavailable` if a topic's limit is too low.
    """
    too_large = [message for message in messages if size_of(message) > layouts[message.topic].room]
    if not too_large:
        return messages
    freaks = set()
    for message in too_large:
        if message.topic != dead_letters:
            if layouts[message.topic].room < _AMPLE_ASSIGNMENT:
                raise Unavailable(f"an assignment does not fit {message.topic}: raise max.message.bytes")
            freaks.add(_source_offset(message))
    by_offset = {record.offset: record for record in records}
    refusal = BadInput("its assignment is too large for the assignments topic", "too_large")
    fitted = []
    for message in messages:
        if freaks and message.topic != dead_letters and (offset := _source_offset(message)) in freaks:
            if (record := by_offset.pop(offset, None)) is None:
                continue
            message = dead_letter(dead_letters, refusal, source_of(record), record.key, record.value)
        fitted.append(cut_to_fit(message, layouts[dead_letters].room) if message.topic == dead_letters else message)
    return fitted


def _source_offset(message: Outgoing) -> int:
    assignment = read_assignment(Record(message.topic, 0, 0, 0, message.key, message.value, message.headers))
    assert assignment is not None and assignment.source is not None, "a story's assignment names its source"
    return assignment.source.offset
