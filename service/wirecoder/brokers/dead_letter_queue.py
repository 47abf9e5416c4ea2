"""Lists dead letters and replays them. A message that was refused twice is listed once."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from datetime import datetime

from msgspec import Struct

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import TIMESTAMP_HEADER, DeadLetter, read_dead_letter
from wirecoder.brokers.interface import Broker, Outgoing, Record
from wirecoder.support import clock

REPLAYED_HEADER = "wirecoder.replayed"
"""Marks a receipt: a record in the dead-letter topic that names a replayed letter, so that `--replay` skips it."""

_EXCERPT_BYTES = 200


class DeadLetterSummary(Struct):
    """One line of `wirecoder dead-letters`. `source` is the refused message's TOPIC:PARTITION:OFFSET."""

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
        self._locations: dict[str, tuple[int, int]] = {}

    async def letters(self) -> list[DeadLetterSummary]:
        """Every dead letter in the topic, oldest first."""
        summaries: dict[str, DeadLetterSummary] = {}
        replayed = set()
        async for record in self._records():
            if letter := read_dead_letter(record):
                summary = _summarise(letter, record)
                summaries.setdefault(summary.source, summary)
                self._locations[summary.source] = record.partition, record.offset
            else:
                replayed.add(dict(record.headers).get(REPLAYED_HEADER))
        for source, summary in summaries.items():
            summary.replayed = source.encode() in replayed
        return sorted(summaries.values(), key=lambda summary: summary.at)

    async def replay(self, summaries: Sequence[DeadLetterSummary]) -> list[DeadLetterSummary]:
        """Publish each message again to its own topic. The summaries must come from this object's `letters`.

        Returns those that cannot be replayed, because the letter was cut and its source has expired.
        """
        lost = []
        for summary in summaries:
            record = await self._fetch(self._topic, *self._locations[summary.source])
            letter = record and read_dead_letter(record)
            timestamp_headers = [header for header in record.headers if header[0] == TIMESTAMP_HEADER] if record else []
            if letter and letter.cut:
                record = await self._fetch(letter.source.topic, letter.source.partition, letter.source.offset)
            if not letter or not record:
                lost.append(summary)
                continue
            await self._broker.publish([Outgoing(letter.source.topic, record.key, record.value, timestamp_headers)])
            await self._broker.publish(
                [Outgoing(self._topic, None, None, [(REPLAYED_HEADER, summary.source.encode())])]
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


def _summarise(letter: DeadLetter, record: Record) -> DeadLetterSummary:
    key, excerpt = (part and part[:_EXCERPT_BYTES].decode(errors="replace") for part in (letter.key, letter.value))
    source = f"{letter.source.topic}:{letter.source.partition}:{letter.source.offset}"
    return DeadLetterSummary(
        source, clock.moment(record.timestamp), letter.reason, letter.message, key or None, excerpt or None, letter.cut
    )
