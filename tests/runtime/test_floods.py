"""Floods of bad messages, poisoned stories and bugs, through a whole service on each broker."""

import asyncio
from functools import partial

import msgspec
import pytest

from tests.newsroom import archive, eventually, story
from wirecoder.brokers.interface import Outgoing
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_each
from wirecoder.runtime.flood_policy import FloodPolicy
from wirecoder.runtime.serving_model import ServingModel

RUN = FloodPolicy().run


def good(*numbers):
    return [story(f"s-{number}", "topic/oil") for number in numbers]


def renamed(count):
    """What a bad release upstream sends: the id has another name."""
    return [{"slug": each.pop("id"), **each} for each in good(*range(count))]


async def send(newsroom, messages):
    """All to one partition."""
    await newsroom.broker.publish([Outgoing(newsroom.topics.stories, b"k", msgspec.json.encode(m)) for m in messages])


async def coded_ids(newsroom, count):
    return [each.story_id for each in sorted(await newsroom.assignments(count), key=lambda each: each.source.offset)]


async def until_paused(newsroom, cause, partitions=1):
    async def is_so():
        return await newsroom.metric("wirecoder_paused_partitions", cause=cause) == partitions

    await eventually(is_so, 30)


async def until_refused(newsroom, count):
    """Returns the dead letters."""

    async def enough():
        return len(await newsroom.dead_letters()) >= count

    await eventually(enough, 30)
    letters = await newsroom.dead_letters()
    assert len(letters) == count
    return letters


async def pauses(newsroom):
    return sum([await newsroom.metric("wirecoder_pauses_total", cause=cause) for cause in ("flood", "bug")])


def set_policy(monkeypatch, **limits):
    monkeypatch.setattr("wirecoder.runtime.loops.code.FloodPolicy", partial(FloodPolicy, look_seconds=0.05, **limits))


def break_coder(monkeypatch, is_hit):
    code = ServingModel.code

    def broken(model, stories, **options):
        if any(is_hit(each) for each in stories):
            raise IndexError("a secret from the story")
        return code(model, stories, **options)

    monkeypatch.setattr(ServingModel, "code", broken)


@pytest.fixture
async def newsroom(either_newsroom, monkeypatch):
    set_policy(monkeypatch)
    await either_newsroom.import_stories(archive())
    return either_newsroom


async def test_a_flood_is_held_until_a_good_story_is_behind_it(newsroom):
    await newsroom.start(stuck_after=2)
    # A few bad messages on a quiet feed, a burst, and one in 25 are no flood.
    await send(newsroom, renamed(3))
    await until_refused(newsroom, 3)
    await send(newsroom, renamed(RUN - 4))
    await until_refused(newsroom, RUN - 1)
    await send(newsroom, [*good(*range(24)), *renamed(1)] * 4)
    await until_refused(newsroom, RUN + 3)
    assert len(await coded_ids(newsroom, 96)) == 96 and await pauses(newsroom) == 0

    await send(newsroom, [*good(100), *renamed(5000)])
    await until_paused(newsroom, "flood")
    assert await coded_ids(newsroom, 1) == ["s-100"]
    await asyncio.sleep(2.5)
    assert "code" not in newsroom.service.stuck
    held = 5000 + RUN + 3 - len(await newsroom.dead_letters())
    assert held > 5000 - RUN and await newsroom.metric("wirecoder_lag", loop="code") == held

    await send(newsroom, good(101))
    assert await coded_ids(newsroom, 1) == ["s-101"]
    await until_refused(newsroom, 5000 + RUN + 3)
    await until_paused(newsroom, "flood", 0)
    assert await newsroom.metric("wirecoder_dead_letters_total", reason="invalid") == 5000 + RUN + 3


async def test_a_trickle_pauses_too_and_a_restart_lets_no_more_through_until_the_mapping_is_mended(newsroom):
    await newsroom.start()
    flood = renamed(RUN + 5)
    await send(newsroom, flood[: RUN - 1])
    await until_refused(newsroom, RUN - 1)
    await send(newsroom, flood[RUN - 1 :])
    for mapping in (None, FieldMapping.parse(["id=slug"])):
        await until_paused(newsroom, "flood")
        async with asyncio.timeout(8):
            await newsroom.stop()
        await newsroom.start(mapping=mapping)
    assert await coded_ids(newsroom, 6) == [each["slug"] for each in flood[RUN - 1 :]]
    assert len(await newsroom.dead_letters()) == RUN - 1


async def test_a_pause_gives_way_before_what_it_holds_can_expire(newsroom, monkeypatch):
    set_policy(monkeypatch, oldest_seconds=0.2, notice_seconds=0.2)
    await newsroom.start()
    await send(newsroom, renamed(3 * RUN))
    await until_refused(newsroom, 3 * RUN)
    assert await pauses(newsroom) == 1


async def test_a_poisoned_story_is_one_dead_letter_but_a_bug_that_hits_all_makes_none(newsroom, monkeypatch, caplog):
    def poisoned_reader(records, *others):
        return 1 / 0 if any(b'"s-1"' in record.value for record in records) else read_each(records, *others)

    poisoned = {"s-3", "s-5"}
    monkeypatch.setattr("wirecoder.runtime.page_coder.read_each", poisoned_reader)
    break_coder(monkeypatch, lambda each: each.id in poisoned)
    await newsroom.start()
    await send(newsroom, good(0, 1, 2, 3, 4))
    assert await coded_ids(newsroom, 3) == ["s-0", "s-2", "s-4"]
    await send(newsroom, good(5))
    letters = await until_refused(newsroom, 3)
    assert {letter.reason for letter in letters} == {"internal"} and await pauses(newsroom) == 0
    assert "ZeroDivisionError at test_floods.py" in letters[0].message

    poisoned.update(f"s-{number}" for number in range(20))
    await send(newsroom, [*good(10, 11), {"id": "gone", "status": "canceled"}, *good(12)])
    await until_paused(newsroom, "bug")
    await asyncio.sleep(0.3)
    poisoned.clear()
    assert await coded_ids(newsroom, 4) == ["s-10", "s-11", "gone", "s-12"]
    assert len(await newsroom.dead_letters()) == 3
    assert "IndexError" in caplog.text and "secret" not in caplog.text


async def test_a_page_that_is_coded_in_parts_keeps_its_order_its_kills_and_its_counts(newsroom, monkeypatch):
    monkeypatch.setattr("wirecoder.runtime.page_coder.MESSAGES_AT_ONCE", 2)
    await send(newsroom, [{"id": "s-5", "status": "canceled"}, *good(0, 1), *renamed(1), *good(2, 3, 4, 5, 6)])
    await newsroom.start()
    assignments = sorted(await newsroom.assignments(8), key=lambda each: each.source.offset)
    assert [each.story_id for each in assignments] == [f"s-{number}" for number in (5, 0, 1, 2, 3, 4, 5, 6)]
    assert [each.status for each in assignments] == ["withdrawn", *["coded"] * 5, "withdrawn", "coded"]
    assert [letter.source.rpartition(":")[2] for letter in await until_refused(newsroom, 1)] == ["3"]

    async def is_counted():
        return await newsroom.metric("wirecoder_stories_total", status="coded") == 6

    await eventually(is_counted, 30)
