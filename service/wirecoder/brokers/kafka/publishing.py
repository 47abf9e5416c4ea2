"""Idempotent writes outside any transaction."""

import asyncio
from collections.abc import Sequence
from functools import partial

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.kafka.batching import partition_by_key, split_into_batches, truncate_dead_letter
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import with_retries
from wirecoder.brokers.kafka.producer import Producer
from wirecoder.brokers.kafka.topics import TopicInfo, describe_topic
from wirecoder.brokers.policy import check_size
from wirecoder.brokers.rush import Rush
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable
from wirecoder.support.iterables import batched
from wirecoder.support.sharing import Shared

_TOPIC_INFO_SECONDS = 60

_BATCHES_PER_WRITE = 16
"""Each write has its own deadline. A large call is split into writes, so that it is not mistaken for an outage."""

_Write = tuple[Sequence[Outgoing], dict[str, TopicInfo]]


class Publisher:
    """One producer for all callers, replaced after a failed write. Concurrent callers for a topic share a write."""

    def __init__(self, cluster: Cluster, client: Client, topics: Topics) -> None:
        self._cluster, self._client, self._topics = cluster, client, topics
        self.rush = Rush()
        self._producer: Producer | None = None
        self._starting: asyncio.Task[None] | None = None
        self._topic_info: dict[str, tuple[float, TopicInfo]] = {}
        self._writes: dict[frozenset[str], Shared[_Write, None]] = {}

    async def publish(self, messages: Sequence[Outgoing]) -> None:
        topic_info = {topic: await self._describe(topic) for topic in {message.topic for message in messages}}
        if (letters := self._topics.dead_letters) in topic_info:
            messages = [
                truncate_dead_letter(m, topic_info[letters].max_bytes) if m.topic == letters else m for m in messages
            ]
        for message in messages:
            check_size(message, topic_info[message.topic].max_bytes)
        if not messages:
            return
        # Topics are kept apart, so that one that refuses its writes does not hold up the others.
        if (topics := frozenset(topic_info)) not in self._writes:
            self._writes[topics] = Shared(self._write)
        await self._writes[topics].result_of((messages, topic_info))

    async def _write(self, writes: list[_Write]) -> list[None]:
        messages, topic_info = [message for some, _ in writes for message in some], writes[-1][1]
        if self._topics.stories in topic_info:
            self.rush.note(len(writes))
        if self._producer is None or self._starting is None:
            self._producer = Producer(self._cluster)
            self._starting = asyncio.create_task(self._producer.start())
        producer, batches = self._producer, split_into_batches(partition_by_key(messages, topic_info), topic_info)
        try:
            await asyncio.shield(self._starting)
            for some in batched(batches, _BATCHES_PER_WRITE):
                await producer.write(some)
        except Unavailable:
            if producer is self._producer:
                self._drop_producer()
            raise
        return [None] * len(writes)

    async def _describe(self, topic: str) -> TopicInfo:
        if topic not in self._topic_info or clock.monotonic() > self._topic_info[topic][0]:
            info = await with_retries(partial(describe_topic, self._client, self._topics, topic))
            self._topic_info[topic] = (clock.monotonic() + _TOPIC_INFO_SECONDS, info)
        return self._topic_info[topic][1]

    def forget_topics(self) -> None:
        """Have the next write look up its topic's partitions and size limit afresh."""
        self._topic_info.clear()

    def close(self) -> None:
        for writes in self._writes.values():
            writes.close()
        self._drop_producer()

    def _drop_producer(self) -> None:
        if self._producer is not None and self._starting is not None:
            self._starting.cancel()
            self._producer.close()
        self._producer = self._starting = None
        self.forget_topics()
