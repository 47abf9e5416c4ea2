"""An undo takes back a correction from the moment that it is on its topic, whether or not a learner has seen it."""

import pytest

from tests.commands import printed
from tests.newsroom import archive
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.runtime.settings import Role
from wirecoder.store import backlog, corrections
from wirecoder.store.corrections import Selection
from wirecoder.store.snapshot import vocabulary_fact
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock

LONG_AGO = "2001-01-01T00:00:00Z"


def wrong(number, name=None, editor="ana"):
    return {"story_id": f"old-{number}", "add": ["topic/wrong"], "correction_id": name, "editor": editor}


async def post(newsroom, path, body):
    async with newsroom.http.post(path, json=body) as response:
        return response.status, await response.json()


async def undone(newsroom, **selection):
    status, answer = await post(newsroom, "/v1/desk/undo", selection)
    return answer["undone"] if status == 200 else answer["message"]


async def still_wrong(newsroom, corrections_stored):
    await newsroom.until(lambda store: store.count_corrections() == corrections_stored)
    return {story.id for story in newsroom.stored().values() if "topic/wrong" in story.codes}


async def test_an_undo_straight_after_the_202_undoes_it(running):
    for number in range(5):
        assert (await post(running, "/v1/corrections", wrong(number, f"c-{number}")))[0] == 202
        assert await undone(running, correction_id=f"c-{number}") == 1
    assert await still_wrong(running, 5) == set()


async def test_corrections_are_undone_while_no_learner_runs(either_newsroom):
    newsroom = either_newsroom
    await newsroom.import_stories(archive())
    await newsroom.start(ready=True, roles=frozenset({Role.DESK}))
    await newsroom.publish(
        newsroom.topics.corrections,
        *[wrong(1, "sent twice")] * 2,
        b"not a correction",
        wrong(2, "shared"),
        wrong(3, "shared"),
        wrong(4, editor="ben"),
        wrong(5, "taken"),
        wrong(5, "taken", editor="ben"),
    )
    assert await undone(newsroom, correction_id="sent twice") == 1
    assert await undone(newsroom, correction_id="sent twice") == 0
    assert "2 stories have" in await undone(newsroom, correction_id="shared")
    assert await undone(newsroom, correction_id="shared", story_id="old-2") == 1
    assert await undone(newsroom, editor="ben", since="2999-01-01T00:00:00Z") == 0
    assert await undone(newsroom, editor="ben", since=LONG_AGO) == 1
    await newsroom.stop()
    await newsroom.start()
    assert await still_wrong(newsroom, 5) == {"old-3", "old-5"}


async def test_the_command_undoes_a_correction_that_no_learner_has_seen(newsroom):
    await newsroom.import_stories(archive(3))
    await newsroom.publish(newsroom.topics.corrections, wrong(1, "early"))
    store = "--data", newsroom.connection.data, "--prefix", newsroom.connection.prefix
    assert [each["story_id"] for each in printed("undo", "early", *store)] == ["old-1"]


async def test_a_long_backlog_is_read_and_what_came_long_before_it_is_not(running, monkeypatch):
    await running.correct(*(wrong(number % 10, editor="earlier") for number in range(600)))
    await running.stop()
    await running.publish(running.topics.corrections, wrong(20, "buried"), *[wrong(21, editor="ben")] * 150)
    offsets, read = set(), backlog._read
    monkeypatch.setattr(backlog, "_BATCH_OFFSETS", 20)
    monkeypatch.setattr(
        backlog, "_read", lambda store, records: offsets.update(r.offset for r in records) or read(store, records)
    )
    async with open_training_store(running.broker, running.connection) as store:
        (remark,) = await corrections.undo(store, Selection("buried"), running.topics.corrections)
    assert remark.story_id == "old-20" and min(offsets) > 400


async def test_an_undo_needs_no_cache_that_is_up_to_date(running, tmp_path):
    await running.correct(wrong(1, "stored"))
    elsewhere = type(running.connection)(tmp_path / "elsewhere", topics=running.topics)
    async with open_training_store(running.broker, elsewhere) as store:
        assert len(await corrections.undo(store, Selection("stored"), running.topics.corrections)) == 1
    await running.caught_up()
    assert await still_wrong(running, 1) == set()


@pytest.mark.parametrize("selection", [Selection("refused"), Selection(editor="ana", since=clock.moment(0))])
async def test_a_correction_that_will_be_refused_is_not_there_to_undo(newsroom, selection):
    await newsroom.publish(newsroom.topics.corrections, wrong(1, "refused"))
    async with open_training_store(newsroom.broker, newsroom.connection) as store:
        await store.write([vocabulary_fact(Vocabulary([Concept("topic/oil", ("Oil",))]))])
        await store.catch_up()
        assert await corrections.undo(store, selection, newsroom.topics.corrections) is None
