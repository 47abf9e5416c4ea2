"""Stand-ins for the service's loops, to drive a broker with."""

import asyncio
import uuid
from contextlib import aclosing, asynccontextmanager

import msgspec

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.dead_letters import source_of
from wirecoder.brokers.interface import Outcome, Outgoing
from wirecoder.domain.messages import Assignment

PATIENCE = 60


def new_connection(folder, kafka=None, **settings):
    prefix = f"t{uuid.uuid4().hex[:10]}"
    return Connection(folder, kafka, prefix, Topics.under(prefix), **{"session_timeout": 6.0} | settings)


def numbered(topic, numbers, size=0):
    return [Outgoing(topic, b"%d" % n, b"story %d" % n + b" " * size) for n in numbers]


async def eventually(condition, seconds=PATIENCE):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


async def read_all(broker, topic, positions=None):
    ends, records = await broker.end_offsets(topic), []
    async with asyncio.timeout(PATIENCE), aclosing(broker.follow(topic, positions or {})) as pages:
        async for page in pages:
            records += page.records
            if all(page.positions[partition] >= end for partition, end in ends.items()):
                break
    return records


async def coded_ids(broker, topics):
    return sorted(int(read_assignment(record).story_id) for record in await read_all(broker, topics.assignments))


class Notes:
    """A watcher that keeps what it is told."""

    def __init__(self):
        self.lags, self.causes, self.lost = [], [], 0

    def advanced(self, lag):
        self.lags.append(lag)

    def interrupted(self, cause):
        self.causes.append(cause)

    def skipped(self, messages):
        self.lost += messages


class Echo:
    """Work that gives each record an assignment with no codes, and counts what is committed."""

    def __init__(self, topics):
        self.topics, self.committed, self.batches = topics, 0, []

    def result_of(self, record):
        assignment = Assignment("a", record.key.decode(), 1, "coded", None, False, [], [], source=source_of(record))
        return Outgoing(self.topics.assignments, record.key, msgspec.msgpack.encode(assignment))

    async def __call__(self, records):
        def count():
            self.committed += len(records)

        self.batches.append(records)
        return Outcome([self.result_of(record) for record in records], count)


@asynccontextmanager
async def running(loop, work):
    """Run `broker.transform` or `broker.consume` for the length of the block, and then stop it in good order."""
    notes, stop = Notes(), asyncio.Event()
    task = asyncio.create_task(loop(work, notes, stop))
    try:
        yield notes
    finally:
        stop.set()
        await asyncio.wait_for(task, PATIENCE)
