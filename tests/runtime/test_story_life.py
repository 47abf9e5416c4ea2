"""Versions, kills, embargoes and retention."""

from datetime import UTC, datetime, timedelta

from tests.newsroom import archive, coded, codes_of, eventually, story
from wirecoder.domain.messages import Story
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
    await newsroom.until(lambda store: not store.standings(["k"])[0].versions)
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
