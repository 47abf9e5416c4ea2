"""Saving, history, undo and redo, search, and the review of rewritten stories, over HTTP."""

import asyncio
import json
import re
from pathlib import Path

from tests.newsroom import archive, coded, story
from tests.web.desk_tools import in_force, load_vocabulary
from tests.web.test_desk import OPENAPI, call, ids
from wirecoder.domain.vocabulary import Concept
from wirecoder.runtime.loops.learn import LearnLoop
from wirecoder.web import pages
from wirecoder.web.desk import desk


def test_the_pages_types_name_only_fields_that_the_service_sends():
    declared = (Path(pages.__file__).parent / "page/types.d.ts").read_text()
    fields = {
        name: set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE))
        for name, body in re.findall(r"interface (\w+)[^{]*\{(.*?)\n\}", declared, re.DOTALL)
    }
    fields["Event"] = fields.pop("HistoryEvent")
    del fields["View"]
    for name, used in fields.items():
        assert used and used <= OPENAPI["components"]["schemas"][name]["properties"].keys(), name


async def test_a_save_must_name_the_version_and_the_corrections_that_its_editor_saw(running):
    async def save(name, seen, status=202):
        said = {"story_id": "a", "assignment_id": card["assignment_id"], "correction_id": name, "add": [f"org/{name}"]}
        return await call(running, "save", {"correction": said | {"editor": name}, "seen": seen}, status)

    await running.code(story("a", "topic/oil"))
    card = await call(running, "story", id="a")
    await save("first", [])
    await running.until(lambda store: store.count_corrections())
    await save("first", [])
    assert "first has corrected" in (await save("second", [], 409))["message"]
    await call(running, "undo", {"correction_id": "first"})
    assert "undone" in (await save("second", ["first"], 409))["message"]
    await save("second", ["not stored yet"])
    await running.until(lambda store: store.count_corrections() == 2)
    await running.code(story("a", "topic/oil", version=2))
    assert "new version" in (await save("third", ["second"], 409))["message"]
    await running.code({"id": "a", "status": "canceled"})
    await save("third", ["second"], 404)


async def test_only_new_words_send_a_judged_story_back_to_review(running):
    async def queue_after(*sent):
        await running.code(*sent)
        await running.settled()
        return {card["id"]: card["rewritten"] for card in await call(running, "review") if card["edits"]}

    a, b, c = (story(name, "topic/oil", "place/south") for name in "abc")
    firsts = await running.code(a, b, c)
    await running.correct(*({"story_id": name, "confirm": True} for name in "abc"))
    assert (
        await queue_after(
            a | {"version": 2, "body": a["body"].replace(" ", "\n")}, b, c | {"id": "c2", "replaces": "c"}
        )
        == {}
    )
    news = {"body": "The refinery has denied it."}
    rewritten = await queue_after(a | news | {"version": 3}, b | news, c | news | {"id": "c3", "replaces": "c2"})
    assert rewritten == {"a": True, "b": True, "c3": True}

    late = {"story_id": "a", "confirm": True, "assignment_id": firsts[0].assignment_id}
    await running.correct(late, {"story_id": "b", "confirm": True}, {"story_id": "c3", "confirm": True})
    assert ids(await call(running, "review")) == ["a"]


async def test_history_says_what_changed_and_is_found_by_rough_spelling(running):
    async def found(**query):
        return [event["correction"]["correction_id"] for event in await call(running, "history", **query)]

    await running.code(story("w-17", "topic/oil", "place/south", headline="Zebrafish merger talks"))
    for name, editor, story_id, codes in [
        ("1", "Zoë Lund", "old-0", ["topic/cocoa", "place/south"]),
        ("2", "night-desk", "old-0", ["topic/cocoa", "place/south"]),
        ("3", "night-desk 2", "w-17", ["topic/oil", "org/x"]),
        ("4", "night-desk", "w-17", ["topic/oil"]),
    ]:
        await running.correct({"correction_id": name, "editor": editor, "story_id": story_id, "codes": codes})
    await call(running, "undo", {"correction_id": "3"})
    events = await call(running, "history")
    assert [(event["added"], event["removed"]) for event in events] == [
        ([], ["org/x"]),
        (["org/x"], ["place/south"]),
        ([], []),
        (["place/south"], ["place/north"]),
    ]
    assert await found(before=events[1]["place"]) == ["2", "1"]
    assert await found(by="Night Desk") == ["4", "2"]
    assert await found(by="nigt") == ["4", "3", "2"]
    assert await found(by="zoe") == await found(by="Zoe Lnud") == ["1"]
    assert await found(by="nobody") == await found(story="walrus") == []
    assert await found(story="w-17") == await found(story="W-1") == await found(story="merger zebraf") == ["4", "3"]


async def test_a_redo_is_made_once_and_spares_what_others_have_done_since(running):
    await running.code(story("a", "topic/oil", "place/south"))
    await running.correct({"story_id": "a", "codes": ["topic/oil", "org/x"], "correction_id": "1", "editor": "day"})
    chosen = {"corrections": [{"story_id": "a", "correction_id": "1"}], "editor": "night"}
    await call(running, "history/redo", chosen, 400)
    assert [await call(running, "history/undo", chosen) for _ in range(2)] == [{"undone": 1}, {"undone": 0}]
    await running.correct({"story_id": "a", "add": ["org/y"], "editor": "late"})
    assert await call(running, "history/redo", chosen) == await call(running, "history/redo", chosen)
    assert [each.editor for each in in_force(running)] == ["late", "night"]
    assert running.stored()["a"].codes == ["org/x", "org/y", "topic/oil"]


async def test_a_whole_word_ranks_above_a_shared_beginning_and_both_are_counted(newsroom):
    mention = coded("soft", "topic/rates")
    mention["body"] += " and so on" * 30 + " inflation said Microsoft today"
    await newsroom.import_stories(
        [*archive(), mention, coded("film", "topic/oil", headline="MICROFILM", body="MICROFILM")]
    )
    await newsroom.start()
    await newsroom.code(
        story("wired", "topic/rates"), story("held", "topic/rates", body="Microsoft", status="withheld")
    )
    found = await call(newsroom, "find", {"q": "Microsoft"})
    assert (ids(found["stories"]), found["total"], found["near"]) == (["soft", "film"], 2, 1)
    assert found["stories"][0]["body"].endswith("said Microsoft today")
    assert ids((await call(newsroom, "find", {"q": "inflation today"}))["stories"])[0] == "soft"

    found = await call(newsroom, "find", {"codes": ["topic/rates"], "limit": 1})
    assert (ids(found["stories"]), found["total"]) == (["wired"], 32)
    found = await call(newsroom, "find", {"codes": ["topic/rates", "place/north"]})
    assert found["total"] == len(found["stories"]) == 15 and "held" not in json.dumps(found)


async def test_a_list_can_start_at_any_story(running):
    await running.code(*(story(f"s{number}", "topic/oil") for number in range(20)))
    every = await call(running, "wire")
    rest = await call(running, "wire", until=every[7]["at"], first=every[7]["assignment_id"])
    assert ids(rest) == ids(every[7:])


async def test_a_save_that_no_learner_has_stored_is_waited_for_and_else_named(newsroom, monkeypatch):
    async def save(name, status=202, **changes):
        said = {"story_id": "old-0", "correction_id": name, "editor": name, **changes}
        return await call(newsroom, "save", {"correction": said, "seen": []}, status)

    async def is_learning(*arguments):
        await resumed.wait()
        await learn(*arguments)

    resumed, learn = asyncio.Event(), LearnLoop.run
    monkeypatch.setattr(LearnLoop, "run", is_learning)
    await newsroom.import_stories(archive())
    await newsroom.start()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(desk, "_LEARNER_SECONDS", 0.1)
            assert (await save("day", add=["org/x"]))["also_by"] == []
            assert (await save("night", remove=["place/north"]))["also_by"] == ["day"]
        asyncio.get_running_loop().call_later(0.3, resumed.set)
        assert "night has corrected" in (await save("late", 409, confirm=True))["message"]
    finally:
        resumed.set()
    assert newsroom.stored()["old-0"].codes == ["org/x", "topic/cocoa"]


async def test_a_search_by_code_and_date_counts_each_story_once_under_a_merged_code(newsroom):
    async def found(**asked):
        results = await call(newsroom, "find", asked | {"limit": 2})
        return ids(results["stories"]), results["total"]

    dated = [
        coded(f"d{day}", *codes, published=f"2020-01-0{day}T00:00:00Z", headline="zebrafish")
        for day, codes in enumerate([["topic/oil"], ["topic/cocoa"], ["topic/oil", "topic/cocoa"], ["topic/rates"]], 1)
    ]
    await newsroom.import_stories(dated)
    await newsroom.start()
    await load_vocabulary(newsroom, Concept("topic/oil"), Concept("topic/cocoa", retired=True, replaced_by="topic/oil"))
    period = {"start": "2020-01-02T00:00:00Z", "end": "2020-01-04T00:00:00Z"}
    assert await found(start="2020-01-01T00:00:00Z") == (["d4", "d3"], 4)
    assert await found(codes=["topic/oil"]) == (["d3", "d2"], 3)
    assert await found(**period) == await found(codes=["topic/cocoa"], **period) == (["d3", "d2"], 2)
    assert (await found(q="zebrafish", codes=["topic/oil"], **period))[1] == 2
    for day in range(1, 6):
        midnight = f"2020-01-0{day}T00:00:00Z"
        totals = [(await found(q="zebrafish", **{limit: midnight}))[1] for limit in ("start", "end")]
        assert totals == [5 - day, day - 1]
    assert await found(codes=["topic/oil", "org/none"]) == await found(q="zebrafish", codes=["org/none"]) == ([], 0)
