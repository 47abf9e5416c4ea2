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
from wirecoder.brokers.interface import Watcher
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import patiently
from wirecoder.brokers.kafka.packing import ResultPartitioner, fit_outcome, parcels
from wirecoder.brokers.kafka.pipeline import Run, Work, worked_pages
from wirecoder.brokers.kafka.producer import Producer
from wirecoder.brokers.kafka.reading import Reader
from wirecoder.brokers.kafka.resuming import resume_offset
from wirecoder.brokers.kafka.topics import Layout, layout_of
from wirecoder.brokers.policy import BATCH_BYTES
from wirecoder.support.backoff import Backoff
from wirecoder.support.tasks import all_of, cancel_when_set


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
        self._layouts: dict[str, Layout] = {}
        self._story_partitions = 0
        self._backoff = Backoff()
        # Stored with each offset, to tell afterwards whether a commit that seemed to fail was the one that landed.
        self._signature = uuid.uuid4().hex
        self._in_doubt: tuple[int, Run] | None = None

    async def hold(self, released: asyncio.Event) -> None:
        cluster, transactional_id = self._shift.cluster, f"{self._group}.{self._topics.stories}.{self._partition}"
        while not released.is_set():
            async with self._backoff.on_outage(self._shift.watcher.interrupted, released):
                with closing(Client(cluster)) as client, closing(Producer(cluster, transactional_id)) as producer:
                    offset = await cancel_when_set(self._acquire(client, producer), released)
                    if offset is not None:
                        await self._work_from(offset, client, producer, released)

    async def _acquire(self, client: Client, producer: Producer) -> int:
        """Returns the offset to go on from."""
        topics = self._topics
        for topic in (topics.assignments, topics.dead_letters):
            self._layouts[topic] = await patiently(partial(layout_of, client, topics, topic))
        self._story_partitions = len(await client.leaders(topics.stories))
        # 1. Start the producer. From here on, no earlier holder can commit.
        await producer.start()
        # 2. Only then read the offset.
        stored = await patiently(partial(client.committed_offset, self._group, topics.stories, self._partition))
        if self._in_doubt and stored == (self._in_doubt[0], self._signature):
            _count(self._in_doubt[1])
        self._in_doubt = None
        return stored[0] if stored else await resume_offset(client, topics, self._partition)

    async def _work_from(self, offset: int, client: Client, producer: Producer, released: asyncio.Event) -> None:
        """Returns when the partition is released, or when the producer is no longer safe to use."""
        shift, partition = self._shift, self._partition
        reader = Reader(client, self._topics.stories, {partition: offset}, shift.watcher.skipped, shift.fetch_bytes)
        async with aclosing(worked_pages(reader.pages(), shift.work, released)) as runs:
            async for run in runs:
                last_page, _ = run[-1]
                if last_page.positions[partition] != offset:
                    offset = last_page.positions[partition]
                    await self._commit(producer, run, offset)
                shift.advanced(partition, last_page.lag)
                self._backoff.reset()
                if producer.has_stray_request:
                    return

    async def _commit(self, producer: Producer, run: Run, offset: int) -> None:
        partitioner = ResultPartitioner(self._topics, self._layouts, self._partition, self._story_partitions)
        for page, outcome in run:
            results = fit_outcome(outcome.messages, page.records, self._layouts, self._topics.dead_letters)
            partitioner.add(page.records, results)
        packed = parcels(partitioner.by_partition, self._layouts)
        source = TopicPartition(self._topics.stories, self._partition)
        self._in_doubt = offset, run
        await producer.commit(packed, self._group, source, offset, self._signature)
        self._in_doubt = None
        _count(run)


def _count(run: Run) -> None:
    for _, outcome in run:
        outcome.committed()
