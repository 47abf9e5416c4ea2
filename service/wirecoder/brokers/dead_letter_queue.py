"""Lists the dead letters, once for each source, and replays them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from datetime import datetime

from msgspec import Struct

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import TIMESTAMP_HEADER, DeadLetter, read_dead_letter
from wirecoder.brokers.interface import Broker, Outgoing, Record
from wirecoder.support import clock

REPLAYED_HEADER = "wirecoder.replayed"
"""Marks a receipt in the dead-letter topic, which keeps a second `--replay` from sending a message twice."""

_EXCERPT_BYTES = 200


class Listing(Struct):
    """`source` is TOPIC:PARTITION:OFFSET."""

    source: str
    at: datetime
    reason: str
    message: str
    key: str | None
    excerpt: str | None
    cut: bool
    replayed: bool = False


class DeadLetterQueue:
    def __init__(self, broker: Broker, topics: Topics) -> None:
        self._broker = broker
        self._topic = topics.dead_letters
        self._places: dict[str, tuple[int, int]] = {}

    async def letters(self) -> list[Listing]:
        """Oldest first."""
        listings: dict[str, Listing] = {}
        replayed = set()
        async for record in self._records():
            if letter := read_dead_letter(record):
                listing = _listing(letter, record)
                listings.setdefault(listing.source, listing)
                self._places[listing.source] = record.partition, record.offset
            else:
                replayed.add(dict(record.headers).get(REPLAYED_HEADER))
        for source, listing in listings.items():
            listing.replayed = source.encode() in replayed
        return sorted(listings.values(), key=lambda listing: listing.at)

    async def replay(self, listings: Sequence[Listing]) -> list[Listing]:
        """Gives back those that cannot be replayed, because they were cut and their source has expired."""
        lost = []
        for listing in listings:
            record = await self._fetch(self._topic, *self._places[listing.source])
            letter = record and read_dead_letter(record)
            made = [header for header in record.headers if header[0] == TIMESTAMP_HEADER] if record else []
            if letter and letter.cut:
                record = await self._fetch(letter.source.topic, letter.source.partition, letter.source.offset)
            if not letter or not record:
                lost.append(listing)
                continue
            await self._broker.publish([Outgoing(letter.source.topic, record.key, record.value, made)])
            await self._broker.publish(
                [Outgoing(self._topic, None, None, [(REPLAYED_HEADER, listing.source.encode())])]
            )
        return lost

    async def _fetch(self, topic: str, partition: int, offset: int) -> Record | None:
        return (await self._broker.fetch(topic, partition, [offset])).get(offset)

    async def _records(self) -> AsyncIterator[Record]:
        ends = await self._broker.end_offsets(self._topic)
        async with aclosing(self._broker.follow(self._topic, {})) as pages:
            async for page in pages:
                for record in page.records:
                    yield record
                if all(page.positions.get(partition, 0) >= end for partition, end in ends.items()):
                    return


def _listing(letter: DeadLetter, record: Record) -> Listing:
    key, excerpt = (part and part[:_EXCERPT_BYTES].decode(errors="replace") for part in (letter.key, letter.value))
    source = f"{letter.source.topic}:{letter.source.partition}:{letter.source.offset}"
    return Listing(
        source, clock.moment(record.timestamp), letter.reason, letter.message, key or None, excerpt or None, letter.cut
    )
