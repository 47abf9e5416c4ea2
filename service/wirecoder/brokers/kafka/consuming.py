"""At least once: offsets move only after the work is done."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, closing
from functools import partial

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Record, Watcher
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import patiently
from wirecoder.brokers.kafka.group import Member
from wirecoder.brokers.kafka.reading import Reader
from wirecoder.support.backoff import Backoff
from wirecoder.support.tasks import cancel_when_set


async def consume_partitions(
    cluster: Cluster,
    connection: Connection,
    work: Callable[[Sequence[Record]], Awaitable[None]],
    watcher: Watcher,
    member: Member,
    partitions: list[int],
    released: asyncio.Event,
) -> None:
    topic, backoff = connection.topics.corrections, Backoff()

    async def stored_positions(client: Client) -> dict[int, int]:
        positions = {}
        for partition in partitions:
            stored = await patiently(partial(client.committed_offset, connection.learn_group, topic, partition))
            positions[partition] = stored[0] if stored else await client.start_offset(topic, partition)
        return positions

    async def read_on(client: Client, positions: dict[int, int]) -> None:
        async with aclosing(Reader(client, topic, positions, watcher.skipped).pages()) as pages:
            while not released.is_set():
                page = await anext(pages)
                if page.records:
                    await work(page.records)
                if page.positions != positions:
                    await member.store_offsets(page.positions)
                    positions = page.positions
                watcher.advanced(page.lag)
                backoff.reset()

    with closing(Client(cluster)) as client:
        while not released.is_set():
            async with backoff.on_outage(watcher.interrupted, released):
                if positions := await cancel_when_set(stored_positions(client), released):
                    await read_on(client, positions)
