"""aiokafka's network layer: the client inside every producer and consumer, and single connections."""

import asyncio
import random
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Self, TypeVar

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka import client as client_module
from aiokafka.client import ConnectionGroup, CoordinationType
from aiokafka.conn import CloseReason, collect_hosts, create_conn
from aiokafka.producer import sender
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.structs import BrokerMetadata

from wirecoder.brokers.kafka.internals.requests import Node, Request

T = TypeVar("T")


def set_concurrent_transactions_backoff(seconds: float) -> None:
    """How long every producer in this process waits when told that its last transaction is still being completed."""
    sender.BACKOFF_OVERRIDE = seconds


def forbid_topic_auto_creation() -> None:
    """Keep every producer and consumer in this process from creating a topic just by asking where it is."""
    client_module.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


class NetworkClient:
    """A handle on one `AIOKafkaClient`: its connections to the brokers, and what it knows of the cluster.

    The client refers back to this handle, so a weak reference to the handle lasts as long as the client does.
    """

    def __init__(self, client: AIOKafkaClient) -> None:
        self._client = client
        self._connecting: dict[asyncio.Timeout, int] = {}
        self._get_conn, client._get_conn = client._get_conn, self._interruptible_get_conn

    @classmethod
    def standalone(cls, **settings: Any) -> Self:
        """A client that belongs to no producer or consumer. Call `bootstrap` before anything is sent."""
        return cls(AIOKafkaClient(**settings))

    @classmethod
    def of_producer(cls, producer: AIOKafkaProducer) -> Self:
        return cls(producer.client)

    @classmethod
    def of_consumer(cls, consumer: AIOKafkaConsumer) -> Self:
        return cls(consumer._client)

    async def bootstrap(self) -> None:
        """Learn the brokers from `bootstrap_servers`. That list is read afresh, so changes made to it count."""
        await self._client.bootstrap()

    async def close(self) -> None:
        await self._client.close()

    async def refresh_metadata(self) -> None:
        await self._client.force_metadata_update()

    async def group_coordinator(self, group: str) -> int:
        return int(await self._client.coordinator_lookup(CoordinationType.GROUP, group))

    async def send(self, request: Request[Any], node: int | None, *, may_wait: bool) -> object:
        """Send to `node`, or to any broker that can be reached. Returns the response, for `request.parse`.

        A broker answers the requests on one connection in order. One that `may_wait` at the broker, such as a long
        poll, therefore goes over a second connection, where it holds up no others.
        """
        group = ConnectionGroup.DEFAULT if may_wait else ConnectionGroup.COORDINATION
        destination = await self._reachable_node() if node is None else node
        response = await self._client.send(destination, request.message, group=group)
        if isinstance(request.message, MetadataRequest):
            self._client.cluster.update_metadata(response)
        return response

    async def _reachable_node(self) -> Any:
        nodes = [node.nodeId for node in self._client.cluster.brokers()]
        for node in random.sample(nodes, len(nodes)):
            if await self._client.ready(node, group=ConnectionGroup.COORDINATION):
                return node
        raise errors.KafkaConnectionError

    def guard_requests(self, guard: Callable[[], AbstractContextManager[None]]) -> None:
        """From now on, run each request inside `guard()`, including those that a producer sends in the background."""
        send = self._client.send

        async def guarded_send(*arguments: Any, **options: Any) -> Any:
            with guard():
                return await send(*arguments, **options)

        self._client.send = guarded_send

    def knows_node(self, node: int) -> bool:
        return self._client.cluster.broker_metadata(node) is not None

    def set_nodes(self, nodes: Iterable[Node]) -> None:
        """Replace the client's list of brokers."""
        self._client.cluster._brokers = {node.id: BrokerMetadata(*node) for node in nodes}

    def disconnect(self, node: int) -> None:
        """Close the connections to a broker, which fails the requests on them, and end any attempt to connect to it."""
        for deadline in [deadline for deadline, target in self._connecting.items() if target == node]:
            del self._connecting[deadline]
            deadline.reschedule(0)
        for (target, _), connection in self._client._conns.items():
            if target == node:
                connection.close(CloseReason.CONNECTION_BROKEN)

    async def _interruptible_get_conn(self, node: int, **options: Any) -> Any:
        """A client opens one connection at a time, so an attempt on a dead broker would block all the others.

        None is how aiokafka says that it could not connect.
        """
        try:
            async with asyncio.timeout(None) as deadline:
                self._connecting[deadline] = node
                return await self._get_conn(node, **options)
        except TimeoutError:
            return None
        finally:
            self._connecting.pop(deadline, None)


class BrokerConnection:
    """One connection to one address. Unlike a client, it raises the real reason when it cannot connect or log in."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    @classmethod
    async def open(cls, address: str, **settings: Any) -> Self:
        [(host, port, _)] = collect_hosts(address)
        return cls(await create_conn(host, port, **settings))

    async def send(self, request: Request[T]) -> T:
        return request.parse(await self._connection.send(request.message))

    def close(self) -> None:
        self._connection.close()
