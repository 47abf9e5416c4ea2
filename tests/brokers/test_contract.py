"""What the service may count on, on both brokers."""

import asyncio
import random
import time
from collections import defaultdict
from contextlib import aclosing
from dataclasses import replace

import pytest

from tests.brokers.driving import Echo, Notes, coded_ids, eventually, new_connection, numbered, read_all, running
from wirecoder.brokers.connection import Topics
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.brokers.policy import BATCH_BYTES, BATCH_RECORDS
from wirecoder.domain import limits
from wirecoder.support.errors import BadInput, Unavailable, WirecoderError


@pytest.fixture(params=["embedded", "kafka"])
def connection(request, tmp_path):
    return new_connection(tmp_path, request.getfixturevalue("kafka") if request.param == "kafka" else None)


async def test_messages_come_back_as_they_were_published(broker, topics):
    sent = [
        Outgoing(topics.corrections, b"k", b"\x00\xff", [("h", b"1"), ("h", b"")]),
        Outgoing(topics.corrections, b"k", None),
        Outgoing(topics.corrections, b"k", b""),
        Outgoing(topics.corrections, None, b"no key"),
    ]
    await broker.publish(sent)
    records = await read_all(broker, topics.corrections)
    assert [(r.value, list(r.headers)) for r in records if r.key] == [(m.value, list(m.headers)) for m in sent[:3]]
    assert [r.value for r in records if r.key is None] == [b"no key"]
    assert all(r.topic == topics.corrections and abs(r.timestamp / 1000 - time.time()) < 600 for r in records)


async def test_a_tombstone_is_followed_and_fetched_on_the_compacted_topic(broker, topics):
    await broker.publish(numbered(topics.training, [0]))
    for offset in (1, 2):
        await broker.publish([Outgoing(topics.training, b"heartbeat", None)])
        [record] = await read_all(broker, topics.training, {0: offset})
        assert (record.offset, record.key, record.value) == (offset, b"heartbeat", None)
        assert await broker.fetch(topics.training, 0, [offset]) == {offset: record}


async def test_only_kafka_has_segments_and_the_training_topics_last_a_day(broker, connection, topics):
    expected = 24 * 3600 * 1000 if connection.kafka else None
    assert await broker.segment_ms(topics.training) == expected
    await broker.create_topics()
    assert await broker.segment_ms(topics.training) == expected


async def test_a_large_call_keeps_each_keys_order_and_is_read_in_bounded_pages(broker, topics):
    await broker.publish([Outgoing(topics.stories, b"%d" % (n % 50), b"%-900d" % n) for n in range(20_000)])
    by_key = defaultdict(list)
    async with aclosing(broker.follow(topics.stories, {})) as pages:
        async for page in pages:
            assert len(page.records) <= BATCH_RECORDS
            assert sum(len(record.value) for record in page.records[:-1]) < BATCH_BYTES
            for record in page.records:
                by_key[int(record.key)].append(int(record.value))
            assert page.lag == 20_000 - sum(map(len, by_key.values()))
            if not page.lag:
                break
    assert by_key == {key: list(range(key, 20_000, 50)) for key in range(50)}


async def test_concurrent_publishers_lose_nothing(broker, topics):
    await asyncio.gather(*(broker.publish(numbered(topics.stories, [n])) for n in range(100)))
    assert sorted(int(record.key) for record in await read_all(broker, topics.stories)) == list(range(100))


async def test_a_message_at_the_limit_fits_and_one_past_it_stops_the_whole_call(broker, topics):
    largest = Outgoing(topics.training, b"k", random.Random(0).randbytes(limits.MESSAGE_BYTES + 100_000))
    with pytest.raises(BadInput) as refusal:
        await broker.publish([largest, Outgoing(topics.training, b"l", bytes(limits.RECORD_BYTES))])
    assert refusal.value.reason == "too_large"
    assert await broker.end_offsets(topics.training) == {0: 0}
    await broker.publish([largest])
    assert [record.value for record in await read_all(broker, topics.training)] == [largest.value]


async def test_a_missing_topic_is_an_empty_one_until_it_is_written(broker, topics):
    assert await broker.end_offsets(topics.training) == {0: 0}
    assert await broker.fetch(topics.training, 0, [0, 1]) == {}
    async with aclosing(broker.follow(topics.training, {})) as pages:
        for page in (await anext(pages), await anext(pages)):
            assert (list(page.records), page.positions, page.lag) == ([], {0: 0}, 0)
        await broker.create_topics()
        await broker.create_topics()
        await broker.publish(numbered(topics.training, [7]))
        page = await anext(page async for page in pages if page.records)
        assert ([record.key for record in page.records], page.positions) == ([b"7"], {0: 1})


async def test_following_goes_on_from_a_position_or_starts_again_if_that_is_past_the_end(broker, topics):
    await broker.publish(numbered(topics.training, range(10)))
    assert [record.offset for record in await read_all(broker, topics.training, {0: 7})] == [7, 8, 9]
    assert await read_all(broker, topics.training, {0: 10}) == []
    assert [record.offset for record in await read_all(broker, topics.training, {0: 11})] == list(range(10))


async def test_scattered_offsets_are_fetched_by_concurrent_callers(broker, topics):
    for first in range(0, 6000, 60):
        await broker.publish(numbered(topics.training, range(first, first + 60), size=300))
    wishes = [random.Random(count).sample(range(6200), count) for count in (0, 1, 10, 100, 3000)]
    answers = await asyncio.gather(*(broker.fetch(topics.training, 0, offsets) for offsets in wishes))
    for offsets, found in zip(wishes, answers, strict=True):
        assert {offset: int(record.key) for offset, record in found.items()} == {n: n for n in offsets if n < 6000}
    assert await broker.fetch(topics.training, 9, [0]) == {}


async def test_each_story_is_transformed_once_and_in_order_across_a_restart(broker, topics):
    echo = Echo(topics)
    await broker.publish(numbered(topics.stories, range(9000)))
    async with running(broker.transform, echo):
        await eventually(lambda: echo.committed)
    async with running(broker.transform, echo) as notes:
        await broker.publish(numbered(topics.stories, range(9000, 9100)))
        await eventually(lambda: echo.committed == 9100 and notes.lags[-1:] == [0])
    assert await coded_ids(broker, topics) == list(range(9100))
    for batch in echo.batches:
        assert len({record.partition for record in batch}) == 1
        assert [record.offset for record in batch] == sorted(record.offset for record in batch)


async def test_a_transform_started_before_its_topics_waits_for_them(broker, topics):
    echo = Echo(topics)
    async with running(broker.transform, echo) as notes:
        await eventually(lambda: notes.lags)
        await broker.publish(numbered(topics.stories, range(5)))
        await eventually(lambda: echo.committed == 5)


async def test_stopping_finishes_the_batch_in_hand(broker, topics):
    echo, stop = Echo(topics), asyncio.Event()

    async def stopped_midway(records):
        stop.set()
        await asyncio.sleep(0.2)
        return await echo(records)

    await broker.publish(numbered(topics.stories, [1]))
    await broker.transform(stopped_midway, Notes(), stop)
    assert echo.committed == 1
    assert await coded_ids(broker, topics) == [1]


async def test_work_that_meets_an_outage_is_done_again(broker, topics):
    echo, outages = Echo(topics), [Unavailable("the disk is full")] * 2

    async def flaky(records):
        if outages:
            raise outages.pop()
        return await echo(records)

    await broker.publish(numbered(topics.stories, range(30)))
    async with running(broker.transform, flaky) as notes:
        await eventually(lambda: echo.committed == 30)
    assert "the disk is full" in notes.causes
    assert await coded_ids(broker, topics) == list(range(30))


@pytest.mark.parametrize("loop", ["transform", "consume"])
async def test_a_bug_in_the_work_propagates(broker, topics, loop):
    async def broken(records):
        raise TimeoutError("not the broker's")

    await broker.publish(numbered(topics.stories, [1]) + numbered(topics.corrections, [1]))
    with pytest.raises(TimeoutError, match="not the broker's"):
        await getattr(broker, loop)(broken, Notes(), asyncio.Event())


async def test_corrections_are_consumed_one_batch_at_a_time_and_again_after_an_outage(broker, topics):
    seen, busy, outages = [], asyncio.Lock(), [Unavailable("no room")]

    async def learn(records):
        assert not busy.locked()
        async with busy:
            await asyncio.sleep(0.01)
        if outages:
            raise outages.pop()
        seen.extend(int(record.key) for record in records)

    await broker.publish(numbered(topics.corrections, range(40)))
    async with running(broker.consume, learn) as notes:
        await eventually(lambda: len(seen) >= 40)
    await broker.publish(numbered(topics.corrections, range(40, 50)))
    async with running(broker.consume, learn):
        await eventually(lambda: len(seen) >= 50)
    assert "no room" in notes.causes
    assert sorted(seen) == list(range(50))


@pytest.mark.parametrize(
    ("topics", "complaint"),
    [(Topics.under("a b"), "cannot name a topic"), (Topics("a", "a", "c", "d", "e"), "two purposes")],
)
async def test_impossible_topic_names_are_refused(tmp_path, topics, complaint):
    with pytest.raises(WirecoderError, match=complaint):
        async with open_broker(replace(new_connection(tmp_path), topics=topics)):
            pass
