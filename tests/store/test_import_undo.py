"""Listing imports, and taking one back."""

import random

import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import archive, coded, story
from tests.store.stores import Interrupted, after_each, ask, reach, shown, store_of, watch_writes
from wirecoder.domain import limits
from wirecoder.domain.archive import current_stories
from wirecoder.domain.messages import Story
from wirecoder.domain.validation.records import as_coded_story
from wirecoder.store import facts, import_list, import_undo
from wirecoder.store.import_undo import undo_import
from wirecoder.store.imported_rows import OVERWRITTEN_KEPT
from wirecoder.support import clock


def row(story_id, body, **fields):
    return {"id": story_id, "body": body, "codes": ["topic/oil"], **fields}


async def imported(room, *rows):
    return (await room.import_stories(rows)).import_id


async def undo(room, import_id):
    async with store_of(room) as store:
        return await import_undo.undo_import(store, import_id)


async def bodies(room):
    return {story_id: story.body for story_id, story in (await ask(room, shown)).items()}


async def states(room):
    return [entry.state for entry in await ask(room, import_list.entries)]


async def test_an_import_is_listed_undone_and_made_again(either_newsroom, tmp_path):
    room, bad = either_newsroom, tmp_path / "bad.jsonl"
    first = await imported(room, row("a", "right"), row("b", "shared"), row("k", "libel"))
    bad.write_text(
        json_lines([row("a", "wrong"), row("b", "shared"), row("c", "new"), {"id": "k", "status": "canceled"}])
    )
    told = wirecoder("import", bad, *reach(room)).stderr
    newest, oldest = printed("imports", *reach(room))
    assert (oldest["id"], newest["files"], newest["state"]) == (first, [str(bad)], "finished")
    assert newest["counts"] == {"stored": 2, "unchanged": 1, "killed": 1, "repeated": 0, "held": 0}
    assert f"--undo {newest['id']}" in told

    told = wirecoder("imports", "--undo", newest["id"], *reach(room)).stderr
    assert "1 versions removed, 1 put back" in told and "Kills are final" in told
    assert await bodies(room) == {"a": "right", "b": "shared"}
    await imported(room, row("a", "wrong"), row("c", "new"))
    assert await bodies(room) == {"a": "wrong", "b": "shared", "c": "new"}
    assert await states(room) == ["finished", "undone", "finished"]


async def test_to_repeat_an_import_or_an_undo_writes_nothing(newsroom, monkeypatch):
    await imported(newsroom, row("a", "one"))
    rows = row("a", "", status="withheld"), row("b", "two"), {"id": "k", "status": "canceled"}
    second = await imported(newsroom, *rows)
    written = watch_writes(newsroom, monkeypatch)
    await imported(newsroom, *rows)
    assert written == []
    await undo(newsroom, second)
    written.clear()
    await undo(newsroom, second)
    assert written == []
    assert "there is no import 'x'" in wirecoder("imports", "--undo", "x", *reach(newsroom), status=1).stderr


@pytest.mark.parametrize("seed", range(8))
async def test_imports_undone_in_any_order_leave_what_the_others_would_have(newsroom, seed):
    chance = random.Random(seed)

    def any_row(number):
        return {
            "id": chance.choice("abc"),
            "version": chance.choice([1, 1, 2]),
            "body": chance.choice([f"text {number}", f"text {number}", ""]),
            "codes": [f"topic/{number}"],
            "status": chance.choice(["usable"] * 4 + ["withheld"]),
            "replaces": chance.choice([None] * 5 + ["a"]),
        }

    standing = {}
    for number in range(5):
        rows = [any_row(f"{number}-{each}") for each in range(4)]
        standing[await imported(newsroom, *rows)] = rows
    for import_id in chance.sample(list(standing), len(standing)):
        await undo(newsroom, import_id)
        del standing[import_id]
        expected = current_stories(as_coded_story(each) for rows in standing.values() for each in rows)
        found = await ask(newsroom, shown)
        assert {each.id: (each.body, each.codes) for each in found.values()} == {
            each.id: (each.body, each.codes) for each in expected if not each.is_notice
        }


async def test_an_undo_names_a_later_import_that_had_the_same_rows(newsroom):
    first = await imported(newsroom, row("a", "shared"))
    second = await imported(newsroom, row("a", "shared"), row("b", "own"))
    assert f"Import {second} had 1 of the same rows" in wirecoder("imports", "--undo", first, *reach(newsroom)).stderr


async def test_a_kill_erases_overwritten_text_and_an_undo_does_not_part_it_from_its_links(newsroom):
    await imported(newsroom, row("k", "zebrafish"), row("old", "zebrafish"))
    second = await imported(newsroom, row("k", "mended"), row("new", "mended", replaces="old"))
    async with store_of(newsroom) as store:
        await store.write([facts.Killed("k"), facts.Killed("new")])
    await undo(newsroom, second)
    assert await ask(newsroom, lambda store: store.killed(["k", "old", "new"])) == {"k", "old", "new"}
    assert [path for path in newsroom.connection.data.rglob("*.sqlite*") if b"zebrafish" in path.read_bytes()] == []


async def test_a_hold_from_the_wire_stays(newsroom):
    await imported(newsroom, row("a", "secret"))
    async with store_of(newsroom) as store:
        await store.write([facts.Received(Story(id="a", status="withheld"), (1, 1))])
    lifting = await imported(newsroom, row("a", "other"), row("a", "released", version=2))
    assert await bodies(newsroom) == {"a": "released"}
    await undo(newsroom, lifting)
    assert await ask(newsroom, lambda store: store.states(["a"])) == {"a": "held"}


async def test_half_an_undo_shows_no_held_text(newsroom, monkeypatch, tmp_path):
    written = watch_writes(newsroom, monkeypatch)
    await imported(newsroom, row("lifted", "secret", status="withheld"))
    second = await imported(
        newsroom,
        *(row("lifted", "clean"), row("lifted", "", version=2)),
        *(row("held", "", version=2, status="withheld"), row("held", "secret")),
        row("d", "secret", replaces="c", status="withheld"),
        *(row("c", "secret", replaces="b"), row("b", "secret", replaces="a"), row("a", "secret")),
    )
    await undo(newsroom, second)
    assert {story.body for seen in after_each(written, shown, tmp_path) for story in seen.values()} == {"clean"}


async def test_an_interrupted_import_and_an_interrupted_undo_go_on_where_they_stopped(newsroom, monkeypatch):
    rows = [row(f"s{number}", "text") for number in range(10)]
    await imported(newsroom, row("s0", "first"))
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        watch_writes(newsroom, patch, stop_after=6)
        await imported(newsroom, *rows)
    assert await states(newsroom) == ["unfinished", "finished"]
    report = await newsroom.import_stories(rows)
    assert (report.stored, await states(newsroom)) == (10, ["finished", "finished"])

    monkeypatch.setattr(import_undo, "_VERSIONS_AT_ONCE", 3)
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        watch_writes(newsroom, patch, stop_after=8)
        await undo(newsroom, report.import_id)
    assert await states(newsroom) == ["partly_undone", "finished"]
    await undo(newsroom, report.import_id)
    assert (await bodies(newsroom), await states(newsroom)) == ({"s0": "first"}, ["undone", "finished"])


@pytest.mark.parametrize(("size", "kept"), [(10, OVERWRITTEN_KEPT), (limits.RECORD_BYTES // 3, 1)])
async def test_only_so_many_overwritten_rows_are_kept(newsroom, size, kept):
    ids = [await imported(newsroom, row("a", str(number) + "x" * size)) for number in range(kept + 2)]
    for import_id in reversed(ids[2:]):
        assert (await undo(newsroom, import_id)).put_back == 1
    assert (await undo(newsroom, ids[1])).kept == {"import/1/a"}
    assert (await bodies(newsroom))["a"][0] == "1"


async def test_a_running_service_forgets_the_import_and_keeps_the_corrections(newsroom):
    await newsroom.import_stories(archive())
    bad = await imported(newsroom, coded("old-0", "topic/rates"), coded("stray", "topic/oil"))
    await newsroom.start()
    await newsroom.correct({"story_id": "old-0", "add": ["place/south"]})

    async def neighbours():
        return {each.id for each in (await newsroom.code_one(story("stray", "topic/oil") | {"id": "probe"})).neighbours}

    assert "stray" in await neighbours()
    await undo(newsroom, bad)
    await newsroom.caught_up()
    assert "stray" not in await neighbours()
    assert newsroom.stored()["old-0"].codes == ["place/north", "place/south", "topic/cocoa"]


@pytest.mark.parametrize("version", [1, 2])
async def test_retention_erases_nothing_for_the_wrong_dates_of_an_import_that_overwrote_it(newsroom, version):
    first = coded("a", "topic/oil", published=clock.moment(clock.now()))
    await newsroom.import_stories([first])
    wrong = {"version": version, "published": "1970-01-02T00:00:00Z"}
    bad = await newsroom.import_stories([first | wrong, coded("aged", "topic/oil", **wrong)])
    await newsroom.start(start_empty=True, retention=86400)
    await newsroom.until_state("aged", "expired")
    await undo_import(newsroom.service.store, bad.import_id)
    assert {story.id: story.published for story in newsroom.stored().values()} == {"a": first["published"]}


async def test_a_corrected_story_that_also_came_on_the_wire_outlasts_the_undo_and_the_ledger(newsroom):
    report = await newsroom.import_stories([coded("a", "topic/oil")])
    await newsroom.start()
    await newsroom.code(coded("a", "topic/oil"))
    await newsroom.correct({"story_id": "a", "codes": ["topic/new"]})
    await newsroom.settled()
    await newsroom.stop()
    async with store_of(newsroom) as store:
        await undo_import(store, report.import_id)
    assert (await ask(newsroom, shown))["a"].codes == ["topic/new"]
