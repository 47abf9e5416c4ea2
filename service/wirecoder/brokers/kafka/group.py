"""Membership of a consumer group. It spreads the partitions among replicas and does nothing else.

The consumer here never fetches, so none of its ways of moving or resetting a position can matter.
"""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from contextlib import closing, suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from wirecoder.brokers.interface import Watcher
from wirecoder.brokers.kafka.client import METADATA_SECONDS, Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import REQUEST_SECONDS, bounded
from wirecoder.brokers.kafka.internals.network import NetworkClient
from wirecoder.brokers.policy import IDLE_SECONDS
from wirecoder.support.backoff import Backoff
from wirecoder.support.errors import WirecoderError
from wirecoder.support.tasks import abandon, wait_for_event

_HANDOVER_SECONDS = 10
"""How long the work in hand has to finish when partitions are given up. After that it is dropped, and done again."""

Tenure = Callable[["Member", list[int], asyncio.Event], Coroutine[None, None, None]]
"""Works on these partitions, through outages, until the event is set."""


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """One stay in the group, which ends at the first error that aiokafka does not mend by itself."""

    def __init__(self, cluster: Cluster, group: str, topic: str, session_timeout: float, tenure: Tenure) -> None:
        self._cluster, self._group, self._topic, self._tenure = cluster, group, topic, tenure
        rebalance_timeout = max(session_timeout, 2 * _HANDOVER_SECONDS)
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
        self._working: asyncio.Task[None] | None = None
        self._released = asyncio.Event()
        self._leaving = False
        self._bug: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def stay(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Raises whatever a tenure raises."""
        polling, stopping = asyncio.create_task(self._poll()), asyncio.create_task(stop.wait())
        try:
            endings: list[asyncio.Future[Any]] = [polling, stopping, self._bug]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            self._leaving = True
            await self._release()
            for ended in (self._bug, polling):
                if ended.done():
                    ended.result()
        finally:
            self._leaving = True
            abandon(polling, stopping, *filter(None, [self._working]))
            farewell = self._cluster.close_later(self._leave())
        await asyncio.wait([farewell], timeout=1)

    async def _poll(self) -> None:
        """A member that does not poll is put out of the group, and hears of no errors."""
        async with bounded(f"join the group {self._group}"):
            await self._consumer.start()
        self._consumer.subscribe([self._topic], listener=self)
        async with bounded(f"stay in the group {self._group}", None):
            try:
                while True:
                    await self._consumer.getmany(timeout_ms=1000)
            except errors.InvalidSessionTimeoutError:
                raise WirecoderError("--session-timeout is outside the range that this Kafka allows") from None

    async def _leave(self) -> None:
        with suppress(errors.KafkaError):
            await self._consumer.stop()

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        """Must not await: the consumer would begin to fetch."""
        for partition in assigned:
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)
        if not self._leaving:
            self._released = asyncio.Event()
            partitions = sorted(partition.partition for partition in assigned)
            self._working = asyncio.create_task(self._tenure(self, partitions, self._released))
            self._working.add_done_callback(self._notice_bug)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        await self._release()

    async def _release(self) -> None:
        self._released.set()
        if (working := self._working) is not None:
            await asyncio.wait([working], timeout=_HANDOVER_SECONDS)
            working.cancel()

    def _notice_bug(self, working: asyncio.Task[None]) -> None:
        if not working.cancelled() and (error := working.exception()) and not self._bug.done():
            self._bug.set_exception(error)

    async def store_offsets(self, positions: dict[int, int]) -> None:
        """Outside any transaction. Kafka refuses it if the partitions have passed to another member."""
        async with bounded(f"store the offsets of {self._group}"):
            await self._consumer.commit({TopicPartition(self._topic, p): offset for p, offset in positions.items()})


async def take_part(
    cluster: Cluster,
    group: str,
    topic: str,
    session_timeout: float,
    tenure: Tenure,
    watcher: Watcher,
    stop: asyncio.Event,
) -> None:
    """Stay in the group until `stop` is set, joining again after any failure."""

    async def work_or_stand_by(member: Member, partitions: list[int], released: asyncio.Event) -> None:
        if partitions:
            await tenure(member, partitions, released)
        while not released.is_set():
            watcher.advanced(0)
            await wait_for_event(released, IDLE_SECONDS)

    backoff = Backoff()
    while not stop.is_set():
        async with backoff.on_outage(watcher.interrupted, stop):
            # Subscribing to a missing topic would create it, with the cluster's defaults.
            with closing(Client(cluster)) as client:
                while not stop.is_set() and not await client.leaders(topic):
                    watcher.advanced(0)
                    await wait_for_event(stop, IDLE_SECONDS)
            if not stop.is_set():
                await Member(cluster, group, topic, session_timeout, work_or_stand_by).stay(stop)
