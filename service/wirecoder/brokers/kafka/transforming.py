"""The exactly-once loop behind `Broker.transform`.

The rule: a producer commits only work that began at an offset read after that same producer was started.

Each partition of the stories topic has one transactional id, whichever replica owns it. The group only spreads the
load. Safety comes from the producer's epoch, which fences earlier owners, even one that does not know it was replaced.
"""

import asyncio
import uuid
from contextlib import aclosing, closing
from functools import partial

from aiokafka import TopicPartition

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Page, Pause, Watcher
from wirecoder.brokers.kafka.batching import ResultPartitioner, enforce_size_limits, split_into_batches
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.enriched import fitted_messages
from wirecoder.brokers.kafka.failures import with_retries
from wirecoder.brokers.kafka.pipeline import ProcessedPages, Work, process_pages
from wirecoder.brokers.kafka.producer import SETTLING_SECONDS, Producer
from wirecoder.brokers.kafka.reading import Reader
from wirecoder.brokers.kafka.resuming import resume_offset
from wirecoder.brokers.kafka.topics import TopicInfo, describe_topic
from wirecoder.brokers.pausing import sit_out
from wirecoder.brokers.policy import BATCH_BYTES
from wirecoder.brokers.rush import Rush
from wirecoder.support.backoff import Backoff
from wirecoder.support.tasks import all_of, cancel_when_set


class AssignedPartitions:
    """The partitions that this replica owns between two rebalances. Runs a `PartitionWorker` for each."""

    def __init__(
        self, cluster: Cluster, connection: Connection, work: Work, watcher: Watcher, partitions: list[int], rush: Rush
    ) -> None:
        self.cluster, self.connection, self.work, self.watcher = cluster, connection, work, watcher
        self.rush = rush
        # The partitions share one budget, so that memory does not grow with their number.
        self.fetch_bytes = min(BATCH_BYTES, 3 * BATCH_BYTES // len(partitions))
        self._lags = dict.fromkeys(partitions, 0)
        self._unreported = set(partitions)

    async def run(self, revoked: asyncio.Event) -> None:
        await all_of(*(PartitionWorker(self, partition).run(revoked) for partition in self._lags))

    def advanced(self, partition: int, lag: int) -> None:
        """Tell the watcher only once every partition has reported, so that a stuck one shows as no progress."""
        self._lags[partition] = lag
        self._unreported.discard(partition)
        if not self._unreported:
            self._unreported = set(self._lags)
            self.watcher.advanced(sum(self._lags.values()))


class PartitionWorker:
    """Processes one partition. After any failure it starts a new producer and reads the committed offset again."""

    def __init__(self, assigned: AssignedPartitions, partition: int) -> None:
        self._assigned, self._partition = assigned, partition
        self._topics, self._group = assigned.connection.topics, assigned.connection.code_group
        self._topic_info: dict[str, TopicInfo] = {}
        self._story_partitions = 0
        self._backoff = Backoff()
        # Committed as each offset's metadata. After a commit that seemed to fail, it shows whether that one succeeded.
        self._commit_marker = uuid.uuid4().hex
        self._in_doubt: tuple[int, ProcessedPages] | None = None
        """The offset and pages of a commit whose result is not yet known."""

    async def run(self, revoked: asyncio.Event) -> None:
        cluster, transactional_id = self._assigned.cluster, f"{self._group}.{self._topics.stories}.{self._partition}"
        while not revoked.is_set():
            async with self._backoff.on_outage(self._assigned.watcher.interrupted, revoked):
                with (
                    closing(Client(cluster)) as client,
                    closing(Producer(cluster, transactional_id, self._group)) as producer,
                ):
                    offset = await cancel_when_set(self._acquire(client, producer), revoked)
                    if offset is not None and (pause := await self._process_from(offset, client, producer, revoked)):
                        await sit_out(pause, partial(self._report_paused, client, pause), revoked)

    async def _acquire(self, client: Client, producer: Producer) -> int:
        """Take the partition over from its previous owner, and return the offset to resume from."""
        topics = self._topics
        for topic in filter(None, (topics.assignments, topics.dead_letters, topics.enriched)):
            self._topic_info[topic] = await with_retries(partial(describe_topic, client, topics, topic))
        self._story_partitions = len(await client.leaders(topics.stories))
        # 1. Start the producer. From here on, no earlier owner can commit.
        await producer.start()
        # 2. Only then read the offset.
        committed = await with_retries(partial(client.committed_offset, self._group, topics.stories, self._partition))
        if self._in_doubt and committed == (self._in_doubt[0], self._commit_marker):
            _report_committed(self._in_doubt[1])
        self._in_doubt = None
        return committed[0] if committed else await resume_offset(client, topics, self._partition)

    async def _process_from(
        self, offset: int, client: Client, producer: Producer, revoked: asyncio.Event
    ) -> Pause | None:
        """Returns when the partition is revoked or must pause, or when the producer is no longer safe to use."""
        assigned, partition = self._assigned, self._partition
        reader = Reader(
            client, self._topics.stories, {partition: offset}, assigned.watcher.skipped, assigned.fetch_bytes
        )
        async with aclosing(process_pages(assigned.rush.paced(reader.pages()), assigned.work, revoked)) as pipeline:
            async for finished in pipeline:
                processed = _up_to_pause(finished, partition)
                last_page, last_outcome = processed[-1]
                if last_page.positions[partition] != offset:
                    offset = last_page.positions[partition]
                    await self._commit(producer, processed, offset)
                assigned.advanced(partition, last_page.lag)
                self._backoff.reset()
                if last_outcome.pause or producer.has_unanswered_request:
                    return last_outcome.pause
                if last_page.records:
                    # To wait here saves a refused request, and lets what is coded meanwhile join the next commit.
                    await asyncio.sleep(SETTLING_SECONDS)
        return None

    async def _report_paused(self, client: Client, pause: Pause) -> None:
        end = await client.end_offset(self._topics.stories, self._partition)
        self._assigned.advanced(self._partition, max(0, end - pause.offset))

    async def _commit(self, producer: Producer, processed: ProcessedPages, offset: int) -> None:
        partitioner = ResultPartitioner(self._topics, self._topic_info, self._partition, self._story_partitions)
        for page, outcome in processed:
            results = enforce_size_limits(outcome.messages, page.records, self._topic_info, self._topics.dead_letters)
            partitioner.add(page.records, results)
            partitioner.add_with_source_keys(fitted_messages(outcome.enriched, self._topic_info, self._topics))
        batches = split_into_batches(partitioner.by_partition, self._topic_info)
        source = TopicPartition(self._topics.stories, self._partition)
        self._in_doubt = offset, processed
        await producer.commit(batches, source, offset, self._commit_marker)
        self._in_doubt = None
        _report_committed(processed)


def _up_to_pause(processed: ProcessedPages, partition: int) -> ProcessedPages:
    """Drops all that comes at or after the first pause. It will be read again."""
    for at, (page, outcome) in enumerate(processed):
        if pause := outcome.pause:
            records = [record for record in page.records if record.offset < pause.offset]
            lag = page.lag + page.positions[partition] - pause.offset
            return [*processed[:at], (Page(records, {partition: pause.offset}, lag), outcome)]
    return processed


def _report_committed(processed: ProcessedPages) -> None:
    for _, outcome in processed:
        outcome.committed()
