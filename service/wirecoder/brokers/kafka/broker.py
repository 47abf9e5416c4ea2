"""The `Broker` protocol, implemented on Kafka."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, closing
from functools import partial

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Broker, Outcome, Outgoing, Page, Record, Subscription, Watcher
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.consuming import consume_partitions
from wirecoder.brokers.kafka.failures import silence_aiokafka, with_retries
from wirecoder.brokers.kafka.group import GroupMember, run_in_group
from wirecoder.brokers.kafka.publishing import Publisher
from wirecoder.brokers.kafka.reading import Reader, read_offsets
from wirecoder.brokers.kafka.topics import create_missing, segment_ms
from wirecoder.brokers.kafka.transforming import AssignedPartitions
from wirecoder.brokers.policy import IDLE_SECONDS
from wirecoder.domain.registered_schema import Registry
from wirecoder.support.backoff import Backoff

log = logging.getLogger(__name__)

_MISSING_TOPIC_POLL_SECONDS = IDLE_SECONDS / 2

_FAILURES_WORTH_A_WARNING = 5
"""Fewer failures in a row are routine: a leader has moved, or the topic is new."""


@asynccontextmanager
async def open_kafka(addresses: str, connection: Connection) -> AsyncIterator[Broker]:
    silence_aiokafka()
    cluster = Cluster(addresses, connection)
    await cluster.check_reachable()
    watching = asyncio.create_task(cluster.watch_brokers())
    try:
        with closing(Client(cluster)) as client, closing(Publisher(cluster, client, connection.topics)) as publisher:
            yield KafkaBroker(connection, cluster, client, publisher)
    finally:
        watching.cancel()
        await cluster.finish_closing()


class KafkaBroker:
    """One-off calls share one client. Each loop has its own, because its long polls would block other requests."""

    registry: Registry | None = None

    def __init__(self, connection: Connection, cluster: Cluster, client: Client, publisher: Publisher) -> None:
        self._connection, self._cluster, self._client, self._publisher = connection, cluster, client, publisher
        self._warned: set[str] = set()

    async def create_topics(self) -> None:
        # A topic may have been deleted, or made again with other settings, since it was last looked at.
        self._client.invalidate_metadata()
        self._publisher.forget_topics()
        for warning in await with_retries(partial(create_missing, self._client, self._connection.topics)):
            if warning not in self._warned:
                self._warned.add(warning)
                log.warning("%s", warning)

    async def publish(self, messages: Sequence[Outgoing]) -> None:
        await self._publisher.publish(messages)

    async def end_offsets(self, topic: str) -> dict[int, int]:
        return await self._offsets(topic, self._client.end_offset)

    async def stable_offsets(self, topic: str) -> dict[int, int]:
        return await self._offsets(topic, self._client.stable_offset)

    async def _offsets(self, topic: str, offset_of: Callable[[str, int], Awaitable[int]]) -> dict[int, int]:
        async def attempt() -> dict[int, int]:
            partitions = await self._client.leaders(topic)
            offsets = await asyncio.gather(*(offset_of(topic, partition) for partition in partitions))
            return dict(zip(partitions, offsets, strict=True)) or {0: 0}

        return await with_retries(attempt)

    async def segment_ms(self, topic: str) -> int | None:
        return await with_retries(partial(segment_ms, self._client, topic))

    async def fetch(self, topic: str, partition: int, offsets: Collection[int]) -> dict[int, Record]:
        async def attempt() -> dict[int, Record]:
            if partition not in await self._client.leaders(topic):
                return {}
            return await read_offsets(self._client, topic, partition, sorted(offsets))

        return await with_retries(attempt)

    async def follow(self, topic: str, positions: Mapping[int, int]) -> AsyncGenerator[Page]:
        backoff, failures = Backoff(), 0

        def warn_if_lasting(cause: str) -> None:
            nonlocal failures
            failures += 1
            if failures == _FAILURES_WORTH_A_WARNING:
                log.warning("%s; still trying", cause)

        with closing(Client(self._cluster)) as client:
            while True:
                async with backoff.on_outage(warn_if_lasting):
                    if not (partitions := await client.leaders(topic)):
                        positions = {0: 0}
                        yield Page([], {0: 0}, 0)
                        await asyncio.sleep(_MISSING_TOPIC_POLL_SECONDS)
                        continue
                    reader = Reader(client, topic, {partition: positions.get(partition, 0) for partition in partitions})
                    async with aclosing(reader.pages(every_partition=True)) as pages:
                        async for page in pages:
                            positions, failures = dict(page.positions), 0
                            backoff.reset()
                            yield page

    async def transform(
        self, work: Callable[[Sequence[Record]], Awaitable[Outcome]], watcher: Watcher, stop: asyncio.Event
    ) -> None:
        cluster, connection = self._cluster, self._connection

        async def handler(_: GroupMember, partitions: list[int], revoked: asyncio.Event) -> None:
            await AssignedPartitions(cluster, connection, work, watcher, partitions, self._publisher.rush).run(revoked)

        group, topic = connection.code_group, connection.topics.stories
        await run_in_group(cluster, group, topic, connection.session_timeout, handler, watcher, stop)

    async def consume(
        self,
        work: Callable[[Sequence[Record]], Awaitable[None]],
        watcher: Watcher,
        stop: asyncio.Event,
        subscription: Subscription | None = None,
    ) -> None:
        cluster, connection = self._cluster, self._connection
        chosen = subscription or Subscription(connection.topics.corrections, connection.learn_group)
        handler = partial(consume_partitions, cluster, chosen, work, watcher)
        await run_in_group(cluster, chosen.group, chosen.topic, connection.session_timeout, handler, watcher, stop)
