"""Watches the topics that are written in transactions for one left open, which stops every `read_committed` reader."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.interface import Broker
from wirecoder.runtime.activity import Activity
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable

log = logging.getLogger(__name__)

_LOOK_SECONDS = 5

_OVERDUE_SECONDS = 60
"""Kafka aborts a dead replica's transaction within about half of this."""


class Standstills:
    """Since when each partition of one topic has had the same stable offset, short of its end.

    On a busy topic some transaction is nearly always open, but never the same one at two looks.
    """

    def __init__(self) -> None:
        self._since: dict[tuple[int, int], float] = {}

    def look(self, ends: Mapping[int, int], stable: Mapping[int, int], now: float) -> dict[tuple[int, int], float]:
        """How long each partition and offset has stood. `ends` must have been read before `stable`."""
        behind = [(partition, offset) for partition, offset in stable.items() if offset < ends.get(partition, 0)]
        self._since = {place: self._since.get(place, now) for place in behind}
        return {place: now - since for place, since in self._since.items()}


async def watch_transactions(broker: Broker, topics: Topics, activity: Activity) -> None:
    """Runs until it is cancelled. In an outage, which other loops report, the figures stay as they were."""
    watched = {"assignments": (topics.assignments, Standstills()), "dead_letters": (topics.dead_letters, Standstills())}
    reported: set[tuple[str, int, int]] = set()
    while True:
        for label, (topic, standstills) in watched.items():
            with suppress(Unavailable):
                ends = await broker.end_offsets(topic)
                ages = standstills.look(ends, await broker.stable_offsets(topic), clock.monotonic())
                activity.open_transaction.labels(label).set(max(ages.values(), default=0))
                overdue = {(topic, *place) for place, age in ages.items() if age >= _OVERDUE_SECONDS}
                for place in overdue - reported:
                    log.error("a transaction left open at %s:%d:%d is holding back readers", *place)
                reported |= overdue
        await asyncio.sleep(_LOOK_SECONDS)
