"""Particular cases of versions, kills, embargoes and retention, on a running service."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from tests.newsroom import archive, coded, codes_of, eventually, story
from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.domain.lifecycle import Origin, life_of, revision_of
from wirecoder.domain.messages import Assignment, Source, Story
from wirecoder.runtime.recent_kills import RecentKills
from wirecoder.runtime.settings import Role
from wirecoder.support import clock


def neighbours_of(room, sent):
    return {each.id for each in room.service.model.coder.search(Story(id="query", body=sent["body"]), 200)}


async def test_a_new_version_replaces_the_old_and_a_late_older_one_does_not(running):
    await running.code(story("old-0", "topic/cocoa", version="11", headline="eleventh"))
    await running.until(lambda _: running.stored()["old-0"].version == 11)
    await running.code(story("old-0", "topic/cocoa", version="2", headline="second"))
    await running.correct({"story_id": "old-0", "add": ["topic/oil"]})
    assert running.stored()["old-0"].headline == "eleventh"


async def test_pins_carry_to_later_versions_under_any_id_and_those_still_gain_codes(running):
    await running.code(story("a", "topic/cocoa", "place/north"))
    await running.correct({"story_id": "a", "add": ["topic/weather"], "remove": ["place/north"]})

    second = await running.code_one(story("other words", "topic/oil", "place/north") | {"id": "a", "version": 2})
    third = await running.code_one(story("b", "topic/rates", "place/north", replaces="a"))
    assert codes_of(second) == {"topic/oil", "topic/weather"}
    assert codes_of(third) == {"topic/rates", "topic/weather"}
    await running.until_state("a", "replaced")
    assert "a" not in running.stored()
    assert running.stored()["b"].codes == ["topic/cocoa", "topic/weather"]


async def test_a_kill_masks_erases_and_is_final(newsroom):
    secret = coded("k", "topic/oil", headline="libellous zebrafish")
    await newsroom.import_stories([*archive(), secret])
    await newsroom.start()
    await newsroom.code(secret | {"id": "k2", "replaces": "k"})
    await newsroom.until_state("k", "replaced")
    assert "k2" in neighbours_of(newsroom, secret)

    kill = await newsroom.code_one({"id": "k2", "version": 2, "status": "canceled"})
    assert (kill.status, kill.codes) == ("withdrawn", [])
    await newsroom.until(lambda store: not store.stories(["k"])[0].life.revisions)
    assert not {"k", "k2"} & neighbours_of(newsroom, secret)

    assert (await newsroom.import_stories([secret])).killed == 1
    await newsroom.correct({"story_id": "k", "codes": ["topic/oil"], "story": secret})
    assert not {"k", "k2"} & {*newsroom.stored(), *neighbours_of(newsroom, secret)}
    store_files = list(newsroom.service.store.cache.folder.glob("store.sqlite*"))
    await eventually(lambda: not any(b"zebrafish" in path.read_bytes() for path in store_files), 10)


async def test_a_kill_keeps_out_a_story_that_is_imported_later(newsroom):
    await newsroom.start(start_empty=True)
    await newsroom.code({"id": "k", "status": "canceled"})
    await newsroom.until_state("k", "killed")
    await newsroom.import_stories([coded("k", "topic/oil")])
    assert newsroom.stored() == {}


async def test_an_embargoed_story_is_coded_but_shows_nowhere_until_its_time(running, monkeypatch):
    embargo = datetime.now(UTC) + timedelta(hours=1)
    secret = story("e", "topic/oil", "place/south", embargo_until=embargo)
    held = await running.code_one(secret)
    assert held.held and codes_of(held) == {"topic/oil", "place/south"}

    # The text that a correction carries says nothing of the embargo, and must not lift it.
    await running.correct({"story_id": "e", "add": ["topic/secret"], "story": story("e", "topic/oil", "place/south")})
    assert "e" not in {*running.stored(), *neighbours_of(running, secret)}
    assert "topic/secret" in codes_of(await running.code_one(secret | {"version": 2}), by="editor")

    monkeypatch.setattr(clock, "now", lambda: clock.milliseconds(embargo))
    await running.until_state("e", "coded")
    assert "e" in neighbours_of(running, secret)


async def test_withholding_a_stored_story_masks_it_until_it_is_usable_again(running):
    text = archive()[0]
    await running.code({"id": "old-0", "status": "withheld"})
    await running.until_state("old-0", "held")
    assert "old-0" not in neighbours_of(running, text)
    await running.code({"id": "old-0", "status": "usable"})
    await running.until_state("old-0", "coded")
    assert "old-0" in neighbours_of(running, text)


async def test_a_correction_after_a_notice_of_release_judges_the_story_and_not_the_notice(running):
    await running.code(story("a", "topic/oil", "place/south", status="withheld"))
    await running.code({"id": "a", "version": 2})
    await running.correct({"story_id": "a", "confirm": True})
    assert running.stored()["a"].codes == ["place/south", "topic/oil"]


async def test_a_mistaken_replacement_is_mended_by_importing_again(newsroom):
    await newsroom.start(start_empty=True)
    await newsroom.import_stories([coded("a", "topic/oil"), coded("b", "topic/cocoa", replaces="a")])
    assert list(newsroom.stored()) == ["b"]
    await newsroom.import_stories([coded("b", "topic/cocoa")])
    assert sorted(newsroom.stored()) == ["a", "b"]


async def test_retention_erases_only_older_stories(newsroom):
    old = coded("aged", "topic/oil", published="2001-01-01T00:00:00Z")
    await newsroom.import_stories([*archive(), old])
    await newsroom.start(retention=86400)
    await newsroom.until_state("aged", "expired")
    assert len(newsroom.stored()) == len(newsroom.service.model.coder) == 90


@pytest.mark.parametrize("version", [0, 1, 5])
@pytest.mark.parametrize("carried", [{}, {"version": 9}, {"id": "e2", "replaces": "e"}])
async def test_no_text_that_a_correction_carries_lifts_an_embargo(running, version, carried):
    text = story("e", "topic/oil", "place/south")
    await running.code(text | {"version": version, "embargo_until": "2100-01-01T00:00:00Z"})
    text |= carried
    await running.correct({"story_id": text["id"], "codes": ["topic/oil"], "story": text})
    await running.settled()
    assert not {"e", "e2"} & {*running.stored(), *neighbours_of(running, text)}


async def test_an_archive_with_no_versions_lifts_no_embargo_on_version_0(running):
    await running.code(story("e", "topic/oil", version=0, embargo_until="2100-01-01T00:00:00Z"))
    await running.settled()
    await running.import_stories([coded("e", "topic/oil")])
    assert "e" not in running.stored()


async def test_classify_gives_away_no_pin_of_a_held_story_until_it_is_released(running):
    async def pinned(**naming):
        async with running.http.post("/v1/classify", json=story("guess", "topic/cocoa") | naming) as response:
            return [code["code"] for code in (await response.json())["codes"] if code["by"] == "editor"]

    await running.code(story("first", "topic/oil", status="withheld"))
    await running.correct({"story_id": "first", "add": ["company/zenith"]})
    await running.code(story("e", "topic/oil", replaces="first", embargo_until="2100-01-01T00:00:00Z"))
    await running.until_state("e", "held")
    namings = [{"id": "e"}, {"id": "first"}, {"replaces": "e"}, {"id": "e", "status": "withheld"}]
    for _ in ("running", "restarted"):
        assert [await pinned(**naming) for naming in namings] == [[]] * 4
        await running.stop()
        await running.start()

    await running.code({"id": "e", "version": 2})
    await running.until_state("e", "coded")
    assert await pinned(id="e") == ["company/zenith"]


@pytest.mark.parametrize("hold", [{"status": "withheld"}, {"embargo_until": "2100-01-01T00:00:00Z"}])
async def test_a_hold_on_a_story_not_yet_stored_outlasts_the_ledger_and_keeps_no_text(newsroom, hold):
    await newsroom.start(start_empty=True)
    await newsroom.code(*(story(name, "topic/oil", headline="zebrafish", **hold) for name in ("held", "released")))
    await newsroom.settled()
    await newsroom.code({"id": "released"})
    await newsroom.settled()
    assert newsroom.service.model.changes == 0
    assert not any(b"zebrafish" in path.read_bytes() for path in newsroom.service.store.cache.folder.glob("*.sqlite*"))

    newsroom.service.ledger_loop.ledger.prune(clock.now() + 1)
    await newsroom.import_stories([coded("held", "topic/oil"), coded("released", "topic/oil")])
    assert list(newsroom.stored()) == ["released"]


async def test_retention_erases_no_hold_on_a_story_not_yet_stored(newsroom, monkeypatch):
    await newsroom.import_stories([coded("aged", "topic/oil")])
    await newsroom.start(retention=86400)
    await newsroom.code(story("held", "topic/oil", status="withheld"))
    await newsroom.until_state("held", "held")
    later = clock.now() + 2 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    await newsroom.until_state("aged", "expired")
    await newsroom.settled()
    assert newsroom.ask(lambda store: store.states(["held"])) == {"held": "held"}


@pytest.mark.parametrize("restart", [False, True])
async def test_a_story_that_comes_after_its_kill_is_withdrawn(either_newsroom, restart):
    room = either_newsroom
    await room.start(start_empty=True, roles=frozenset(Role if restart else [Role.CODE]))
    kills = [msgspec.json.encode({"id": f"k{n}", "status": "canceled"}) for n in range(12)]
    for kill in kills:
        await room.broker.publish([Outgoing(room.topics.stories, None, kill)])
    await room.assignments(len(kills))
    if restart:
        await room.settled()
        await room.stop()
        await room.start(start_empty=True)
    late = [story(f"k{n}", "topic/oil") for n in range(12)] + [story("next", "topic/oil", replaces="k0")]
    *withdrawn, other = await room.code(*late, story("other", "topic/oil"))
    assert ({each.status for each in withdrawn}, other.status) == ({"withdrawn"}, "abstained")


def test_a_kill_that_is_later_in_the_partition_does_not_reach_back():
    def status(story, partition, offset):
        return kills.applied_to(story, Record("t", partition, offset, 0, None, None, ()), frozenset()).status

    kills = RecentKills()
    status(Story(id="k", status="canceled"), 0, 5)
    places = [(0, 4), (0, 6), (1, 0)]
    assert [status(Story(id="k"), *place) for place in places] == ["usable", "canceled", "canceled"]


async def test_a_hold_that_is_sent_under_a_replaced_id_holds_the_story(running):
    await running.code({"id": "renamed", "replaces": "old-0"})
    await running.until_state("renamed", "coded")
    await running.code(story("old-0", "topic/oil", version=2, embargo_until="2100-01-01T00:00:00Z"))
    await running.settled()
    assert "renamed" not in running.stored()
    async with running.http.get("/v1/desk/review") as response:
        assert [(card["id"], card["hold"]) for card in await response.json()] == [("renamed", "embargoed")]


def test_a_replacement_lifts_a_hold_that_was_sent_before_it_though_received_after():
    held = revision_of(Story(id="a", body="first", status="withheld"), None, Origin.WIRE, (9, 0), sent=1)
    released = revision_of(Story(id="b", body="second", replaces="a"), None, Origin.WIRE, (5, 0), sent=2)
    assert life_of(["a", "b"], [held, released]).is_public(0)


async def test_a_repeat_of_the_earlier_of_two_replacements_lifts_no_hold_on_the_later(running):
    earlier = story("b", "topic/oil", replaces="old-0")
    for sent in (earlier, story("c", "topic/oil", replaces="old-0", status="withheld"), earlier):
        await running.code(sent)
        await running.settled()
    assert not {"old-0", "b", "c"} & running.stored().keys()


async def test_an_imported_story_that_a_notice_withholds_is_in_the_review_queue(running):
    await running.code({"id": "old-0", "status": "withheld"})
    async with running.http.get("/v1/desk/review") as response:
        assert [(card["id"], card["hold"]) for card in await response.json()] == [("old-0", "withheld")]


async def test_retention_erases_a_held_story_but_not_its_hold(newsroom):
    await newsroom.start(start_empty=True, retention=86400)
    await newsroom.code(story("h", "topic/oil", status="withheld", published="2001-01-01T00:00:00Z"))
    await newsroom.correct({"story_id": "h", "add": ["company/secret"]})
    await newsroom.until(lambda store: store.stories(["h"])[0].text is None)
    await newsroom.settled()
    async with newsroom.http.get("/metrics") as response:
        assert "secret" not in await response.text()
    await newsroom.import_stories([coded("h", "topic/oil")])
    await newsroom.settled()
    assert newsroom.stored() == {}
    await newsroom.code({"id": "h"})
    await newsroom.until_state("h", "coded")


async def test_an_embargo_that_can_no_longer_be_read_is_not_stored_as_a_lasting_hold(newsroom):
    gone = Assignment("1-0-7-0", "e", 1, "abstained", "empty_index", True, [], [], source=Source("gone", 0, 7))
    await newsroom.broker.publish([Outgoing(newsroom.topics.assignments, b"e", msgspec.msgpack.encode(gone))])
    await newsroom.start(start_empty=True)
    await newsroom.settled()
    newsroom.service.ledger_loop.ledger.prune(clock.now() + 1)
    await newsroom.import_stories([coded("e", "topic/oil")])
    assert list(newsroom.stored()) == ["e"]


async def test_an_imported_hold_is_lifted_only_by_what_the_wire_sends_after_it(running):
    await running.code(story("a", "topic/oil"))
    await running.import_stories([coded("a", "topic/oil", status="withheld")])
    await running.settled()
    assert "a" not in running.stored()
    await running.code({"id": "a"})
    await running.until_state("a", "coded")
