"""A bad import, from end to end: the gate, pins and rolling back, judged by what is served."""

import asyncio
import shutil

import pytest

from tests.commands import printed, wirecoder
from tests.newsroom import WORDS, archive, coded, codes_of, eventually, open_newsroom, served, story
from tests.store.stores import reach
from wirecoder.classifier.coder import Coder
from wirecoder.classifier.recipe import Recipe
from wirecoder.store import facts, models
from wirecoder.store.import_undo import undo_import
from wirecoder.support.errors import Unavailable

KNN = Recipe("knn")
TOPICS, PLACES = list(WORDS)[:3], list(WORDS)[3:]


def miscoded(stories):
    """Each with the next topic in place of its own, as when a spreadsheet's column has slipped."""
    following = dict(zip(TOPICS, [*TOPICS[1:], TOPICS[0]], strict=True))
    return [each | {"codes": [following.get(code, code) for code in each["codes"]]} for each in stories]


def more_stories(count):
    return [coded(f"more-{number}", TOPICS[number % 3], PLACES[number % 2]) for number in range(count)]


def served_right(room):
    """The share of unseen stories that the replica gives their own topic and no other."""
    probes = [coded(f"probe-{number}", TOPICS[number % 3]) for number in range(30)]
    given = served(room.service, probes)
    return sum(codes_of(a) & {*TOPICS} == {*b["codes"]} for a, b in zip(given, probes, strict=True)) / len(probes)


async def judge(room, count=40):
    stories = [coded(f"judged-{number}", TOPICS[number % 3], "place/south") for number in range(count)]
    await room.code(*({key: each[key] for key in ("id", "headline", "body")} for each in stories))
    await room.correct(*({"story_id": each["id"], "codes": each["codes"]} for each in stories))


async def listed(room):
    return await asyncio.to_thread(printed, "models", *reach(room))


async def choose(room, *options):
    return (await asyncio.to_thread(wirecoder, "models", *options, *reach(room))).stderr


async def refits(room):
    return await room.metric("wirecoder_refits_total", outcome="done")


async def until_metric(room, name, value, **labels):
    async def reached():
        return await room.metric(name, **labels) == value

    await eventually(reached)


def saved_ids(room):
    (path,) = room.service.store.cache.folder.glob("models/[0-9]*")
    return {each.id for each in Coder.load(path).search({"id": "q", "body": " ".join(WORDS.values())}, 10_000)}


async def test_a_scrambled_import_is_never_served_until_it_is_accepted(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN)
    await judge(newsroom)

    # It overwrites the codes of the whole archive, and adds more.
    await newsroom.import_stories(miscoded([*archive(), *more_stories(200)]))
    while not await newsroom.metric("wirecoder_refit_refused"):
        assert served_right(newsroom) == 1
        await asyncio.sleep(0.1)
    assert served_right(newsroom) == 1
    assert newsroom.service.model.fitted_stories == 130

    await newsroom.stop()
    await newsroom.start(recipe=KNN, refit_every=0.01)
    await asyncio.sleep(1)
    assert (served_right(newsroom), await refits(newsroom)) == (1, 0)
    assert await newsroom.metric("wirecoder_refit_refused") == 1

    assert {"old-0", "old-1"} <= saved_ids(newsroom)
    await newsroom.code({"id": "old-0", "status": "canceled"}, {"id": "old-1", "status": "withheld"})
    await newsroom.correct({"story_id": "more-0", "codes": ["topic/new"]})
    copy = await newsroom.code_one(story("more-0", TOPICS[0], "place/north") | {"id": "copy"})
    assert codes_of(copy) == {"topic/new"}
    await newsroom.settled()
    await eventually(lambda: newsroom.service.model.changes == 0)
    assert saved_ids(newsroom) & {"old-0", "old-1", "old-2", "more-0", "more-1"} == {"old-2", "more-0"}
    assert served_right(newsroom) == 1

    # A replica with nothing on its disk learns of the refusal, and of the overwritten codes, from the store.
    await newsroom.stop()
    shutil.rmtree(newsroom.connection.data / "cache")
    await newsroom.start(recipe=KNN)
    assert (served_right(newsroom), newsroom.service.model.fitted_stories) == (1, 129)

    rows = await listed(newsroom)
    assert len({row["version"] for row in rows}) == len(rows)
    (refused,) = [row for row in rows if row["state"] == ["refused"]]
    assert refused["trial"]["judged_stories"] == 40
    assert refused["trial"]["f1"] < refused["trial"]["serving_f1"] - 0.3
    assert newsroom.ask(lambda store: store.stamp().format) == 1
    await choose(newsroom, "--accept", refused["version"])
    await eventually(lambda: newsroom.service.model.fitted_stories == 328)
    assert served_right(newsroom) < 0.2
    assert await newsroom.metric("wirecoder_refit_refused") == 0


async def test_a_refusal_holds_without_its_note_and_ends_when_the_import_is_undone(newsroom, monkeypatch):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN, refit_every=2)
    await judge(newsroom)
    await newsroom.settled()

    async def refuse(_):
        raise Unavailable("no writing")

    with monkeypatch.context() as patch:
        patch.setattr(newsroom.service.store, "write", refuse)
        bad = await newsroom.import_stories(miscoded(more_stories(400)))
        await eventually(lambda: newsroom.metric("wirecoder_refit_refused"))
    assert not newsroom.ask(lambda store: store.values(["note/refused-model"]))

    await undo_import(newsroom.service.store, bad.import_id)
    await newsroom.import_stories(more_stories(10))
    await eventually(lambda: newsroom.service.model.fitted_stories == 140)
    assert served_right(newsroom) == 1
    await until_metric(newsroom, "wirecoder_refit_refused", 0)


@pytest.mark.parametrize("pinned", [False, True])
async def test_an_undone_import_leaves_the_fitted_model_without_waiting_for_the_timer(newsroom, pinned):
    await newsroom.import_stories(archive())
    mistaken = await newsroom.import_stories(more_stories(10))
    await newsroom.start(recipe=KNN)
    await judge(newsroom)
    if pinned:
        await choose(newsroom, "--pin", (await listed(newsroom))[0]["version"])
    assert "more-0" in saved_ids(newsroom)

    await undo_import(newsroom.service.store, mistaken.import_id)
    await until_metric(newsroom, "wirecoder_refits_total", 2, outcome="done")
    await asyncio.sleep(1)
    assert await refits(newsroom) == 2
    assert (newsroom.service.model.fitted_stories, newsroom.service.model.changes) == (130, 0)


async def test_corrections_and_their_undoing_take_effect_while_an_import_waits(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN)
    await choose(newsroom, "--pin", newsroom.service.model.model_version)
    await newsroom.import_stories(more_stories(3) + miscoded(archive(1)))
    await newsroom.correct({"story_id": "old-0", "add": ["topic/added"]})
    (amended,) = served(newsroom.service, archive(1))
    assert codes_of(amended) == {*archive(1)[0]["codes"], "topic/added"}

    same = story("more-0", TOPICS[0], "place/north")
    await newsroom.correct({"story_id": "more-0", "codes": ["topic/new"]})
    assert codes_of(served(newsroom.service, [same])[0]) == {"topic/new"}

    ((fact, _),) = newsroom.ask(lambda store: store.corrections(story_id="more-0"))
    await newsroom.service.store.write([facts.Undone(fact.story_id, fact.order)])
    await newsroom.caught_up()
    assert "topic/new" not in codes_of(served(newsroom.service, [same])[0])
    assert (len(newsroom.service.model.coder), await refits(newsroom)) == (90, 1)


async def test_a_rollback_reaches_every_replica_and_brings_back_no_killed_or_held_story(kafka, tmp_path):
    async with (
        open_newsroom(tmp_path / "first", kafka) as first,
        open_newsroom(tmp_path / "late", kafka, first.connection.prefix) as late,
        open_newsroom(tmp_path / "operator", kafka, first.connection.prefix) as operator,
    ):
        await first.import_stories(archive())
        await first.start(recipe=KNN)
        good = first.service.model.model_version
        # With no judged stories there is no verdict, so it goes live.
        await first.import_stories(miscoded([*archive(), *more_stories(400)]))
        await until_metric(first, "wirecoder_refits_total", 2, outcome="done")
        assert served_right(first) < 0.2
        await first.code({"id": "old-0", "status": "canceled"}, {"id": "old-1", "status": "withheld"})
        await first.settled()

        assert f"Pinned model {good}" in await choose(operator, "--roll-back")
        await late.start(recipe=KNN, roles=frozenset())
        await until_metric(first, "wirecoder_refits_total", 3, outcome="done")
        for room in (first, late):
            assert served_right(room) == 1
            assert saved_ids(room) == {f"old-{number}" for number in range(2, 90)}
            assert await room.metric("wirecoder_model_pinned") == 1
        live, *_, pinned = await listed(operator)
        assert (live["state"], live["stories"]) == (["live"], 88)
        assert (pinned["state"], pinned["version"], pinned["imports"]) == (["pinned"], good, live["imports"])

        await choose(operator, "--unpin")
        await eventually(lambda: all(room.service.model.fitted_stories == 488 for room in (first, late)))


async def test_a_replica_that_was_stopped_does_not_serve_what_has_been_rolled_back(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN)
    await newsroom.import_stories(miscoded(more_stories(400)))
    await until_metric(newsroom, "wirecoder_refits_total", 2, outcome="done")
    await newsroom.stop()
    await choose(newsroom, "--roll-back")
    await newsroom.start(recipe=KNN)
    assert served_right(newsroom) == 1


async def test_a_pin_from_before_a_restore_counts_for_nothing(newsroom):
    await newsroom.import_stories(archive())
    stale = [facts.ModelPinned(200, 50, 50), facts.ModelFitted(200, 50, 0, 48, None)]
    await newsroom.broker.publish([facts.as_message(newsroom.topics.training, fact) for fact in stale])
    await newsroom.import_stories(more_stories(200))
    await newsroom.start(recipe=KNN)
    assert newsroom.service.model.fitted_stories == 290
    assert [row["state"] for row in await listed(newsroom)] == [["live"]]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["models", "--unpin", "--pin", 3], "only one of"),
        (["serve", "--shadow-neighbours", 0], "in the --shadow options, the number of neighbours"),
    ],
)
def test_wrong_options_are_explained(arguments, said):
    assert said in wirecoder(*arguments, status=1).stderr


async def test_an_import_with_later_versions_of_the_judged_stories_is_still_tried(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN)
    judged = [coded(f"judged-{number}", TOPICS[number % 3], "place/south") for number in range(40)]
    await newsroom.code(*judged)
    await newsroom.correct(*({"story_id": each["id"], "add": each["codes"]} for each in judged))
    later = [coded(f"later-{each['id']}", *each["codes"]) | {"id": each["id"], "version": 2} for each in judged]
    await newsroom.import_stories(miscoded([*more_stories(400), *later]))
    await until_metric(newsroom, "wirecoder_refits_total", 2, outcome="done")
    await until_metric(newsroom, "wirecoder_refit_refused", 1)
    assert served_right(newsroom) == 1


async def test_a_refusal_stands_when_too_few_judged_stories_are_left_for_another_trial(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN, refit_every=1)
    await judge(newsroom)
    await newsroom.import_stories(miscoded(more_stories(400)))
    await eventually(lambda: newsroom.metric("wirecoder_refit_refused"))
    await newsroom.import_stories(
        [{"id": f"judged-{number}", "version": 2, "status": "withheld"} for number in range(20)]
    )
    end = await newsroom.service.store.end()
    await eventually(lambda: newsroom.ask(lambda store: models.history(store).last_refusal.imports >= end - 2))
    await eventually(lambda: newsroom.service.model.model_version >= end)
    assert (served_right(newsroom), await newsroom.metric("wirecoder_refit_refused")) == (1, 1)


async def test_an_import_that_was_learnt_with_no_refit_is_rolled_back(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN)
    await newsroom.import_stories(miscoded(more_stories(40)))
    assert (len(newsroom.service.model.coder), await refits(newsroom)) == (130, 1)
    await choose(newsroom, "--roll-back")
    await eventually(lambda: len(newsroom.service.model.coder) == 90)
