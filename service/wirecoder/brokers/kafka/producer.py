"""A producer that is used until its first failure and then dropped, and the steps of a transaction."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaProducer, OffsetAndMetadata, TopicPartition, errors

from wirecoder.brokers.kafka.batching import PRODUCE_BYTES, ProduceBatch
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import STEP_SECONDS, ProducerDropped, kafka_call
from wirecoder.brokers.kafka.internals.network import NetworkClient, set_concurrent_transactions_backoff
from wirecoder.brokers.kafka.internals.records import batch_of, set_snappy_block_bytes
from wirecoder.brokers.kafka.internals.transactions import add_group_early, first_cause
from wirecoder.domain import limits

_TRANSACTION_SECONDS = STEP_SECONDS + 5
"""How long a dead replica's open transaction blocks readers if nobody takes over. A live replica gives up sooner."""

SETTLING_SECONDS = 0.002
"""For about this long after a commit, Kafka refuses the next transaction."""

# aiokafka waits 20 ms before it tries again, which would be most of a story's latency when there is no backlog.
set_concurrent_transactions_backoff(SETTLING_SECONDS)

# The event loop gives up the GIL for each block, both to write it and to read it back, and must then wait its turn.
set_snappy_block_bytes(PRODUCE_BYTES)


class Producer:
    """After any failure, `close` it: a producer that has lost a write may go on to commit without it.

    To commit, it needs a transactional id and the group whose offsets it moves.
    """

    def __init__(self, cluster: Cluster, transactional_id: str | None = None, group: str | None = None) -> None:
        self._cluster, self._group = cluster, group
        self._kafka = AIOKafkaProducer(
            **cluster.settings(
                transactional_id=transactional_id,
                transaction_timeout_ms=_TRANSACTION_SECONDS * 1000,
                enable_idempotence=True,
                compression_type=cluster.compression,
                max_batch_size=2 * limits.RECORD_BYTES,  # Never reached: `batching` has already sized the batches.
                retry_backoff_ms=50,
            )
        )
        if group:
            add_group_early(self._kafka, group)
        self._network = NetworkClient.of_producer(self._kafka)
        self._network.guard_requests(self._request_guard)
        cluster.live_brokers.register(self._network)
        self._dropped = False
        self.has_unanswered_request = False
        """True once a request got no answer. aiokafka resends it, and the first may yet land in a later transaction."""

    @contextmanager
    def _request_guard(self) -> Iterator[None]:
        if self._dropped:
            raise ProducerDropped("the connection was given up after another write failed")
        try:
            yield
        except (errors.KafkaConnectionError, errors.RequestTimedOutError):
            self.has_unanswered_request = True
            raise

    async def start(self) -> None:
        """With a transactional id, this fences the id's previous producer and commits or aborts its transaction."""
        async with kafka_call("start a producer"):
            await self._kafka.start()

    def close(self) -> None:
        """Nothing more is sent, not even an abort. The next producer with this transactional id aborts what is open."""
        if not self._dropped:
            self._dropped = True
            self._cluster.close_later(self._stop())

    async def _stop(self) -> None:
        try:
            with suppress(errors.KafkaError, ProducerDropped):
                await self._kafka.stop()
        finally:
            await self._network.close()

    async def write(self, batches: Iterable[ProduceBatch]) -> None:
        """Write outside any transaction, and return once every batch is acknowledged."""
        async with kafka_call("write to Kafka"):
            await self._confirm(await self._send(batches))

    async def commit(self, batches: Iterable[ProduceBatch], source: TopicPartition, offset: int, metadata: str) -> None:
        """Write the batches and commit the group's offset, in one transaction.

        If this raises, the transaction may still have committed: read the group's offset to find out.
        """
        async with kafka_call(f"commit the work on partition {source.partition} of {source.topic}"):
            # 1. Begin.
            await self._kafka.begin_transaction()
            with first_cause(self._kafka):
                # 2. Send the messages.
                deliveries = await self._send(batches)
                # 3. Confirm every delivery. aiokafka would commit even though one had failed.
                await self._confirm(deliveries)
                # 4. Send the offset.
                offsets = {source: OffsetAndMetadata(offset, metadata)}
                await self._kafka.send_offsets_to_transaction(offsets, self._group)
            # 5. Commit.
            await self._kafka.commit_transaction()

    async def _send(self, batches: Iterable[ProduceBatch]) -> list[asyncio.Future[Any]]:
        deliveries = []
        for topic, partition, messages in batches:
            batch = batch_of(self._kafka, messages)
            if partition not in await self._kafka.partitions_for(topic):
                await self._network.refresh_metadata()
            deliveries.append(await self._kafka.send_batch(batch, topic, partition=partition))
        return deliveries

    @staticmethod
    async def _confirm(deliveries: list[asyncio.Future[Any]]) -> None:
        await asyncio.gather(*deliveries)
