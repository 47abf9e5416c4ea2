"""The embedded broker's shared commits, and the records that it keeps in memory."""

import asyncio
import random
from contextlib import aclosing, closing

import pytest

from tests.brokers.driving import new_connection, numbered
from wirecoder.brokers.embedded import tail
from wirecoder.brokers.embedded.tables import Tables
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker


@pytest.fixture
def connection(tmp_path):
    return new_connection(tmp_path / "data")


async def test_concurrent_publishers_share_a_commit_and_return_only_after_it(broker, topics, monkeypatch):
    append, commits = Tables.append, []

    def counted(tables, messages, positions):
        added = append(tables, messages, positions)
        commits.append(len(messages))
        return added

    async def publish(number):
        await broker.publish(numbered(topics.stories, [number]))
        return list(commits)

    monkeypatch.setattr(Tables, "append", counted)
    assert await asyncio.gather(*map(publish, range(32))) == [[32]] * 32


def test_a_page_from_memory_is_the_page_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "BATCH_RECORDS", 12)
    monkeypatch.setattr(tail, "BATCH_BYTES", 200)
    chance, kept, from_memory = random.Random(5), tail.Tail(), 0
    with closing(Tables(tmp_path / "broker.sqlite", "training")) as tables:
        for _ in range(60):
            values = chance.choices([None, b"", b"\0story", bytes(70)], k=chance.randint(1, 7))
            messages = [Outgoing("stories", value, value, [("name", b"x")] if value else ()) for value in values]
            records = tables.append(messages)["stories"]
            if chance.random() < 0.2:  # As if another process had written them.
                continue
            kept.add(records)
            for position in range(max(0, kept.end - 20), kept.end + 2):
                if page := kept.page(position):
                    assert page == tables.page("stories", position)
                    assert len(page.records) <= 12 and sum(len(each.value or b"") for each in page.records) <= 200
                    from_memory += 1
    assert from_memory > 50


async def test_a_reader_misses_nothing_when_two_brokers_take_turns(broker, connection, topics):
    keys = []
    async with open_broker(connection) as other, aclosing(broker.follow(topics.stories, {})) as pages:
        for turn, writers in enumerate([(broker, other), (other, broker), (broker, other, broker), (other,)]):
            for writer in writers:
                await writer.publish(numbered(topics.stories, [turn]))
            end = (await broker.end_offsets(topics.stories))[0]
            while len(keys) < end:
                keys += [int(record.key) for record in (await anext(pages)).records]
    assert keys == [0, 0, 1, 1, 2, 2, 2, 3]
