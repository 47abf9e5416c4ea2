"""The `Broker` protocol, implemented on the SQLite tables."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.embedded.access import TablesThread, group_lock, open_tables
from wirecoder.brokers.embedded.tables import Position, Tables
from wirecoder.brokers.embedded.tail import Tail
from wirecoder.brokers.interface import Broker, Outcome, Outgoing, Page, Pause, Record, Subscription, Watcher
from wirecoder.brokers.pausing import sit_out
from wirecoder.brokers.policy import IDLE_SECONDS, RETENTION_MS, check_size
from wirecoder.brokers.rush import Rush
from wirecoder.domain import limits
from wirecoder.domain.registered_schema import Registry
from wirecoder.support import clock
from wirecoder.support.backoff import Backoff
from wirecoder.support.errors import WirecoderError
from wirecoder.support.sharing import Shared
from wirecoder.support.tasks import wait_for_event

FILE_NAME = "broker.sqlite"

_POLL_SECONDS = 0.01
"""How soon another process's write is noticed. This process's own are noticed at once."""

_RETENTION_CHECK_SECONDS = 60

_Write = tuple[Sequence[Outgoing], Position | None]


@asynccontextmanager
async def open_embedded(connection: Connection) -> AsyncIterator[Broker]:
    try:
        connection.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise WirecoderError(f"cannot make the data folder {connection.data}: {error.strerror}") from None
    path, training = connection.data / FILE_NAME, connection.topics.training
    async with open_tables(path, training) as writer, open_tables(path, training) as reader:
        broker = EmbeddedBroker(connection, writer, reader)
        polling = asyncio.create_task(broker.poll_for_writes())
        try:
            yield broker
        finally:
            polling.cancel()
            broker.close()


class EmbeddedBroker:
    registry: Registry | None = None

    def __init__(self, connection: Connection, writer: TablesThread, reader: TablesThread) -> None:
        self._connection, self._writer, self._reader = connection, writer, reader
        self._writes: Shared[_Write, None] = Shared(self._commit)
        self._tails: defaultdict[str, Tail] = defaultdict(Tail)
        self._rush = Rush()
        self._retention_due = 0.0

    def close(self) -> None:
        self._writes.close()

    async def create_topics(self) -> None:
        """Nothing to do: a topic is created by its first message."""

    async def publish(self, messages: Sequence[Outgoing]) -> None:
        for message in messages:
            check_size(message, limits.RECORD_BYTES)
        await self._writes.result_of((messages, None))

    async def end_offsets(self, topic: str) -> dict[int, int]:
        return {0: await self._reader.run(lambda tables: tables.end(topic))}

    async def stable_offsets(self, topic: str) -> dict[int, int]:
        """A transaction here takes no offsets until it commits."""
        return await self.end_offsets(topic)

    async def segment_ms(self, topic: str) -> int | None:
        return None

    async def fetch(self, topic: str, partition: int, offsets: Collection[int]) -> dict[int, Record]:
        return await self._reader.run(lambda tables: tables.read_offsets(topic, offsets)) if partition == 0 else {}

    async def follow(self, topic: str, positions: Mapping[int, int]) -> AsyncGenerator[Page]:
        position, max_wait, backoff = positions.get(0, 0), 0.0, Backoff()
        while True:
            async with backoff.on_outage():
                page = await self._next_page(topic, position, max_wait)
                position, max_wait = page.positions[0], IDLE_SECONDS
                backoff.reset()
                yield page

    async def transform(
        self, work: Callable[[Sequence[Record]], Awaitable[Outcome]], watcher: Watcher, stop: asyncio.Event
    ) -> None:
        await self._run_group(self._connection.topics.stories, self._connection.code_group, work, watcher, stop)

    async def consume(
        self,
        work: Callable[[Sequence[Record]], Awaitable[None]],
        watcher: Watcher,
        stop: asyncio.Event,
        subscription: Subscription | None = None,
    ) -> None:
        async def with_nothing_to_publish(records: Sequence[Record]) -> Outcome:
            await work(records)
            return Outcome((), lambda: None)

        chosen = subscription or Subscription(self._connection.topics.corrections, self._connection.learn_group)
        await self._run_group(chosen.topic, chosen.group, with_nothing_to_publish, watcher, stop)

    async def _run_group(
        self,
        topic: str,
        group: str,
        work: Callable[[Sequence[Record]], Awaitable[Outcome]],
        watcher: Watcher,
        stop: asyncio.Event,
    ) -> None:
        """Process `topic` until `stop` is set. A batch's results and the group's new offset are one transaction."""
        backoff, committed = Backoff(), None
        with group_lock(self._connection.data, group):
            while not stop.is_set():
                async with backoff.on_outage(watcher.interrupted, stop):
                    # After a failure, only the file knows how far the group got.
                    position, committed = committed, None
                    await self._enforce_retention()
                    if position is None:
                        position = await self._writer.run(lambda tables: tables.position(topic, group))
                    page = await self._next_page(topic, position, IDLE_SECONDS)
                    if page.records:
                        outcome = await work(page.records)
                        reached = outcome.pause.offset if outcome.pause else page.positions[0]
                        messages = [*outcome.messages, *(each.message() for each in outcome.enriched)]
                        await self._writes.result_of((messages, Position(topic, group, reached)))
                        committed = reached
                        outcome.committed()
                        if outcome.pause:
                            await self._sit_out(topic, outcome.pause, watcher, stop)
                            continue
                    watcher.advanced(page.lag)
                    backoff.reset()
                    if topic == self._connection.topics.stories:
                        await self._rush.give_way(page)

    async def _sit_out(self, topic: str, pause: Pause, watcher: Watcher, stop: asyncio.Event) -> None:
        async def report_progress() -> None:
            await self._enforce_retention()
            watcher.advanced((await self.end_offsets(topic))[0] - pause.offset)

        await sit_out(pause, report_progress, stop)

    async def _commit(self, writes: list[_Write]) -> list[None]:
        """All that is waiting to be written shares one transaction, and so one wait for the disk."""
        messages = [message for some, _ in writes for message in some]
        self._rush.note(sum(some[0].topic == self._connection.topics.stories for some, _ in writes if some))
        positions = [position for _, position in writes if position]
        for topic, records in (await self._writer.run(lambda tables: tables.append(messages, positions))).items():
            if topic == self._connection.topics.training:
                self._tails[topic].forget()  # A record there may have been erased by a later one.
            else:
                self._tails[topic].add(records)
        return [None] * len(writes)

    async def _next_page(self, topic: str, position: int, max_wait: float) -> Page:
        """The records from `position`, waiting at most `max_wait` seconds for there to be some."""
        deadline, tail = clock.monotonic() + max_wait, self._tails[topic]
        while True:
            changed = tail.changed.next_firing()
            if page := tail.page(position):
                return page
            if position != tail.end or clock.monotonic() >= deadline:
                page = await self._reader.run(lambda tables: tables.page(topic, position))
                if page.positions[0] != position or clock.monotonic() >= deadline:
                    return page
            await wait_for_event(changed, deadline - clock.monotonic())

    async def poll_for_writes(self) -> None:
        """Wake waiting readers when another process commits. Runs until it is cancelled."""
        seen = None
        while True:
            with suppress(WirecoderError):  # The next read hits the same failure, and reports it.
                if (data_version := await self._writer.run(Tables.data_version)) != seen:
                    seen = data_version
                    self._forget_tails()
            await asyncio.sleep(_POLL_SECONDS)

    def _forget_tails(self) -> None:
        for tail in self._tails.values():
            tail.forget()

    async def _enforce_retention(self) -> None:
        """Delete expired records, a limited number at each call. Once none is left, check only once a minute."""
        if clock.monotonic() < self._retention_due:
            return
        topics, before = self._connection.topics, clock.now() - RETENTION_MS
        readers = {
            topics.stories: self._connection.code_group,
            topics.corrections: self._connection.learn_group,
            topics.assignments: None,
            topics.dead_letters: None,
            topics.calls: None,
            **({topics.enriched: None} if topics.enriched else {}),
            **({topics.final: self._connection.final_group} if topics.final else {}),
        }
        dropped = 0
        for topic, group in readers.items():
            dropped += await self._writer.run(partial(Tables.expire, topic=topic, before=before, group=group))
        if dropped:
            self._forget_tails()
        else:
            await self._writer.run(Tables.truncate_wal)
            self._retention_due = clock.monotonic() + _RETENTION_CHECK_SECONDS
