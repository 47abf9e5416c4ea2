"""What the embedded broker promises beyond the contract: its file, its lock and its retention."""

import asyncio
import random
import re
import resource
import sqlite3
import sys
import time
from contextlib import aclosing, closing, contextmanager

import pytest

from tests.brokers.driving import Echo, Notes, coded_ids, eventually, new_connection, numbered, read_all, running
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.support.errors import Unavailable, WirecoderError

DAY = 24 * 3600


@pytest.fixture
def connection(tmp_path):
    return new_connection(tmp_path / "data")


@pytest.fixture
def set_clock(monkeypatch):
    now = time.time_ns()
    return lambda seconds: monkeypatch.setattr(time, "time_ns", lambda: now + seconds * 10**9)


@contextmanager
def no_room_to_write():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


PUBLISHER = """
import asyncio, pathlib, sys
from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker

async def main(folder, topic, name):
    async with open_broker(Connection(pathlib.Path(folder))) as broker:
        for n in range(30):
            await broker.publish([Outgoing(topic, name.encode(), b"%d" % n)])

asyncio.run(main(*sys.argv[1:]))
assert "aiokafka" not in sys.modules
"""


async def test_several_processes_make_the_file_and_publish_while_one_follows(connection, topics):
    command = [sys.executable, "-c", PUBLISHER, connection.data, topics.stories]
    publishers = [await asyncio.create_subprocess_exec(*command, name) for name in "abc"]
    assert [await publisher.wait() for publisher in publishers] == [0, 0, 0]
    records = []
    async with open_broker(connection) as broker, aclosing(broker.follow(topics.stories, {})) as pages:
        late = await asyncio.create_subprocess_exec(*command, "d")
        while len(records) < 120:
            records += (await anext(pages)).records
        assert await late.wait() == 0
    assert [record.offset for record in records] == list(range(120))
    for name in (b"a", b"b", b"c", b"d"):
        assert [int(record.value) for record in records if record.key == name] == list(range(30))


async def test_a_second_member_of_a_group_is_refused_until_the_first_leaves(broker, connection, topics):
    async with open_broker(connection) as other:
        async with running(broker.transform, Echo(topics)) as notes:
            await eventually(lambda: notes.lags)
            with pytest.raises(WirecoderError, match="another `wirecoder serve` is running"):
                await other.transform(Echo(topics), Notes(), asyncio.Event())
        async with running(other.transform, Echo(topics)) as notes:
            await eventually(lambda: notes.lags)


@pytest.mark.parametrize("lengths", [(1, 5, 20, 60, 600), (1, 2, 3, 8), (10, 30, 60, 100)])
async def test_overwritten_text_is_gone_from_the_folder(broker, connection, topics, lengths):
    chance, count = random.Random(23), 5000

    def fact(n):
        return Outgoing(topics.training, b"%d" % n, b"<secret %d>" % n * chance.choice(lengths))

    await broker.publish([fact(n) for n in range(count)])
    doomed = chance.sample(range(1, count), count * 7 // 10)
    for first in range(0, len(doomed), 100):
        await broker.publish([Outgoing(topics.training, b"%d" % n, b"erased") for n in doomed[first : first + 100]])
    on_disk = b"".join(path.read_bytes() for path in connection.data.iterdir())
    assert {int(n) for n in re.findall(rb"<secret (\d+)>", on_disk)} == set(range(count)) - set(doomed)
    records = await read_all(broker, topics.training)
    assert (len(records), records[0].offset) == (count, 0)


async def test_the_room_that_erased_text_took_is_used_again(broker, connection, topics):
    sizes = []
    for turn in range(4):
        keys = [b"%d-%d" % (turn, n) for n in range(200)]
        await broker.publish([Outgoing(topics.training, key, bytes(20_000 + turn)) for key in keys])
        await broker.publish([Outgoing(topics.training, key, b"erased") for key in keys])
        sizes.append((connection.data / "broker.sqlite").stat().st_size)
    assert sizes[-1] < 1.1 * sizes[0]


async def test_a_key_repeated_in_one_call_keeps_its_last_value(broker, topics):
    await broker.publish([Outgoing(topics.training, b"k", value) for value in (b"text", b"erased")])
    assert [(record.offset, record.value) for record in await read_all(broker, topics.training)] == [(1, b"erased")]


async def test_old_messages_expire_unless_they_are_unread_or_facts(connection, topics, set_clock):
    learned = []

    async def learn(records):
        learned.extend(records)

    async def tidied():
        """Only the corrections are being read."""
        async with open_broker(connection) as broker:
            async with running(broker.consume, learn) as notes:
                await eventually(lambda: notes.lags)
            names = ("stories", "assignments", "corrections", "training")
            return {name: len(await read_all(broker, getattr(topics, name))) for name in names}

    echo = Echo(topics)
    async with open_broker(connection) as broker:
        await broker.publish(numbered(topics.stories, range(3)) + numbered(topics.training, range(3)))
        async with running(broker.transform, echo):
            await eventually(lambda: echo.committed == 3)
        await broker.publish(numbered(topics.stories, [3]))
    set_clock(6 * DAY)
    assert await tidied() == {"stories": 4, "assignments": 3, "corrections": 0, "training": 3}
    set_clock(0)
    async with open_broker(connection) as broker:
        await broker.publish(numbered(topics.corrections, range(2)))
    set_clock(8 * DAY)
    await tidied()
    assert await tidied() == {"stories": 1, "assignments": 0, "corrections": 0, "training": 3}
    assert len(learned) == 2


async def test_stories_that_no_group_has_ever_read_do_not_expire(broker, topics, set_clock):
    echo = Echo(topics)
    await broker.publish(numbered(topics.stories, range(3)))
    set_clock(30 * DAY)
    async with running(broker.transform, echo) as notes:
        await eventually(lambda: notes.lags)
    assert echo.committed == 3


async def test_timestamps_do_not_follow_the_clock_backwards(broker, topics, set_clock):
    for seconds in (100, 0):
        set_clock(seconds)
        await broker.publish(numbered(topics.corrections, [seconds]))
    first, second = await read_all(broker, topics.corrections)
    assert second.timestamp >= first.timestamp


async def test_a_full_disk_is_an_outage_that_loses_nothing(broker, topics):
    echo = Echo(topics)
    await broker.publish(numbered(topics.stories, range(10)))
    async with running(broker.transform, echo) as notes:
        with no_room_to_write():
            with pytest.raises(Unavailable, match=r"broker\.sqlite"):
                await broker.publish(numbered(topics.stories, [99]))
            await eventually(lambda: len(notes.causes) >= 2)
            assert echo.committed == 0
        await eventually(lambda: echo.committed == 10)
    assert await coded_ids(broker, topics) == list(range(10))


@pytest.mark.parametrize("intact_bytes", [0, 4096])
async def test_a_damaged_file_is_named_and_left_as_it_is(connection, topics, intact_bytes):
    async with open_broker(connection) as broker:
        await broker.publish(numbered(topics.stories, range(10)))
    path = connection.data / "broker.sqlite"
    damaged = path.read_bytes()[:intact_bytes].ljust(path.stat().st_size, b"\xa5")
    path.write_bytes(damaged)
    with pytest.raises(WirecoderError, match=r"broker\.sqlite is damaged") as raised:
        async with open_broker(connection) as broker:
            await read_all(broker, topics.stories)
    assert not isinstance(raised.value, Unavailable)
    assert path.read_bytes() == damaged


async def test_a_later_format_is_refused(connection):
    connection.data.mkdir()
    with closing(sqlite3.connect(connection.data / "broker.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(WirecoderError, match="has format 2"):
        async with open_broker(connection):
            pass


async def test_a_data_folder_that_is_a_file_is_refused(connection):
    connection.data.touch()
    with pytest.raises(WirecoderError, match="cannot make the data folder"):
        async with open_broker(connection):
            pass
