"""The latest stories on the wire, from which a fit with `--meaning` learns. They are read afresh for each fit."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import aclosing, suppress

from wirecoder.brokers.interface import Broker, Record
from wirecoder.domain.archive import current_stories
from wirecoder.domain.messages import Story
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.settings import Settings
from wirecoder.store.ledger import RETENTION
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock
from wirecoder.support.errors import BadInput, Unavailable

MOST_MESSAGES = 10_000

_WORTH_FITTING = 50
"""A model is refitted as soon as the wire has brought this many messages, and as many as the model was fitted on."""

_LOOK_SECONDS = 2
_READ_SECONDS = 120


class RecentWire:
    def __init__(self, broker: Broker, settings: Settings) -> None:
        self._broker, self._settings = broker, settings
        self._topic = settings.connection.topics.stories
        self._end = self._read_to = self._fitted_to = 0
        """Each is a sum of offsets."""
        self._read = self._fitted_on = 0
        self._look_at = 0.0

    async def look(self) -> None:
        """See how far the topic has got, unless that was seen just now. An outage is left to the other loops."""
        if clock.monotonic() >= self._look_at:
            self._look_at = clock.monotonic() + _LOOK_SECONDS
            with suppress(Unavailable):
                self._end = sum((await self._broker.stable_offsets(self._topic)).values())

    def is_due(self, *, timer: bool) -> bool:
        new = self._end - self._fitted_to
        is_outgrown = self._fitted_on < MOST_MESSAGES / 2 and new >= max(_WORTH_FITTING, self._fitted_on)
        return is_outgrown or (timer and new != 0)

    def fitted(self) -> None:
        """The stories that were read last are now in the serving model."""
        self._fitted_to, self._fitted_on = self._read_to, self._read

    async def stories(self) -> list[Story]:
        """Oldest first. Those that the wire itself holds or kills are left out."""
        ends = await self._broker.stable_offsets(self._topic)
        total = max(sum(ends.values()), MOST_MESSAGES)
        starts = {partition: end - end * MOST_MESSAGES // total for partition, end in ends.items()}
        try:
            async with asyncio.timeout(_READ_SECONDS):
                records = await self._records(starts, ends)
        except TimeoutError:
            raise Unavailable(f"could not read the latest stories of {self._topic}") from None
        self._end = self._read_to = sum(ends.values())
        self._read = len(records)
        return await asyncio.to_thread(self._stories_in, records)

    async def _records(self, positions: dict[int, int], ends: dict[int, int]) -> list[Record]:
        records: list[Record] = []
        async with aclosing(self._broker.follow(self._topic, positions)) as pages:
            while any(positions.get(partition, 0) < end for partition, end in ends.items()):
                page = await anext(pages)
                records += page.records
                positions = positions | page.positions
        return records

    def _stories_in(self, records: Sequence[Record]) -> list[Story]:
        retention = self._settings.retention
        since = clock.now() - (min(RETENTION, 1000 * retention) if retention else RETENTION)
        stories: list[Story] = []
        for record in sorted(records, key=lambda record: record.timestamp):
            with suppress(BadInput):  # The code loop makes a dead letter of it.
                if record.timestamp >= since:
                    stories += read_stories(record.value, self._settings.mapping, self._broker.registry, record.key)
        return current_stories(stories)


def withdrawn(snapshot: Snapshot, ids: Iterable[str]) -> set[str]:
    """Those of the ids, and of the ids that they are linked to, whose stories the store has as held or killed."""
    ids = set(ids)
    links = snapshot.links(ids)
    states = snapshot.states(ids.union(*links))
    gone = {id for id, state in states.items() if state in ("held", "killed")}
    return gone.union(*(link for link in links if not gone.isdisjoint(link)))
