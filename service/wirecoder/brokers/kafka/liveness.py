"""Disconnects every client from a broker as soon as the cluster has declared that broker dead.

A machine that freezes or loses power closes no connection. aiokafka would wait for a request to it to time out, then
for another that asks the same broker who the new leader is, and so on, long after the cluster had moved the work.
"""

import logging
from collections.abc import Iterable
from weakref import WeakSet

from wirecoder.brokers.kafka.internals.network import NetworkClient
from wirecoder.brokers.kafka.internals.requests import Node

log = logging.getLogger(__name__)


class LiveBrokers:
    """The brokers that were alive at the last check, and the clients that must be told when that changes."""

    def __init__(self) -> None:
        self._nodes: dict[int, Node] = {}
        self._clients: WeakSet[NetworkClient] = WeakSet()

    def register(self, client: NetworkClient) -> None:
        """Keep this client up to date for as long as it exists."""
        self._clients.add(client)

    def update(self, nodes: Iterable[Node]) -> None:
        """Acts only when the list changes, and never bans a broker, because the list may come from a stale one."""
        before, self._nodes = self._nodes, {node.id: node for node in nodes}
        if not before or before == self._nodes:
            return
        for client in self._clients:
            # An idle client would not learn that a broker is back, and after a rolling restart it would know none.
            client.set_nodes(self._nodes.values())
        for node in before.keys() - self._nodes.keys():
            log.warning("broker %d has left the cluster", node)
            for client in self._clients:
                client.disconnect(node)
