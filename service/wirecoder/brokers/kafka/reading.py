"""Reading a topic: page after page from given positions, or at scattered offsets."""

import asyncio
import logging
import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence

from wirecoder.brokers.interface import Page, Record
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.fetching import FetchedRange, fetch, fetch_one
from wirecoder.brokers.policy import BATCH_BYTES, BATCH_RECORDS, IDLE_SECONDS
from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import abandon

log = logging.getLogger(__name__)

_MAX_OFFSET_GAP = 200
"""Offsets closer together than this are cheaper to get in one fetch than in two."""

_TYPICAL_RECORD_BYTES = 2048


class Reader:
    """Reads a topic's partitions from `positions`, keeping one fetch in flight to each leader.

    `skipped` is told how many offsets had expired when a position turns out to be before the start of the log.
    """

    def __init__(
        self,
        client: Client,
        topic: str,
        positions: Mapping[int, int],
        skipped: Callable[[int], None] | None = None,
        fetch_bytes: int = BATCH_BYTES,
    ) -> None:
        self._client, self._topic, self._skipped, self._fetch_bytes = client, topic, skipped, fetch_bytes
        self._positions = dict(positions)
        self._fetch_positions = dict(positions)
        self._last_stable_offsets: dict[int, int] = {}
        self._fetches: dict[asyncio.Task[dict[int, FetchedRange | None]], tuple[int, list[int]]] = {}

    async def pages(self, *, every_partition: bool = False) -> AsyncGenerator[Page]:
        """Yields pages for ever. With `every_partition`, partitions that are added later are read from their start.

        Raises `Unavailable` at the first failure. A new reader can resume from the last page's positions.
        """
        try:
            # The first round does not wait, and hears from every leader, so that the first page knows the whole lag.
            await self._start_fetches(every_partition, wait=0)
            await asyncio.wait(self._fetches)
            while True:
                done, _ = await asyncio.wait(self._fetches, return_when=asyncio.FIRST_COMPLETED)
                ranges = [fetched for task in done for fetched in await self._receive(task)]
                # Prefetch only on a backlog. At the end of the log, it would make the next page miss newer records.
                if any(fetched.stop < fetched.last_stable_offset for fetched in ranges):
                    await self._start_fetches(every_partition)
                for page in self._split_into_pages(ranges):
                    yield page
                await self._start_fetches(every_partition)
        finally:
            abandon(*self._fetches)

    async def _start_fetches(self, every_partition: bool, wait: float = IDLE_SECONDS) -> None:
        if every_partition:
            for partition in await self._client.leaders(self._topic):
                self._fetch_positions.setdefault(partition, 0)
                self._positions.setdefault(partition, 0)
        busy_nodes = {node for node, _ in self._fetches.values()}
        busy = {partition for _, partitions in self._fetches.values() for partition in partitions}
        by_node: dict[int, dict[int, int]] = defaultdict(dict)
        # A broker fills its answer in the order asked, so a fixed order would starve the last partitions.
        for partition in random.sample(list(self._fetch_positions), len(self._fetch_positions)):
            if partition not in busy and (node := await self._client.leader(self._topic, partition)) not in busy_nodes:
                by_node[node][partition] = self._fetch_positions[partition]
        for node, positions in by_node.items():
            task = asyncio.create_task(fetch(self._client, node, self._topic, positions, self._fetch_bytes, wait))
            self._fetches[task] = (node, list(positions))

    async def _receive(self, task: asyncio.Task[dict[int, FetchedRange | None]]) -> list[FetchedRange]:
        del self._fetches[task]
        ranges = [fetched or await self._reset_out_of_range(partition) for partition, fetched in task.result().items()]
        for fetched in ranges:
            self._fetch_positions[fetched.partition], self._last_stable_offsets[fetched.partition] = (
                fetched.stop,
                fetched.last_stable_offset,
            )
        return ranges

    async def _reset_out_of_range(self, partition: int) -> FetchedRange:
        """An empty range at the log's start, for a position that has expired or is from a topic since recreated."""
        topic, position = self._topic, self._fetch_positions[partition]
        start = await self._client.start_offset(topic, partition)
        end = await self._client.end_offset(topic, partition)
        if position > end:
            log.warning("%s was made again or cut short: reading partition %d from its start", topic, partition)
        elif position >= start:
            raise Unavailable(f"cannot read {topic}: partition {partition} is changing leader")
        elif self._skipped:
            self._skipped(start - position)
        return FetchedRange(topic, partition, start, start, end, [])

    def _split_into_pages(self, ranges: list[FetchedRange]) -> Iterator[Page]:
        """Decodes only one page at a time, because the data may be many times larger once it is decompressed."""
        records: list[Record] = []
        size = 0
        for fetched in ranges:
            for record in fetched.records():
                if size >= BATCH_BYTES or len(records) == BATCH_RECORDS:
                    self._positions[fetched.partition] = record.offset
                    yield self._page(records)
                    records, size = [], 0
                records.append(record)
                size += len(record.value or b"")
            self._positions[fetched.partition] = fetched.stop
        yield self._page(records)

    def _page(self, records: list[Record]) -> Page:
        lag = sum(
            max(0, stable - self._positions[partition]) for partition, stable in self._last_stable_offsets.items()
        )
        return Page(records, dict(self._positions), lag)


async def read_offsets(client: Client, topic: str, partition: int, offsets: Sequence[int]) -> dict[int, Record]:
    """The records at `offsets`, which are sorted. Only the batches that hold one are decompressed."""
    found: dict[int, Record] = {}
    wanted, at = set(offsets), 0
    while at < len(offsets):
        last = at
        while (
            last + 1 < len(offsets)
            and offsets[last + 1] - offsets[last] < _MAX_OFFSET_GAP
            and last - at < BATCH_RECORDS
        ):
            last += 1
        # However little is asked for, the broker sends the first batch whole.
        size = min(BATCH_BYTES, 1 + (offsets[last] - offsets[at]) * _TYPICAL_RECORD_BYTES)
        fetched = await fetch_one(client, topic, partition, offsets[at], size)
        if fetched is None:
            if offsets[at] >= await client.end_offset(topic, partition):
                break
            start = await client.start_offset(topic, partition)
            if start <= offsets[at]:
                raise Unavailable(f"cannot read {topic}: partition {partition} is changing leader")
            at = bisect_left(offsets, start)
            continue
        if fetched.stop == fetched.start:
            break
        for batch in fetched.batches:
            if at < (beyond := bisect_left(offsets, batch.next_offset, at)):
                found.update((record.offset, record) for record in fetched.records_in(batch) if record.offset in wanted)
                at = beyond
        at = bisect_left(offsets, fetched.stop, at)
    return found
