"""The calls loop: tells every replica of the assignments given over HTTP, as any of them may read the feedback.

The calls topic is a help and no more. Without it a request is still answered, and its own replica remembers it.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import aclosing, suppress

import msgspec

from wirecoder.brokers.interface import Broker, Outgoing, Page, Record
from wirecoder.runtime.health import LoopHealth
from wirecoder.store.calls import Call, Calls
from wirecoder.support.errors import Unavailable, WirecoderError
from wirecoder.support.iterables import batched
from wirecoder.support.tasks import Signal, all_of, first_of, wait_for_event

log = logging.getLogger(__name__)

_KEY = b"calls"
"""One key keeps all calls in order of time."""

_CALLS_PER_MESSAGE = 100
_MOST_WAITING = 100_000
_REST_SECONDS = 0.05
"""Between writes, so that the calls to a busy replica share them."""

_STOP_SECONDS = 2
_LOOK_AGAIN_SECONDS = 60
_PATIENCE_SECONDS = 10
"""A topic that can be read gives a page twice a second."""

_decode = msgspec.msgpack.Decoder(list[Call]).decode


class CallSender:
    """Publishes the calls that this replica answers. No request waits for it."""

    def __init__(self, broker: Broker, topic: str) -> None:
        self._broker, self._topic = broker, topic
        self._unsent: deque[Call] = deque(maxlen=_MOST_WAITING)
        self._noted = Signal()
        self._is_failing = False

    def note(self, calls: Sequence[Call]) -> None:
        if not self._unsent:
            self._noted.fire()
        self._unsent.extend(calls)

    async def run(self, stop: asyncio.Event) -> None:
        await first_of(self._keep_sending(), stop.wait())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._send(), _STOP_SECONDS)

    async def _keep_sending(self) -> None:
        while True:
            await self._noted.until(lambda: self._unsent)
            await self._send()
            await asyncio.sleep(_REST_SECONDS)

    async def _send(self) -> None:
        """Calls that cannot be published are given up, with one warning for each spell of failures."""
        if not (calls := _drained(self._unsent)):
            return
        values = map(msgspec.msgpack.encode, batched(calls, _CALLS_PER_MESSAGE))
        try:
            await self._broker.publish([Outgoing(self._topic, _KEY, value) for value in values])
            self._is_failing = False
        except asyncio.CancelledError:
            self._unsent.extendleft(reversed(calls))
            raise
        except WirecoderError as error:
            if not self._is_failing:
                log.warning("other replicas will score these calls only by their assignment_id: %s", error)
            self._is_failing = True


class CallReader:
    """Keeps `calls` up to date with the topic, and with what this replica has answered itself."""

    def __init__(self, calls: Calls, broker: Broker, topic: str, health: LoopHealth) -> None:
        self._calls, self._broker, self._topic, self._health = calls, broker, topic, health
        self._unsaved: deque[Call] = deque(maxlen=_MOST_WAITING)
        self._saving = asyncio.Lock()
        self._positions: dict[int, int] = {}
        self._moved = Signal()
        self._was_seen = asyncio.Event()
        self._is_stuck = False

    def note(self, calls: Sequence[Call]) -> None:
        self._unsaved.extend(calls)

    async def about(self, ids: Collection[str]) -> dict[str, list[Call]]:
        """For each story, newest first, the latest of the calls that have been answered by now."""
        await self._save()
        await self._catch_up()
        return await asyncio.to_thread(self._calls.about, ids)

    async def run(self) -> None:
        await all_of(self._health.retry(self._read), self._health.retry(self._keep_saving))

    async def _catch_up(self) -> None:
        """Learning does not wait for a topic that can be seen but not read."""
        ends = await self._ends()
        while not self._is_stuck and any(self._positions.get(each, 0) < end for each, end in ends.items()):
            await wait_for_event(moved := self._moved.next_firing(), _PATIENCE_SECONDS)
            self._is_stuck = not moved.is_set()

    async def _ends(self) -> dict[int, int]:
        """Empty if the topic cannot be seen, as when this user has no access to it."""
        try:
            ends = await self._broker.end_offsets(self._topic)
        except Unavailable:
            return {}
        self._was_seen.set()
        return ends

    async def _read(self) -> None:
        while not (self._was_seen.is_set() or await self._ends()):
            await wait_for_event(self._was_seen, _LOOK_AGAIN_SECONDS)
        saved = await asyncio.to_thread(self._calls.positions)
        async with aclosing(self._broker.follow(self._topic, saved)) as pages:
            async for page in pages:
                if page.records:
                    await self._add(page)
                self._positions, self._is_stuck = page.positions, False
                self._moved.fire()

    async def _add(self, page: Page) -> None:
        """This replica's own calls come back in the order in which they were noted, and need not be saved twice."""
        async with self._saving:
            calls = await asyncio.to_thread(self._add_read, page)
            for call in calls:
                if self._unsaved and self._unsaved[0] == call:
                    self._unsaved.popleft()

    def _add_read(self, page: Page) -> list[Call]:
        calls = list(_calls_in(page.records))
        self._calls.add(calls, page.positions)
        return calls

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(1)
            await self._save()

    async def _save(self) -> None:
        async with self._saving:
            if calls := _drained(self._unsaved):
                await asyncio.to_thread(self._calls.add, calls, {})


def _drained(calls: deque[Call]) -> list[Call]:
    taken = list(calls)
    calls.clear()
    return taken


def _calls_in(records: Sequence[Record]) -> Iterator[Call]:
    for record in records:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            yield from _decode(record.value or b"")
