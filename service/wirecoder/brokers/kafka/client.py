"""Single requests to the brokers. Each is sent once, and every error code in its response is checked.

aiokafka's consumer and admin client are not safe for these: they take a coordinator's error to mean "no offset", and
may create a topic by asking about it.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar

from aiokafka import errors

from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import REQUEST_SECONDS, as_unavailable, kafka_call
from wirecoder.brokers.kafka.internals import requests
from wirecoder.brokers.kafka.internals.network import NetworkClient
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable

T = TypeVar("T")

METADATA_SECONDS = 3
"""How long a topic's metadata is cached, and so how soon new partitions are noticed."""

_UNSTABLE_OFFSET_COMMIT = 88
"""Kafka's error code for an offset that an open transaction is about to move."""


class Client:
    """Connects on first use and again after a failure. Every call may raise `Unavailable`.

    A `doing` argument completes the words "cannot ..." in that error's message.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._network = NetworkClient.standalone(**cluster.settings())
        cluster.live_brokers.register(self._network)
        self._connecting = asyncio.Lock()
        self._connected = False
        self._leaders: dict[str, tuple[float, dict[int, int]]] = {}

    def close(self) -> None:
        self._cluster.close_later(self._network.close())

    def invalidate_metadata(self) -> None:
        """Make the next call look up brokers and leaders again. After a failure, they may have changed."""
        self._connected = False
        self._leaders.clear()

    async def send(
        self, doing: str, request: requests.Request[T], node: int | None = None, *, may_wait: bool = False
    ) -> T:
        """To `node`, or else to any broker. Set `may_wait` on a long poll, so that it holds up no other request."""
        async with self._connected_call(doing):
            response = await self._network.send(request, node, may_wait=may_wait)
        return request.parse(response)

    @asynccontextmanager
    async def _connected_call(self, doing: str) -> AsyncIterator[None]:
        try:
            async with kafka_call(doing):
                await self._connect()
                yield
        except Unavailable:
            self.invalidate_metadata()
            raise

    async def _connect(self) -> None:
        async with self._connecting:
            if not self._connected:
                try:
                    await self._network.bootstrap()
                    self._connected = True
                finally:
                    if not self._connected:
                        self._cluster.restore_configured_addresses()

    async def leaders(self, topic: str) -> dict[int, int]:
        """The node that leads each partition, or -1 while none does. Empty if there is no such topic."""
        expires, leaders = self._leaders.get(topic, (0.0, {}))
        if leaders and clock.monotonic() < expires:
            return leaders
        doing = f"look up {topic}"
        error_code, leaders, nodes = await self.send(doing, requests.topic_metadata(topic))
        self._cluster.set_bootstrap_nodes(nodes)
        if error_code != errors.UnknownTopicOrPartitionError.errno:
            self.check(doing, error_code)
        self._leaders[topic] = (clock.monotonic() + METADATA_SECONDS, leaders)
        return leaders

    async def leader(self, topic: str, partition: int) -> int:
        if (node := (await self.leaders(topic)).get(partition, -1)) < 0:
            self.invalidate_metadata()
            raise Unavailable(f"partition {partition} of {topic} has no leader")
        return node

    async def create_topic(self, topic: str, partitions: int, settings: Mapping[str, str]) -> requests.TopicCreated:
        """Asks the controller: under ZooKeeper, no other broker may create a topic."""
        doing = f"create {topic}"
        if (controller := await self.send(doing, requests.controller())) < 0:
            raise Unavailable(f"cannot {doing}: the cluster has no controller")
        copies = self._cluster.replication_factor
        request = requests.create_topic(topic, partitions, copies, settings, REQUEST_SECONDS * 1000)
        return await self.send(doing, request, controller)

    def check(self, doing: str, error_code: int) -> None:
        """Raise `Unavailable` unless the error code is 0."""
        if error_code:
            self.invalidate_metadata()
            raise as_unavailable(doing, errors.for_code(error_code)())

    async def start_offset(self, topic: str, partition: int) -> int:
        return await self._list_offset(topic, partition, requests.EARLIEST)

    async def end_offset(self, topic: str, partition: int) -> int:
        """The high watermark. The last stable offset would miss records committed after an open transaction began."""
        return await self._list_offset(topic, partition, requests.LATEST)

    async def stable_offset(self, topic: str, partition: int) -> int:
        """The first offset of the oldest open transaction, or else the high watermark."""
        return await self._list_offset(topic, partition, requests.LATEST, stable=True)

    async def _list_offset(self, topic: str, partition: int, timestamp: int, *, stable: bool = False) -> int:
        doing, request = f"read {topic}", requests.list_offset(topic, partition, timestamp, stable=stable)
        error_code, offset = await self.send(doing, request, await self.leader(topic, partition))
        self.check(doing, error_code)
        return offset

    async def committed_offset(self, group: str, topic: str, partition: int) -> tuple[int, str] | None:
        """A group's offset and the metadata committed with it. None only if the coordinator says that there is none."""
        doing = f"read the offsets of {group}"
        async with self._connected_call(doing):
            coordinator = await self._network.group_coordinator(group)
        request = requests.committed_offset(group, topic, partition)
        error_code, offset, metadata = await self.send(doing, request, coordinator)
        if error_code == _UNSTABLE_OFFSET_COMMIT:
            raise Unavailable(f"cannot {doing}: a commit is still under way")
        self.check(doing, error_code)
        if offset is None:
            raise Unavailable(f"cannot {doing}: the answer leaves out partition {partition}")
        return None if offset == -1 else (offset, metadata)
