"""Where to resume when the group has no committed offset: it is new, or its offsets expired while no replica ran.

Starting from the first story would code a week of news twice. Every assignment and dead letter names its source
offset, so the newest of them shows how far the work got. They may be in any partition, so all are searched.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import read_dead_letter
from wirecoder.brokers.interface import Record
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.failures import REQUEST_SECONDS
from wirecoder.brokers.kafka.fetching import fetch_one
from wirecoder.brokers.kafka.reading import read_offsets
from wirecoder.brokers.policy import BATCH_BYTES, BATCH_RECORDS
from wirecoder.domain.messages import Source
from wirecoder.support.errors import Unavailable

_CLOCK_SKEW_MS = 1000
"""How much later than its result a story may be stamped and still match it, as a feed's clock may run ahead."""


async def resume_offset(client: Client, topics: Topics, partition: int) -> int:
    """The offset after the newest story with a result, if that story is still in the topic. Else the log's start."""
    start = await client.start_offset(topics.stories, partition)
    oldest = await _first_record(client, topics.stories, partition, start)
    if oldest is None:
        return start

    def source_here(record: Record) -> Source | None:
        found = read_dead_letter(record) if record.topic == topics.dead_letters else read_assignment(record)
        source = found.source if found else None
        return source if source and (source.topic, source.partition) == (topics.stories, partition) else None

    resume_at = start
    for topic in (topics.assignments, topics.dead_letters):
        for output_partition in await client.leaders(topic):
            # Nothing published before the oldest story arrived can be about a story that is still there.
            newest = await _newest(client, topic, output_partition, oldest.timestamp - _CLOCK_SKEW_MS, source_here)
            if newest is not None:
                result, offset = newest
                story = (await read_offsets(client, topics.stories, partition, [offset])).get(offset)
                if story is not None and _is_source_of(story, result):
                    resume_at = max(resume_at, offset + 1)
    return resume_at


def _is_source_of(story: Record, result: Record) -> bool:
    """False if the stories topic was recreated, so that the offset now holds a later story with another id."""
    # An assignment's id begins with its message's timestamp. A binary message need not spell out its story's id.
    if (assignment := read_assignment(result)) and assignment.assignment_id.startswith(f"{story.timestamp}-"):
        return True
    if result.key == story.key:
        return story.timestamp <= result.timestamp + _CLOCK_SKEW_MS
    return story.timestamp <= result.timestamp and (result.key or b"") in (story.value or b"")


async def _first_record(client: Client, topic: str, partition: int, start: int) -> Record | None:
    while (fetched := await fetch_one(client, topic, partition, start, 1)) and fetched.stop > start:
        for record in fetched.records():
            return record
        start = fetched.stop
    return None


async def _newest(
    client: Client, topic: str, partition: int, since: int, source_of: Callable[[Record], Source | None]
) -> tuple[Record, int] | None:
    """The newest record, stamped `since` or later, for which `source_of` finds a source, and that source's offset."""
    async with aclosing(_backwards(client, topic, partition)) as records:
        async for record in records:
            if record.timestamp < since:
                break
            if source := source_of(record):
                return record, source.offset
    return None


async def _backwards(client: Client, topic: str, partition: int) -> AsyncGenerator[Record]:
    """Every committed record, newest first. Waits for open transactions, as later records cannot be read before."""
    first, stop = await client.start_offset(topic, partition), await client.end_offset(topic, partition)
    while stop > first:
        start = position = max(first, stop - BATCH_RECORDS)
        window: list[Record] = []
        while position < stop:
            fetched = await fetch_one(client, topic, partition, position, BATCH_BYTES, wait=REQUEST_SECONDS / 2)
            if fetched is None or fetched.stop == position:
                raise Unavailable(f"cannot yet read {topic} to its end, to learn which stories are coded")
            window += (record for record in fetched.records() if record.offset < stop)
            position = fetched.stop
        for record in reversed(window):
            yield record
        stop = start
