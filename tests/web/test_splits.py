"""Splitting a code, and verdicts on suspect codings."""

import json

import pytest

from tests.analysis.test_suspects import miscoded
from tests.newsroom import archive, codes_of, eventually, story
from tests.web.keeping import call, edit, page, proposed_split, undo, volumes
from wirecoder.analysis.suspects import Suspect
from wirecoder.runtime import fitting
from wirecoder.store.corrections import Selection
from wirecoder.store.corrections import undo as undo_corrections
from wirecoder.store.facts import Corrected
from wirecoder.support.errors import Unavailable
from wirecoder.web.keeper import keeper, proposals

GOODS = "topic/goods"
PARTS = {"code": "topic/oil", "label": "Oil", "words": ["Barrel"]}, {"code": "topic/cocoa", "examples": ["old-0"]}


@pytest.fixture
async def room(newsroom):
    """Its archive has one code for oil and cocoa."""
    lumped = {"topic/oil": GOODS, "topic/cocoa": GOODS}
    await newsroom.import_stories(
        [each | {"codes": [lumped.get(code, code) for code in each["codes"]]} for each in archive()]
    )
    await newsroom.start()
    return newsroom


def stored(room):
    return {id: set(each.codes) for id, each in room.stored().items()}


async def test_a_split_applies_what_was_reviewed_once_and_is_undone(room):
    await room.code(story("judged", "topic/oil", "place/north"))
    await room.correct({"story_id": "judged", "confirm": True})
    before, quality = stored(room), (await page(room, GOODS))["summary"]["quality"]
    split = await proposed_split(room, GOODS, *PARTS)
    assert stored(room) == before
    truth = {each["id"]: each["codes"][:1] for each in archive()} | {"judged": ["topic/oil"]}
    assert sum(each["codes"] == truth[each["id"]] for each in split["stories"]) >= 58

    reviewed = truth | {"old-0": [], "old-1": ["topic/cocoa", "topic/oil"]}
    split["stories"] = [each | {"codes": reviewed[each["id"]]} for each in split["stories"]]
    made = await call(room, "vocabulary/split", split)
    assert await call(room, "vocabulary/split", split) == made and made["stories"] == 61
    assert stored(room) == {id: codes - {GOODS} | set(reviewed[id]) for id, codes in before.items()}
    assert (await page(room, GOODS))["summary"]["quality"] == quality
    await room.caught_up()
    assert codes_of(await room.code_one(story("next", "topic/oil", "place/north"))) == {"topic/oil", "place/north"}

    await room.correct({"story_id": "next", "confirm": True})
    further = await proposed_split(room, "topic/oil", {"code": "topic/oil"}, {"code": "topic/wells"})
    further = await call(room, "vocabulary/split", further)
    assert "later split" in (await undo(room, made, 409))["message"]
    await undo(room, further)
    await undo(room, made)
    assert stored(room) == before | {"next": {"topic/oil", "place/north"}}
    assert (await volumes(room))[GOODS] == 62

    again = await proposed_split(room, GOODS, {"code": GOODS}, PARTS[0])
    again["stories"] = [each | {"codes": [GOODS]} for each in again["stories"]]
    await call(room, "vocabulary/split", again)
    assert stored(room)["next"] == {GOODS, "place/north"}


async def test_a_split_is_refused_whole_if_a_story_has_changed_and_never_shows_a_hidden_one(room):
    async def refused(split, status=409):
        before = stored(room)
        await call(room, "vocabulary/split", split, status)
        assert stored(room) == before and await call(room, "vocabulary/history") == []

    split = await proposed_split(room, GOODS, *PARTS)
    await refused(split | {"stories": split["stories"][1:]})
    await refused(split | {"stories": split["stories"] * 2}, 400)
    await refused(split | {"stories": [each | {"codes": ["topic/rates"]} for each in split["stories"]]}, 400)
    await room.correct({"story_id": "old-3", "add": ["topic/rates"]})
    await refused(split)

    await room.code({"id": "old-4", "status": "withheld"}, {"id": "old-6", "status": "canceled"})
    split = await proposed_split(room, GOODS, *PARTS)
    assert len(split["stories"]) == 58 and not any(f'"old-{n}"' in json.dumps(split) for n in (4, 6))
    await room.settled()
    await call(room, "vocabulary/split", split)
    idea = {"code": "topic/oil", "parts": [{"code": "topic/oil"}, {"code": "topic/whales"}]}
    assert "no story points to topic/whales" in (await call(room, "vocabulary/split/proposal", idea, 400))["message"]


async def test_a_story_stays_with_the_kept_code_though_its_old_spelling_leads_to_a_revived_part(room):
    await edit(room, "rename", "topic/rates", new_code="topic/money")
    await edit(room, "merge", "topic/money", into=GOODS)
    split = await proposed_split(room, GOODS, {"code": GOODS}, {"code": "topic/money", "words": ["bonds"]})
    await call(room, "vocabulary/split", split | {"stories": []}, 409)
    split["stories"] = [
        each | {"codes": ["topic/money" if each["id"] == "old-2" else GOODS]} for each in split["stories"]
    ]
    await call(room, "vocabulary/split", split)
    assert await volumes(room) == {GOODS: 89, "topic/money": 1, "place/north": 45, "place/south": 45}


async def test_a_large_code_is_split_a_batch_at_a_time(room, monkeypatch):
    monkeypatch.setattr(proposals, "MOST_MOVES", 40)
    await call(room, "vocabulary/split/proposal", {"code": GOODS, "parts": PARTS}, 413)
    parts = {"code": GOODS}, PARTS[0]
    more = (await call(room, "vocabulary/split/proposal", {"code": GOODS, "parts": parts}))["more"]
    reviewed = []
    for before in (None, more):
        await call(room, "vocabulary/split", split := await proposed_split(room, GOODS, *parts, before=before))
        reviewed += split["stories"]
    assert len(reviewed) == len({each["id"] for each in reviewed}) == 60
    assert (await volumes(room))["topic/oil"] == sum("topic/oil" in each["codes"] for each in reviewed) > 10


@pytest.mark.parametrize("finished_by", ["retry", "next edit", "restart"])
async def test_a_split_that_stops_half_way_is_finished(room, monkeypatch, finished_by):
    split, store = await proposed_split(room, GOODS, *PARTS), room.service.store
    write = store.write

    async def write_some(facts):
        await write(facts[:20])
        if isinstance(facts[0], Corrected):
            raise Unavailable("the broker has gone")

    with monkeypatch.context() as patch:
        patch.setattr(store, "write", write_some)
        await call(room, "vocabulary/split", split, 503)
    await room.caught_up()
    assert sum(GOODS in codes for codes in stored(room).values()) == 40

    if finished_by == "retry":
        await call(room, "vocabulary/split", split)
    elif finished_by == "next edit":
        await edit(room, "retire", "topic/rates")
    else:
        await room.stop()
        monkeypatch.setattr(keeper, "_FINISH_EVERY_SECONDS", 0.05)
        await room.start()
        await eventually(lambda: room.ask(lambda store: store.count_corrections()) == 60)
    assert room.ask(lambda store: store.count_corrections()) == 60
    assert all(set(each["codes"]) < stored(room)[each["id"]] for each in split["stories"])


async def test_a_verdict_settles_one_suspect_for_good_until_it_is_undone(newsroom, monkeypatch):
    await newsroom.import_stories([*archive(), miscoded("odd", "topic/oil", "place/south", "topic/cocoa")])
    await newsroom.start()
    kinds = {"topic/cocoa": "wrong", "topic/rates": "missing", "place/south": "wrong"}
    found = fitting.Found(
        position=10**6, suspects=[Suspect("odd", code, kind, 0.9, []) for code, kind in kinds.items()]
    )

    async def search(*_):
        return found

    async def queue():
        return [each["code"] for each in await call(newsroom, "suspects")]

    async def say(code, accept, status=200, name=None):
        said = {"correction_id": name or code, "story_id": "odd", "code": code, "kind": kinds[code], "accept": accept}
        await call(newsroom, "suspects/verdicts", [said], status)

    monkeypatch.setattr(fitting, "in_subprocess", search)
    before = stored(newsroom)["odd"]
    for _ in range(2):
        await say("topic/cocoa", True)
    assert await queue() == ["topic/rates", "place/south"]
    await say("place/south", False)
    await say("place/south", True, 409, "another keeper's")
    await say("topic/rates", False)
    assert stored(newsroom)["odd"] == before - {"topic/cocoa"}

    await newsroom.stop()
    await newsroom.start(ready=False)
    await eventually(lambda: newsroom.service.ledger_loop)
    assert await queue() == []
    await undo_corrections(newsroom.service.store, Selection(correction_id="place/south"), newsroom.topics.corrections)
    await newsroom.service.store.catch_up()
    assert await queue() == ["place/south"]


async def test_a_held_story_gets_a_part_of_the_code_that_a_split_retires(room):
    await room.code({"id": "old-4", "status": "withheld"})
    await room.until_state("old-4", "held")
    made = await call(room, "vocabulary/split", await proposed_split(room, GOODS, *PARTS))
    assert made["stories"] == 59 and '"old-4"' not in json.dumps(await call(room, "history"))

    await room.code(story("old-4", "topic/oil", "place/north", status="usable", version=2))
    await room.until_state("old-4", "coded")
    assert stored(room)["old-4"] == {"topic/oil", "place/north"}
    await undo(room, made)
    assert stored(room)["old-4"] == {GOODS, "place/north"}


@pytest.mark.parametrize("kept", [(), ({"code": GOODS},)])
async def test_a_split_that_was_undone_is_proposed_again_as_it_was_reviewed(room, kept):
    split = await proposed_split(room, GOODS, *PARTS, *kept)
    for each, codes in zip(split["stories"], ([], ["topic/cocoa", "topic/oil"], [part["code"] for part in kept])):  # noqa: B905
        each["codes"] = codes
    await undo(room, made := await call(room, "vocabulary/split", split))
    again = await proposed_split(room, GOODS, *split["parts"], again=made["id"])
    first, second = ({each["id"]: set(each["codes"]) for each in one["stories"]} for one in (split, again))
    assert first == second
