"""Prepares messages for the producer: chooses partitions, splits them into batches, and deals with oversized ones."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby

from msgspec import Struct

from wirecoder.brokers.assignments import AssignmentReader
from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import CUT_HEADER, dead_letter, read_dead_letter, source_of
from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.brokers.kafka.internals.records import hash_key
from wirecoder.brokers.kafka.topics import TopicInfo
from wirecoder.brokers.policy import size_of
from wirecoder.domain.messages import Source
from wirecoder.support.errors import BadInput, Unavailable

PRODUCE_BYTES = 256 * 1024
"""Larger batches write no faster, and a reader who wants one record must fetch its whole batch."""

_RECORD_OVERHEAD = 64
"""An allowance for the bytes that Kafka's format adds to each record."""

_MIN_ASSIGNMENT_LIMIT = 256 * 1024
"""If an assignment is too large for a limit below this, the topic is misconfigured. Otherwise the story is refused."""

ProduceBatch = tuple[str, int, list[Outgoing]]
"""A topic, a partition, and messages for one batch."""


ByPartition = dict[tuple[str, int], list[Outgoing]]
"""Messages under their topic and partition, in the order in which they are to be written."""


def partition_by_key(messages: Sequence[Outgoing], topic_info: Mapping[str, TopicInfo]) -> ByPartition:
    """Each key goes to the partition that Java's clients choose. Messages with no key share a random one."""
    counts = {topic: info.partitions for topic, info in topic_info.items()}
    keyless = random.getrandbits(31)
    by_partition: ByPartition = defaultdict(list)
    for message in messages:
        count = counts[message.topic]
        by_partition[message.topic, _partition_for(message.key, count, keyless) if count > 1 else 0].append(message)
    return by_partition


class ResultPartitioner:
    """Chooses partitions for the assignments and dead letters that come from one partition of the stories topic.

    A result keeps its source's partition number if it has its source's key and the two topics have the same number
    of partitions. That keeps each key together with no hashing, and the transaction touches fewer partitions.
    Any other result goes by its own key: a story that was not keyed by its id may have its versions in several
    partitions, and its assignments must still land in one.
    """

    def __init__(
        self, topics: Topics, topic_info: Mapping[str, TopicInfo], partition: int, story_partitions: int
    ) -> None:
        self._topics, self._topic_info = topics, topic_info
        self._partition, self._story_partitions = partition, story_partitions
        self.by_partition: ByPartition = defaultdict(list)

    def add(self, records: Sequence[Record], results: Sequence[Outgoing]) -> None:
        """Add a page's results to `by_partition`. They must be in the order that `Outcome` asks for."""
        dead_letters = self._topics.dead_letters
        assignments = [result for result in results if result.topic != dead_letters]
        if len(assignments) < len(results):
            letters = [result for result in results if result.topic == dead_letters]
            self._add(dead_letters, letters, have_source_keys=True)
            refused = set(map(_refused_offset, letters))
            records = [record for record in records if record.offset not in refused]
        topic, source_keys = self._topics.assignments, [record.key for record in records]
        if [assignment.key for assignment in assignments] == source_keys:
            self._add(topic, assignments, have_source_keys=True)
        elif self._topic_info[topic].partitions != self._story_partitions or not any(source_keys):
            self._add(topic, assignments, have_source_keys=False)
        else:
            # Only a page with a mix of keys, or with several stories in a message, pays to decode its assignments.
            key_at = {record.offset: record.key for record in records}
            for same, some in groupby(assignments, lambda each: key_at[_source_offset(each)] == each.key):
                self._add(topic, list(some), have_source_keys=same)

    def add_with_source_keys(self, results: Sequence[Outgoing]) -> None:
        for topic, some in groupby(results, lambda result: result.topic):
            self._add(topic, list(some), have_source_keys=True)

    def _add(self, topic: str, results: list[Outgoing], *, have_source_keys: bool) -> None:
        count = self._topic_info[topic].partitions
        if count == 1 or (have_source_keys and count == self._story_partitions):
            self.by_partition[topic, self._partition % count] += results
        else:
            for result in results:
                self.by_partition[topic, _partition_for(result.key, count, self._partition)].append(result)


def _partition_for(key: bytes | None, count: int, keyless: int) -> int:
    return (keyless if key is None else hash_key(key)) % count


def split_into_batches(by_partition: ByPartition, topic_info: Mapping[str, TopicInfo]) -> Iterator[ProduceBatch]:
    """Cut each partition's messages, in order, into batches that their topic accepts."""
    for (topic, partition), messages in by_partition.items():
        max_bytes, first = min(PRODUCE_BYTES, topic_info[topic].max_bytes), 0
        starts = list(accumulate([size + _RECORD_OVERHEAD for size in map(size_of, messages)], initial=0))
        while first < len(messages):
            end = max(first + 1, bisect_right(starts, starts[first] + max_bytes) - 1)
            yield topic, partition, messages[first:end]
            first = end


def truncate_dead_letter(letter: Outgoing, max_bytes: int) -> Outgoing:
    """Cut the key and value to fit `max_bytes`, and mark the letter as cut. Its headers still locate the original."""
    if size_of(letter) <= max_bytes:
        return letter
    headers = list((dict(letter.headers) | {CUT_HEADER: b"true"}).items())
    left = max(0, max_bytes - size_of(Outgoing(letter.topic, None, None, headers)))
    key = letter.key and letter.key[: left // 2]
    return Outgoing(letter.topic, key, letter.value and letter.value[: left - len(key or b"")], headers)


def enforce_size_limits(
    messages: Sequence[Outgoing], records: Sequence[Record], topic_info: Mapping[str, TopicInfo], dead_letters: str
) -> Sequence[Outgoing]:
    """The results of a batch of `records`, changed so that each fits its topic.

    If an assignment is too large, one dead letter replaces all the assignments from its record. A dead letter that
    is too large is truncated. Raises `Unavailable` if the assignments topic's limit is unreasonably low.
    """
    too_large = [message for message in messages if size_of(message) > topic_info[message.topic].max_bytes]
    if not too_large:
        return messages
    oversized_offsets = set()
    for message in too_large:
        if message.topic != dead_letters:
            if topic_info[message.topic].max_bytes < _MIN_ASSIGNMENT_LIMIT:
                raise Unavailable(f"an assignment does not fit {message.topic}: raise max.message.bytes")
            oversized_offsets.add(_source_offset(message))
    by_offset = {record.offset: record for record in records}
    refusal = BadInput("its assignment is too large for the assignments topic", "too_large")
    fitted = []
    for message in messages:
        if (
            oversized_offsets
            and message.topic != dead_letters
            and (offset := _source_offset(message)) in oversized_offsets
        ):
            if (record := by_offset.pop(offset, None)) is None:
                continue
            message = dead_letter(dead_letters, refusal, source_of(record), record.key, record.value)
        fitted.append(
            truncate_dead_letter(message, topic_info[dead_letters].max_bytes)
            if message.topic == dead_letters
            else message
        )
    return fitted


class _HasSource(Struct):
    source: Source


_read_source = AssignmentReader(_HasSource)


def _source_offset(assignment: Outgoing) -> int:
    found = _read_source(_as_record(assignment))
    assert found is not None, "a story's assignment names its source"
    return found.source.offset


def _refused_offset(letter: Outgoing) -> int:
    found = read_dead_letter(_as_record(letter))
    assert found is not None, "a dead letter names its source"
    return found.source.offset


def _as_record(message: Outgoing) -> Record:
    return Record(message.topic, 0, 0, 0, message.key, message.value, message.headers)
