"""What operators do to the training topic by accident, and what later versions write to it."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from tests.brokers.outsider import Outsider
from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import archive, coded, eventually, open_newsroom, story
from tests.store.stores import reach
from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import CodedStory
from wirecoder.store import facts
from wirecoder.store.training_store import open_training_store
from wirecoder.support.errors import WirecoderError

RESETS = "wirecoder_training_topic_resets_total"


def copy_broker(source, target):
    """As the manual's `.backup` does."""
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


@pytest.mark.parametrize("regrown", [0, 300], ids=["shorter", "grown past the cache"])
async def test_a_broker_restored_from_an_older_copy_is_read_afresh(tmp_path, regrown, caplog):
    data, copy = tmp_path / "data", tmp_path / "copy.sqlite"
    async with open_newsroom(data, prefix="p") as room:
        await room.import_stories(archive())
        copy_broker(data / "broker.sqlite", copy)
        await room.start()
        await room.import_stories([coded(f"lost-{n}", "topic/oil") for n in range(50)])
        await room.code(story("lost-wire", "topic/oil"))
        await room.settled()
    copy_broker(copy, data / "broker.sqlite")

    async with open_newsroom(data, prefix="p") as room:
        new = [facts.Imported(CodedStory(id=f"new-{n}", body="words", codes=["x"])) for n in range(regrown)]
        await room.broker.publish([facts.as_message(room.topics.training, fact) for fact in new])
        await room.start()
        await room.code({"id": "old-0", "status": "canceled"}, {"id": "old-1", "status": "withheld"})
        await room.correct({"story_id": "old-2", "codes": ["topic/new"]})
        await room.settled()
        stored = room.stored()
        assert (len(stored), stored["old-2"].codes) == (88 + regrown, ["topic/new"])
        assert await room.metric(RESETS) == 1 and "restored from an older copy" in caplog.text


async def test_a_ledger_that_is_ahead_of_a_restored_broker_is_read_afresh(tmp_path):
    data, copy = tmp_path / "data", tmp_path / "copy.sqlite"
    async with open_newsroom(data, prefix="p") as room:
        await room.import_stories(archive())
        copy_broker(data / "broker.sqlite", copy)
        await room.start()
        await room.code(story("lost", "topic/oil"))
        await room.settled()
    copy_broker(copy, data / "broker.sqlite")
    cache = shutil.move(data / "cache", tmp_path / "cache")

    async with open_newsroom(data, prefix="p") as room:
        await room.start(roles=frozenset({"code"}))
        await room.code({"id": "old-0", "status": "canceled"}, story("later", "topic/oil"))
        await room.stop()
        shutil.rmtree(data / "cache")
        shutil.move(cache, data / "cache")
        await room.start()
        await room.settled()
        assert "old-0" not in room.stored()


async def test_a_cache_whose_newest_records_were_all_overwritten_is_kept(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start()
    await newsroom.stop()
    again = [facts.Imported(CodedStory(id=each["id"], body="rewritten", codes=["x"])) for each in archive()]
    with_ends = [facts.Importing(ended=False), *again, facts.Importing(ended=True)]
    await newsroom.broker.publish([facts.as_message(newsroom.topics.training, fact) for fact in with_ends])
    await newsroom.start()
    assert await newsroom.metric(RESETS) == 0
    assert {each.body for each in newsroom.stored().values()} == {"rewritten"}


async def test_partitions_added_while_serving_lose_nothing(kafka, tmp_path):
    outsider = Outsider(kafka)
    async with open_newsroom(tmp_path, kafka) as room:
        await room.import_stories(archive())
        await room.start()
        outsider.widen(room.topics.training, 4)
        await room.stop()
        await room.start()

        # What a replica of version 0.1.0 would do.
        producer = outsider.producer()
        for number in range(1, 4):
            kill = facts.as_message(room.topics.training, facts.Killed(f"old-{number}"))
            producer.produce(kill.topic, kill.value, kill.key, partition=number)
        assert producer.flush(30) == 0

        await room.code(*({"id": f"old-{n}", "status": "canceled"} for n in range(10, 30)))
        await room.correct(*({"story_id": f"old-{n}", "codes": ["topic/new"]} for n in range(30, 50)))
        await eventually(lambda: len(room.stored()) == 67)
        await room.settled()
        end = await room.service.store.end()
        exported = await asyncio.to_thread(printed, "export", *reach(room), "--data", tmp_path / "elsewhere")
        assert (len(exported), sum(each["codes"] == ["topic/new"] for each in exported)) == (67, 20)
        assert await room.service.store.end() == end, "a stray is copied once"


async def test_a_training_topic_deleted_under_load_is_reported_and_works_again(kafka, tmp_path):
    async with open_newsroom(tmp_path, kafka) as room:
        await room.import_stories(archive())
        await room.start(start_empty=True)

        async def load():
            for number in range(10_000):
                said = {"story_id": f"c{number}", "codes": ["topic/oil"], "story": story(f"c{number}", "topic/oil")}
                await room.publish(room.topics.corrections, said)
                await asyncio.sleep(0.02)

        loading = asyncio.create_task(load())
        admin = Outsider(kafka).admin
        await asyncio.to_thread(admin.delete_topics([room.topics.training])[room.topics.training].result)
        await eventually(lambda: room.metric(RESETS))
        await eventually(lambda: room.service.not_ready is None and room.stored())
        loading.cancel()
        await room.stop()

        await room.import_stories(archive())
        await room.start()
        assert {"old-0", "old-89"} <= room.stored().keys()


async def test_a_topic_that_begins_with_a_fact_is_stamped_and_one_that_holds_other_things_is_refused(newsroom):
    await newsroom.broker.publish([facts.as_message(newsroom.topics.training, facts.Killed("k"))])
    wirecoder("import", "-", *reach(newsroom), given=json_lines([coded("a", "topic/oil"), coded("k", "topic/oil")]))
    assert [each["id"] for each in printed("export", *reach(newsroom))] == ["a"]

    await newsroom.publish("other", story("a", "topic/oil"))
    refused = wirecoder("export", *reach(newsroom), "--training-topic", "other", status=1)
    assert "does not begin as a training topic does" in refused.stderr
    assert await newsroom.broker.end_offsets("other") == {0: 1}


async def test_no_correction_is_too_large_to_let_the_others_through(kafka, tmp_path):
    Outsider(kafka).create("small.training", cleanup_policy="compact")
    async with open_newsroom(tmp_path, kafka, "small") as room:
        await room.start(start_empty=True)
        codes = [f"{number:04}{'é' * 500}" for number in range(1999)]
        await room.broker.publish(
            [
                Outgoing(room.topics.corrections, b"one partition", msgspec.json.encode(correction))
                for correction in (
                    {"story_id": "padded", "add": ["topic/x"], "remark": "x" * 1_260_000},
                    {"story_id": "huge", "add": codes[:1000], "remove": codes[1000:]},
                    {"story_id": "usual", "codes": ["topic/oil"], "story": story("usual", "topic/oil")},
                )
            ]
        )
        await room.until_state("usual", "coded")
        await room.code(story("padded", "topic/oil"))
        await room.until_state("padded", "coded")
        assert "topic/x" in room.stored()["padded"].codes
        assert [(each.reason, each.key) for each in await room.dead_letters()] == [("too_large", "huge")]


@pytest.mark.parametrize(
    "record",
    [{"fact": "stamp", "store_id": "x", "format": facts.FORMAT + 1}, {"fact": "of-the-future"}],
    ids=["later format", "unknown fact"],
)
async def test_a_replica_stops_rather_than_serve_from_a_store_that_it_cannot_read_whole(newsroom, record):
    await newsroom.import_stories(archive())
    await newsroom.start()
    await newsroom.broker.publish([Outgoing(newsroom.topics.training, b"later", msgspec.msgpack.encode(record))])
    await eventually(lambda: newsroom.service.not_ready)
    with pytest.raises(WirecoderError, match="written by a later wirecoder"):
        await newsroom.stop()
    assert "written by a later wirecoder" in wirecoder("export", *reach(newsroom), status=1).stderr


async def test_an_unknown_note_and_a_record_that_is_no_fact_are_skipped(running):
    later = msgspec.msgpack.encode({"fact": "of-the-future"})
    topic = running.topics.training
    await running.broker.publish([Outgoing(topic, b"note/later", later), Outgoing(topic, b"typo", b"hello")])
    await running.correct({"story_id": "old-0", "codes": ["topic/new"]})
    assert running.stored()["old-0"].codes == ["topic/new"]


async def test_the_stamp_is_raised_once_and_only_when_a_fact_needs_it(either_newsroom):
    room = either_newsroom
    await room.import_stories(archive())
    async with open_training_store(room.broker, room.connection) as store:
        await store.catch_up()
        with store.cache.snapshot() as snapshot:
            first, end = snapshot.stamp(), snapshot.position
        for _ in range(2):
            await store.require_format(2)
        assert (first.format, await store.end()) == (1, end + 1)
    shutil.rmtree(room.connection.data / "cache")
    await room.start()
    assert room.ask(lambda store: store.stamp()) == facts.FormatStamp(first.store_id, 2)
    assert len(room.stored()) == 90
