"""A producer that is used until its first failure and then dropped, and the order of a commit."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaProducer, OffsetAndMetadata, TopicPartition, errors

from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import PATIENCE_SECONDS, Dropped, bounded
from wirecoder.brokers.kafka.internals.network import NetworkClient, set_concurrent_transactions_backoff
from wirecoder.brokers.kafka.packing import Parcel
from wirecoder.domain import limits

_TRANSACTION_SECONDS = PATIENCE_SECONDS + 5
"""How long a dead replica's open transaction holds readers back if nobody takes over. Ours give up sooner."""

# A transaction begun straight after a commit is told to wait a millisecond or so. aiokafka waits 20 and has no
# setting for it, which on a live wire would be most of a story's delay.
set_concurrent_transactions_backoff(0.002)


class Producer:
    """After any failure, `close` it: a producer that has lost a write may go on to commit without it."""

    def __init__(self, cluster: Cluster, transactional_id: str | None = None) -> None:
        self._cluster = cluster
        self._kafka = AIOKafkaProducer(
            **cluster.settings(
                transactional_id=transactional_id,
                transaction_timeout_ms=_TRANSACTION_SECONDS * 1000,
                enable_idempotence=True,
                compression_type="snappy",
                max_batch_size=2 * limits.RECORD_BYTES,  # never reached: parcels come cut to size
                retry_backoff_ms=50,
            )
        )
        self._network = NetworkClient.of_producer(self._kafka)
        self._network.guard_requests(self._request_guard)
        cluster.live_brokers.register(self._network)
        self._dropped = False
        self.has_stray_request = False
        """A request went unanswered and was sent again. Its first copy could yet land, in a later transaction."""

    @contextmanager
    def _request_guard(self) -> Iterator[None]:
        if self._dropped:
            raise Dropped("the connection was given up after another write failed")
        try:
            yield
        except (errors.KafkaConnectionError, errors.RequestTimedOutError):
            self.has_stray_request = True
            raise

    async def start(self) -> None:
        """With a transactional id, this ends the last holder's transaction, one way or the other, and fences it."""
        async with bounded("start a producer"):
            await self._kafka.start()

    def close(self) -> None:
        """Nothing more is sent, not even an abort. The next holder of the transactional id aborts what is open."""
        if not self._dropped:
            self._dropped = True
            self._cluster.close_later(self._stop())

    async def _stop(self) -> None:
        try:
            with suppress(errors.KafkaError, Dropped):
                await self._kafka.stop()
        finally:
            await self._network.close()

    async def write(self, parcels: Iterable[Parcel]) -> None:
        async with bounded("write to Kafka"):
            await self._confirm(await self._send(parcels))

    async def commit(
        self, parcels: Iterable[Parcel], group: str, source: TopicPartition, offset: int, note: str
    ) -> None:
        """Publish the parcels and move the group's offset, both or neither. After a failure, only Kafka knows which."""
        async with bounded(f"commit the work on partition {source.partition} of {source.topic}"):
            # 1. Begin.
            await self._kafka.begin_transaction()
            # 2. Send the messages.
            deliveries = await self._send(parcels)
            # 3. Confirm every delivery. aiokafka would commit even though one had failed.
            await self._confirm(deliveries)
            # 4. Send the offset.
            await self._kafka.send_offsets_to_transaction({source: OffsetAndMetadata(offset, note)}, group)
            # 5. Commit.
            await self._kafka.commit_transaction()

    async def _send(self, parcels: Iterable[Parcel]) -> list[asyncio.Future[Any]]:
        deliveries = []
        for topic, partition, messages in parcels:
            batch = self._kafka.create_batch()
            for message in messages:
                batch.append(timestamp=None, key=message.key, value=message.value, headers=list(message.headers))
            if partition not in await self._kafka.partitions_for(topic):
                await self._network.refresh_metadata()
            deliveries.append(await self._kafka.send_batch(batch, topic, partition=partition))
        return deliveries

    @staticmethod
    async def _confirm(deliveries: list[asyncio.Future[Any]]) -> None:
        await asyncio.gather(*deliveries)
