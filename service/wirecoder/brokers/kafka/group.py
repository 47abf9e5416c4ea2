"""Membership of a consumer group. The group only decides which replica reads which partitions.

The aiokafka consumer here keeps every partition paused. Records are fetched by `reading`, so it does not matter how
the consumer moves or resets its own positions.
"""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from contextlib import closing, suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from wirecoder.brokers.interface import Watcher
from wirecoder.brokers.kafka.client import METADATA_SECONDS, Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import REQUEST_SECONDS, kafka_call
from wirecoder.brokers.kafka.internals.network import NetworkClient
from wirecoder.brokers.policy import IDLE_SECONDS
from wirecoder.support.backoff import Backoff
from wirecoder.support.errors import WirecoderError
from wirecoder.support.tasks import abandon, wait_for_event

_REVOKE_GRACE_SECONDS = 10
"""How long work under way may take to finish when partitions are revoked. After that it is dropped, and done again."""

PartitionHandler = Callable[["GroupMember", list[int], asyncio.Event], Coroutine[None, None, None]]
"""Processes the assigned partitions, retrying through outages, until the event is set to revoke them."""


class GroupMember(ConsumerRebalanceListener):  # type: ignore[misc]
    """One membership of the group, which runs the handler for each assignment of partitions. It is not reusable."""

    def __init__(
        self, cluster: Cluster, group: str, topic: str, session_timeout: float, handler: PartitionHandler
    ) -> None:
        self._cluster, self._group, self._topic, self._handler = cluster, group, topic, handler
        rebalance_timeout = max(session_timeout, 2 * _REVOKE_GRACE_SECONDS)
        self._consumer = AIOKafkaConsumer(
            **cluster.settings(
                group_id=group,
                enable_auto_commit=False,
                auto_offset_reset="none",
                session_timeout_ms=int(session_timeout * 1000),
                heartbeat_interval_ms=int(min(1, session_timeout / 6) * 1000),
                rebalance_timeout_ms=int(rebalance_timeout * 1000),
                request_timeout_ms=int((rebalance_timeout + REQUEST_SECONDS / 2) * 1000),
                metadata_max_age_ms=METADATA_SECONDS * 1000,
            )
        )
        cluster.live_brokers.register(NetworkClient.of_consumer(self._consumer))
        self._handling: asyncio.Task[None] | None = None
        self._revoked = asyncio.Event()
        self._leaving = False
        self._handler_failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self, stop: asyncio.Event) -> None:
        """Join the group, and leave it when `stop` is set.

        Raises what the handler raises, or `Unavailable` at the first error that aiokafka does not recover from.
        """
        polling, stopping = asyncio.create_task(self._poll()), asyncio.create_task(stop.wait())
        try:
            endings: list[asyncio.Future[Any]] = [polling, stopping, self._handler_failure]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            self._leaving = True
            await self._stop_handler()
            for ended in (self._handler_failure, polling):
                if ended.done():
                    ended.result()
        finally:
            self._leaving = True
            abandon(polling, stopping, *filter(None, [self._handling]))
            leaving = self._cluster.close_later(self._leave())
        await asyncio.wait([leaving], timeout=1)

    async def _poll(self) -> None:
        """Polling returns no records, but a member that does not poll is evicted and is never told of errors."""
        async with kafka_call(f"join the group {self._group}"):
            await self._consumer.start()
        self._consumer.subscribe([self._topic], listener=self)
        async with kafka_call(f"stay in the group {self._group}", None):
            try:
                while True:
                    await self._consumer.getmany(timeout_ms=1000)
            except errors.InvalidSessionTimeoutError:
                raise WirecoderError("--session-timeout is outside the range that this Kafka allows") from None

    async def _leave(self) -> None:
        with suppress(errors.KafkaError):
            await self._consumer.stop()

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        """Must not await, or the consumer would start to fetch before its partitions are paused."""
        for partition in assigned:
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)
        if not self._leaving:
            self._revoked = asyncio.Event()
            partitions = sorted(partition.partition for partition in assigned)
            self._handling = asyncio.create_task(self._handler(self, partitions, self._revoked))
            self._handling.add_done_callback(self._note_handler_failure)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        await self._stop_handler()

    async def _stop_handler(self) -> None:
        self._revoked.set()
        if (handling := self._handling) is not None:
            await asyncio.wait([handling], timeout=_REVOKE_GRACE_SECONDS)
            handling.cancel()

    def _note_handler_failure(self, handling: asyncio.Task[None]) -> None:
        if not handling.cancelled() and (error := handling.exception()) and not self._handler_failure.done():
            self._handler_failure.set_exception(error)

    async def commit_offsets(self, positions: dict[int, int]) -> None:
        """Commit outside any transaction. Kafka refuses if the partitions have been assigned to another member."""
        async with kafka_call(f"store the offsets of {self._group}"):
            await self._consumer.commit({TopicPartition(self._topic, p): offset for p, offset in positions.items()})


async def run_in_group(
    cluster: Cluster,
    group: str,
    topic: str,
    session_timeout: float,
    handler: PartitionHandler,
    watcher: Watcher,
    stop: asyncio.Event,
) -> None:
    """Be a member of the group until `stop` is set, joining again after any outage. Waits for the topic to exist."""

    async def handle_or_idle(member: GroupMember, partitions: list[int], revoked: asyncio.Event) -> None:
        """A replica with no partitions still reports progress, so that it counts as healthy."""
        if partitions:
            await handler(member, partitions, revoked)
        while not revoked.is_set():
            watcher.advanced(0)
            await wait_for_event(revoked, IDLE_SECONDS)

    backoff = Backoff()
    while not stop.is_set():
        async with backoff.on_outage(watcher.interrupted, stop):
            # Until the topic exists there is nothing to assign, and the loop counts as idle.
            with closing(Client(cluster)) as client:
                while not stop.is_set() and not await client.leaders(topic):
                    watcher.advanced(0)
                    await wait_for_event(stop, IDLE_SECONDS)
            if not stop.is_set():
                await GroupMember(cluster, group, topic, session_timeout, handle_or_idle).run(stop)
