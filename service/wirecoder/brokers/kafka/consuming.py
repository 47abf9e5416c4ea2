"""The at-least-once loop behind `Broker.consume`: offsets are committed only after the work is done."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, closing
from functools import partial

from wirecoder.brokers.interface import Record, Subscription, Watcher
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.cluster import Cluster
from wirecoder.brokers.kafka.failures import with_retries
from wirecoder.brokers.kafka.group import GroupMember
from wirecoder.brokers.kafka.reading import Reader
from wirecoder.support.backoff import Backoff
from wirecoder.support.tasks import cancel_when_set


async def consume_partitions(
    cluster: Cluster,
    subscription: Subscription,
    work: Callable[[Sequence[Record]], Awaitable[None]],
    watcher: Watcher,
    member: GroupMember,
    partitions: list[int],
    revoked: asyncio.Event,
) -> None:
    """Pass the partitions' records to `work` until `revoked` is set. An outage restarts from the committed offsets."""
    topic, backoff = subscription.topic, Backoff()

    async def committed_positions(client: Client) -> dict[int, int]:
        positions = {}
        for partition in partitions:
            committed = await with_retries(partial(client.committed_offset, subscription.group, topic, partition))
            positions[partition] = committed[0] if committed else await client.start_offset(topic, partition)
        return positions

    async def consume_from(client: Client, positions: dict[int, int]) -> None:
        async with aclosing(Reader(client, topic, positions, watcher.skipped).pages()) as pages:
            while not revoked.is_set():
                page = await anext(pages)
                if page.records:
                    await work(page.records)
                if page.positions != positions:
                    await member.commit_offsets(page.positions)
                    positions = page.positions
                watcher.advanced(page.lag)
                backoff.reset()

    with closing(Client(cluster)) as client:
        while not revoked.is_set():
            async with backoff.on_outage(watcher.interrupted, revoked):
                if positions := await cancel_when_set(committed_positions(client), revoked):
                    await consume_from(client, positions)
