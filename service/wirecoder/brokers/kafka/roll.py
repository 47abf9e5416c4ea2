"""Hanging up on a broker that the cluster has given up for dead.

A machine that freezes or loses power closes no connection. aiokafka would wait out a whole request on it, then
another to ask it who leads in its place, and so on, long after the cluster had moved the work elsewhere.
"""

import asyncio
import logging
from collections.abc import Iterable
from typing import Any
from weakref import WeakSet

from aiokafka import AIOKafkaClient
from aiokafka.conn import CloseReason
from aiokafka.structs import BrokerMetadata

log = logging.getLogger(__name__)


class Roll:
    """The brokers that were present at the last call, and the clients that may be talking to them."""

    def __init__(self) -> None:
        self._present: dict[int, BrokerMetadata] = {}
        self._clients: WeakSet[AIOKafkaClient] = WeakSet()
        self._dialling: dict[asyncio.Timeout, int] = {}

    def look_after(self, client: AIOKafkaClient) -> None:
        """A client opens one connection at a time, so one that gets no answer must be cut short too."""
        connect = client._get_conn

        async def connect_unless_gone(node: int, **options: Any) -> Any:
            try:
                async with asyncio.timeout(None) as deadline:
                    self._dialling[deadline] = node
                    return await connect(node, **options)
            except TimeoutError:
                return None
            finally:
                self._dialling.pop(deadline, None)

        client._get_conn = connect_unless_gone
        self._clients.add(client)

    def call(self, brokers: Iterable[tuple[Any, ...]]) -> None:
        """Acts only on a change, and bars no broker: the answer may come from one that is out of date."""
        before, self._present = self._present, {broker[0]: BrokerMetadata(*broker) for broker in brokers}
        if not before or before == self._present:
            return
        for client in self._clients:
            # An idle client never hears of a broker's return, and a rolling restart would leave it knowing none.
            client.cluster._brokers = dict(self._present)
        for node in before.keys() - self._present.keys():
            log.warning("broker %d has left the cluster", node)
            self._hang_up(node)

    def _hang_up(self, gone: int) -> None:
        for deadline in [deadline for deadline, node in self._dialling.items() if node == gone]:
            del self._dialling[deadline]
            deadline.reschedule(0)
        for client in self._clients:
            for (node, _), connection in client._conns.items():
                if node == gone:
                    connection.close(CloseReason.CONNECTION_BROKEN)
