"""Follows a ledger entry back to its assignment, and that back to its story."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from msgspec import Struct

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.interface import Broker, Record
from wirecoder.domain.messages import Assignment, Story
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_stories
from wirecoder.store.ledger import Entry
from wirecoder.support.errors import BadInput

Place = tuple[str, int, int]


class Sighting(Struct):
    """`story` is None once the stories topic has let it go."""

    assignment: Assignment
    story: Story | None


async def look_up(
    broker: Broker, assignments_topic: str, entries: Collection[Entry], mapping: FieldMapping | None
) -> dict[Entry, Sighting]:
    """Leaves out entries whose assignments are gone. Checks all it reads, since a topic may have been made again."""
    records = await fetch_all(broker, ((assignments_topic, entry.partition, entry.offset) for entry in entries))
    sightings = {}
    for entry in entries:
        record = records.get((assignments_topic, entry.partition, entry.offset))
        assignment = read_assignment(record) if record else None
        if assignment and assignment.assignment_id == entry.assignment_id:
            sightings[entry] = Sighting(assignment, None)

    sources = [(source, sighting) for sighting in sightings.values() if (source := sighting.assignment.source)]
    records = await fetch_all(broker, ((source.topic, source.partition, source.offset) for source, _ in sources))

    @cache
    def stories_at(place: Place) -> list[Story]:
        try:
            return read_stories(records[place].value, mapping)
        except (KeyError, BadInput):
            return []

    def read() -> None:
        for source, sighting in sources:
            for story in stories_at((source.topic, source.partition, source.offset))[source.item :][:1]:
                if (story.id, story.version) == (sighting.assignment.story_id, sighting.assignment.story_version):
                    sighting.story = story

    if sources:
        await asyncio.to_thread(read)
    return sightings


async def fetch_all(broker: Broker, places: Iterable[Place]) -> dict[Place, Record]:
    wanted = defaultdict(set)
    for topic, partition, offset in places:
        wanted[topic, partition].add(offset)
    found = await asyncio.gather(*(broker.fetch(*partition, offsets) for partition, offsets in wanted.items()))
    return {(record.topic, record.partition, record.offset): record for some in found for record in some.values()}
