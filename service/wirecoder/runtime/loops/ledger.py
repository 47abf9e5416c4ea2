"""The ledger loop: reads every assignment, for learning and for the desk."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing

from wirecoder.brokers.interface import Record
from wirecoder.runtime.health import LoopHealth
from wirecoder.runtime.loops.calls import CallReader
from wirecoder.store.ledger import RETENTION, Entry, Ledger, entries_of
from wirecoder.store.published import Fetcher
from wirecoder.support import clock
from wirecoder.support.tasks import Signal, all_of, wait_for_event

log = logging.getLogger(__name__)

_PRUNE_SECONDS = 60

_REST_SECONDS = 0.02
"""Between pages at the end of the log. A page of one assignment costs about as much as one of a hundred."""


class LedgerLoop:
    def __init__(self, ledger: Ledger, fetcher: Fetcher, calls: CallReader, health: LoopHealth) -> None:
        self.ledger = ledger
        self.fetcher = fetcher
        self.calls = calls
        self._broker = fetcher.broker
        self._topic = fetcher.assignments_topic
        self._health = health
        self._positions: dict[int, int] = {}
        self._moved = Signal()
        self._awaited = asyncio.Event()

    async def run(self, act: Callable[[Sequence[Entry]], Awaitable[None]] | None) -> None:
        """The position is saved only after `act` has seen the entries before it, so a crash loses no kill."""
        await all_of(self._health.retry(lambda: self._read(act)), self.calls.run())

    async def catch_up(self) -> None:
        """Return once the ledger has every assignment that an editor could have seen by now."""
        ends = await self._broker.end_offsets(self._topic)
        while any(self._positions.get(each, 0) < end for each, end in ends.items()):
            self._awaited.set()
            await self._moved.next_firing().wait()

    async def prune(self) -> None:
        while True:
            await asyncio.sleep(_PRUNE_SECONDS)
            await self._health.retry(lambda: asyncio.to_thread(self.ledger.prune, clock.now() - RETENTION))

    async def _read(self, act: Callable[[Sequence[Entry]], Awaitable[None]] | None) -> None:
        if not await self._is_same_log():
            log.warning("%s has been deleted, cut short or restored: reading it again from its start", self._topic)
            await asyncio.to_thread(self.ledger.clear)
        saved = await asyncio.to_thread(self.ledger.positions)
        async with aclosing(self._broker.follow(self._topic, saved)) as pages:
            async for page in pages:
                entries = await self._add(page.records) if page.records else []
                self._positions = page.positions
                self._awaited.clear()
                self._moved.fire()
                if entries and act:
                    await act(entries)
                if page.positions != saved:
                    saved = dict(page.positions)
                    await asyncio.to_thread(self.ledger.save_positions, saved)
                self._health.advanced(page.lag)
                if entries and not page.lag:
                    await wait_for_event(self._awaited, _REST_SECONDS)

    async def _is_same_log(self) -> bool:
        """Whether the ledger was read from this log. Its last entry must be there unchanged, or have aged out."""
        positions, ends = await asyncio.to_thread(self.ledger.positions), await self._broker.end_offsets(self._topic)
        if any(position > ends.get(partition, 0) for partition, position in positions.items()):
            return False
        if (entry := await asyncio.to_thread(self.ledger.last_added)) is None:
            return True
        found = await self._broker.fetch(self._topic, entry.partition, [entry.offset])
        return all(record.timestamp == entry.at for record in found.values())

    async def _add(self, records: Sequence[Record]) -> Sequence[Entry]:
        entries = await self.fetcher.with_holds(await asyncio.to_thread(entries_of, records))
        await asyncio.to_thread(self.ledger.add, entries)
        return entries
