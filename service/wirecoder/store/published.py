"""Fetches the assignment that a ledger entry stands for, and the story that it was made from."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.interface import Broker, Record
from wirecoder.domain.messages import AssignedCode, Assignment, Story
from wirecoder.domain.spelling import normal_code
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_stories
from wirecoder.store.ledger import Entry
from wirecoder.support import clock
from wirecoder.support.errors import BadInput

Address = tuple[str, int, int]
"""A topic, a partition and an offset."""


class Published(Struct):
    """`story` is None once it has left the stories topic."""

    assignment: Assignment
    story: Story | None


@dataclass(frozen=True)
class Fetcher:
    broker: Broker
    assignments_topic: str
    mapping: FieldMapping | None

    async def fetch(self, entries: Collection[Entry]) -> dict[Entry, Published]:
        """Leaves out entries whose assignments are gone. Checks what it reads, since a topic can be made again."""
        if not entries:
            return {}
        addresses = {entry: (self.assignments_topic, entry.partition, entry.offset) for entry in entries}
        records = await self._records(addresses.values())
        found = await asyncio.to_thread(_assignments, addresses, records)
        sources = (source for each in found.values() if (source := each.assignment.source))
        records = await self._records((source.topic, source.partition, source.offset) for source in sources)
        await asyncio.to_thread(self._add_stories, found.values(), records)
        return found

    async def with_holds(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """An assignment says only that its story was held. How, and until when, is read from the story."""
        fetched = await self.fetch([entry for entry in entries if entry.held])
        if not fetched:
            return entries
        return [_with_hold(entry, fetched.get(entry)) if entry.held else entry for entry in entries]

    async def _records(self, addresses: Iterable[Address]) -> dict[Address, Record]:
        offsets = defaultdict(set)
        for topic, partition, offset in addresses:
            offsets[topic, partition].add(offset)
        found = await asyncio.gather(*(self.broker.fetch(*partition, some) for partition, some in offsets.items()))
        return {(record.topic, record.partition, record.offset): record for some in found for record in some.values()}

    def _add_stories(self, found: Iterable[Published], records: dict[Address, Record]) -> None:
        @cache
        def stories_at(address: Address) -> list[Story]:
            try:
                record = records[address]
                return read_stories(record.value, self.mapping, self.broker.registry, record.key)
            except (KeyError, BadInput):
                return []

        for published in found:
            assignment = published.assignment
            if source := assignment.source:
                for story in stories_at((source.topic, source.partition, source.offset))[source.item : source.item + 1]:
                    if (story.id, story.version) == (assignment.story_id, assignment.story_version):
                        published.story = story


def _assignments(addresses: dict[Entry, Address], records: dict[Address, Record]) -> dict[Entry, Published]:
    found = {}
    for entry, address in addresses.items():
        assignment = read_assignment(records[address]) if address in records else None
        if assignment and assignment.assignment_id == entry.assignment_id:
            found[entry] = Published(_respelt(assignment), None)
    return found


def _respelt(assignment: Assignment) -> Assignment:
    """An earlier version may have published a code in two spellings. The surer counts."""
    codes: dict[str, AssignedCode] = {}
    for assigned in assignment.codes:
        if code := normal_code(assigned.code):
            codes.setdefault(code, replace(assigned, code=code))
    return replace(assignment, codes=list(codes.values()))


def _with_hold(entry: Entry, published: Published | None) -> Entry:
    if published is None or (story := published.story) is None:
        return entry
    embargo = clock.milliseconds(story.embargo_until) if story.embargo_until else None
    return replace(entry, embargo=embargo, withheld=story.status == "withheld")
