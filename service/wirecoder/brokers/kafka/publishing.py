"""Idempotent writes outside any transaction."""

import asyncio
from collections.abc import Sequence
from functools import partial

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import patiently
from wirecoder.brokers.kafka.packing import cut_to_fit, parcels, partition_by_key
from wirecoder.brokers.kafka.producer import Producer
from wirecoder.brokers.kafka.topics import Layout, layout_of
from wirecoder.brokers.policy import check_size
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable
from wirecoder.support.iterables import batched

_LAYOUT_SECONDS = 60

_PARCELS_AT_ONCE = 16
"""Each so many get a deadline of their own, so that a long import is not taken for an outage."""


class Publisher:
    """One producer for all callers, replaced after a failed write."""

    def __init__(self, cluster: Cluster, client: Client, topics: Topics) -> None:
        self._cluster, self._client, self._topics = cluster, client, topics
        self._producer: Producer | None = None
        self._starting: asyncio.Task[None] | None = None
        self._layouts: dict[str, tuple[float, Layout]] = {}

    async def publish(self, messages: Sequence[Outgoing]) -> None:
        layouts = {topic: await self._layout(topic) for topic in {message.topic for message in messages}}
        if (letters := self._topics.dead_letters) in layouts:
            messages = [cut_to_fit(m, layouts[letters].room) if m.topic == letters else m for m in messages]
        for message in messages:
            check_size(message, layouts[message.topic].room)
        if not messages:
            return
        if self._producer is None or self._starting is None:
            self._producer = Producer(self._cluster)
            self._starting = asyncio.create_task(self._producer.start())
        producer = self._producer
        try:
            await asyncio.shield(self._starting)
            for some in batched(parcels(partition_by_key(messages, layouts), layouts), _PARCELS_AT_ONCE):
                await producer.write(some)
        except Unavailable:
            if producer is self._producer:
                self.close()
            raise

    async def _layout(self, topic: str) -> Layout:
        if topic not in self._layouts or clock.monotonic() > self._layouts[topic][0]:
            layout = await patiently(partial(layout_of, self._client, self._topics, topic))
            self._layouts[topic] = (clock.monotonic() + _LAYOUT_SECONDS, layout)
        return self._layouts[topic][1]

    def close(self) -> None:
        if self._producer is not None and self._starting is not None:
            self._starting.cancel()
            self._producer.close()
        self._producer = self._starting = None
        self._layouts.clear()
