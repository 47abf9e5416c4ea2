"""Exactly once: a producer commits only work that began at an offset read after that same producer was started.

Each partition of the stories topic has one transactional id, whoever holds it. The group only spreads the load;
it is the producer's epoch that keeps everyone else out, even a replica that does not know it was replaced.
"""

import asyncio
import uuid
from contextlib import aclosing, closing
from functools import partial

from aiokafka import TopicPartition

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Outcome, Watcher
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import patiently
from wirecoder.brokers.kafka.packing import fit_outcome, parcels
from wirecoder.brokers.kafka.pipeline import Work, unless_released, worked_pages
from wirecoder.brokers.kafka.producer import Producer
from wirecoder.brokers.kafka.reading import Reader
from wirecoder.brokers.kafka.resuming import resume_offset
from wirecoder.brokers.kafka.topics import Layout, layout_of
from wirecoder.brokers.policy import BATCH_BYTES, Backoff
from wirecoder.errors import Unavailable
from wirecoder.together import all_of


class Shift:
    """The partitions that a replica holds between two rebalances."""

    def __init__(
        self, cluster: Cluster, connection: Connection, work: Work, watcher: Watcher, partitions: list[int]
    ) -> None:
        self.cluster, self.connection, self.work, self.watcher = cluster, connection, work, watcher
        # Memory is bounded for the replica, however many partitions it holds.
        self.fetch_bytes = min(BATCH_BYTES, 3 * BATCH_BYTES // len(partitions))
        self._lags = dict.fromkeys(partitions, 0)
        self._silent = set(partitions)

    async def run(self, released: asyncio.Event) -> None:
        await all_of(*(Holder(self, partition).hold(released) for partition in self._lags))

    def advanced(self, partition: int, lag: int) -> None:
        self._lags[partition] = lag
        self._silent.discard(partition)
        if not self._silent:
            self._silent = set(self._lags)
            self.watcher.advanced(sum(self._lags.values()))


class Holder:
    """One partition, acquired afresh after every failure."""

    def __init__(self, shift: Shift, partition: int) -> None:
        self._shift, self._partition = shift, partition
        self._topics, self._group = shift.connection.topics, shift.connection.code_group
        self._signature = uuid.uuid4().hex
        self._backoff = Backoff()
        self._in_doubt: tuple[int, list[Outcome]] = (-1, [])

    async def hold(self, released: asyncio.Event) -> None:
        while not released.is_set():
            producer = Producer(self._shift.cluster, self._transactional_id())
            try:
                with closing(Client(self._shift.cluster)) as client:
                    await self._work(client, producer, released)
            except Unavailable as outage:
                producer.drop()
                self._shift.watcher.interrupted(str(outage))
                await self._backoff.pause(released)
            finally:
                producer.drop()

    def _transactional_id(self) -> str:
        return f"{self._group}.{self._topics.stories}.{self._partition}"

    async def _acquire(self, client: Client, producer: Producer) -> int:
        """Returns the offset to go on from."""
        # 1. Start the producer. From here on, no earlier holder can commit.
        await producer.start()
        # 2. Only then read the offset. It also tells whether a commit that failed had landed after all.
        stored = await patiently(lambda: client.stored_offset(self._group, self._topics.stories, self._partition))
        (offset, outcomes), self._in_doubt = self._in_doubt, (-1, [])
        if stored == (offset, self._signature):
            for outcome in outcomes:
                outcome.committed()
        return stored[0] if stored else await resume_offset(client, self._topics, self._partition)

    async def _work(self, client: Client, producer: Producer, released: asyncio.Event) -> None:
        topics, partition, shift = self._topics, self._partition, self._shift
        layouts: dict[str, Layout] = {}

        async def prepare() -> int:
            for topic in (topics.assignments, topics.dead_letters):
                layouts[topic] = await patiently(partial(layout_of, client, topics, topic))
            return await self._acquire(client, producer)

        stored = await unless_released(prepare(), released)
        if stored is None:
            return
        beside = (partition, len(await client.leaders(topics.stories)))
        reader = Reader(client, topics.stories, {partition: stored}, shift.watcher.skipped, shift.fetch_bytes)
        async with aclosing(worked_pages(reader.pages(), shift.work, released)) as runs:
            async for run in runs:
                last, _ = run[-1]
                if (offset := last.positions[partition]) != stored:
                    messages = [
                        message
                        for page, outcome in run
                        for message in fit_outcome(outcome.messages, page.records, layouts, topics.dead_letters)
                    ]
                    self._in_doubt = (offset, [outcome for _, outcome in run])
                    source = TopicPartition(topics.stories, partition)
                    await producer.commit(
                        parcels(messages, layouts, beside), self._group, source, offset, self._signature
                    )
                    stored, self._in_doubt = offset, (-1, [])
                    for _, outcome in run:
                        outcome.committed()
                shift.advanced(partition, last.lag)
                self._backoff.reset()
                if producer.has_stray_request:
                    return
