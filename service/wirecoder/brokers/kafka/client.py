"""Single questions to the brokers, each asked once and with every error in the answer checked.

aiokafka's consumer and admin client will not do for these: they read a coordinator's error as "no offset", and
may create a topic by asking about it.
"""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaClient, errors
from aiokafka.client import ConnectionGroup, CoordinationType
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest

from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import bounded, outage
from wirecoder.brokers.kafka.stable_offsets import UNSTABLE_OFFSET_COMMIT, StableOffsetRequest
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable

METADATA_SECONDS = 3
"""How soon new partitions are noticed."""

_EARLIEST, _LATEST = -2, -1
_READ_UNCOMMITTED = 0


class Client:
    """Connects on first use and again after a failure. Every call may raise `Unavailable`."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._kafka = AIOKafkaClient(**cluster.settings())
        cluster.roll.look_after(self._kafka)
        self._connecting = asyncio.Lock()
        self._connected = False
        self._leaders: dict[str, tuple[float, dict[int, int]]] = {}

    def close(self) -> None:
        self._cluster.close_later(self._kafka.close())

    def forget(self) -> None:
        """After a failure, what was known of brokers and leaders may be stale."""
        self._connected = False
        self._leaders.clear()

    async def ask(self, doing: str, request: Any, node: int | None = None, *, may_wait: bool = False) -> Any:
        """A broker answers each connection in order, so a request that `may_wait` takes a connection apart."""
        lane = ConnectionGroup.DEFAULT if may_wait else ConnectionGroup.COORDINATION
        async with self._online(doing):
            return await self._kafka.send(await self._any_node() if node is None else node, request, group=lane)

    @asynccontextmanager
    async def _online(self, doing: str) -> AsyncIterator[None]:
        try:
            async with bounded(doing):
                await self._connect()
                yield
        except Unavailable:
            self.forget()
            raise

    async def _connect(self) -> None:
        async with self._connecting:
            if not self._connected:
                try:
                    await self._kafka.bootstrap()
                    self._connected = True
                finally:
                    if not self._connected:
                        self._cluster.widen_search()

    async def _any_node(self) -> Any:
        nodes = [node.nodeId for node in self._kafka.cluster.brokers()]
        for node in random.sample(nodes, len(nodes)):
            if await self._kafka.ready(node, group=ConnectionGroup.COORDINATION):
                return node
        raise errors.KafkaConnectionError

    async def leaders(self, topic: str) -> dict[int, int]:
        """The node that leads each partition, -1 while none does. Empty if there is no such topic."""
        expires, leaders = self._leaders.get(topic, (0.0, {}))
        if leaders and clock.monotonic() < expires:
            return leaders
        doing = f"look up {topic}"
        reply = await self.ask(doing, MetadataRequest([topic], allow_auto_topic_creation=False))
        self._kafka.cluster.update_metadata(reply)
        self._cluster.remember(reply.brokers)
        [(error_code, _, _, partitions)] = reply.topics
        if error_code != errors.UnknownTopicOrPartitionError.errno:
            self.check(doing, error_code)
        leaders = dict(sorted((partition, leader) for _, partition, leader, *_ in partitions))
        self._leaders[topic] = (clock.monotonic() + METADATA_SECONDS, leaders)
        return leaders

    async def leader(self, topic: str, partition: int) -> int:
        if (node := (await self.leaders(topic)).get(partition, -1)) < 0:
            self.forget()
            raise Unavailable(f"partition {partition} of {topic} has no leader")
        return node

    def check(self, doing: str, error_code: int) -> None:
        """Raise the error that a reply carries, if any."""
        if error_code:
            self.forget()
            raise outage(doing, errors.for_code(error_code)())

    async def start_offset(self, topic: str, partition: int) -> int:
        return await self._offset(topic, partition, _EARLIEST)

    async def end_offset(self, topic: str, partition: int) -> int:
        """The end of the log. The last stable offset would hide commits that lie behind an open transaction."""
        return await self._offset(topic, partition, _LATEST)

    async def _offset(self, topic: str, partition: int, which: int) -> int:
        doing, request = f"read {topic}", OffsetRequest(-1, _READ_UNCOMMITTED, [(topic, [(partition, which)])])
        reply = await self.ask(doing, request, await self.leader(topic, partition))
        [(_, [(_, error_code, _, offset)])] = reply.topics
        self.check(doing, error_code)
        return int(offset)

    async def stored_offset(self, group: str, topic: str, partition: int) -> tuple[int, str] | None:
        """A group's offset and the note stored with it. None only if the coordinator says that there is none."""
        doing = f"read the offsets of {group}"
        async with self._online(doing):
            coordinator = await self._kafka.coordinator_lookup(CoordinationType.GROUP, group)
        reply = await self.ask(doing, StableOffsetRequest(group, topic, partition), coordinator)
        self.check(doing, reply.error_code)
        for _, partitions in reply.topics:
            for _, offset, _, note, error_code in partitions:
                if error_code == UNSTABLE_OFFSET_COMMIT:
                    raise Unavailable(f"cannot {doing}: a commit is still under way")
                self.check(doing, error_code)
                return None if offset == -1 else (offset, note)
        raise Unavailable(f"cannot {doing}: the answer leaves out partition {partition}")
