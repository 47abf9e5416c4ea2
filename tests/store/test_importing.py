"""`import` and `export`, with no service running."""

import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import WORDS, coded
from tests.store.stores import reach
from wirecoder.support import clock


def export():
    return {story["id"]: (story["body"], story["codes"]) for story in printed("export")}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("WIRECODER_DATA", str(tmp_path))
    return tmp_path


def test_a_story_that_is_held_and_released_by_notices_keeps_its_text_and_codes():
    story = coded("a", "topic/oil")
    wirecoder("import", "-", given=json_lines([story]))
    for version in (1, 2):
        notice = {"id": "a", "version": version, "codes": []}
        wirecoder("import", "-", given=json_lines([notice | {"status": "withheld"}]))
        assert export() == {}
        wirecoder("import", "-", given=json_lines([notice | {"status": "usable"}]))
        assert export() == {"a": (story["body"], ["topic/oil"])}


def test_an_imported_kill_erases_the_text_with_no_service_running(data):
    def traces():
        return [path.name for path in data.rglob("*.sqlite*") if b"zebrafish" in path.read_bytes()]

    wirecoder("import", "-", given=json_lines([coded("k", "topic/oil", headline="libellous zebrafish")]))
    assert traces()
    wirecoder("import", "-", given=json_lines([{"id": "k", "status": "canceled"}]))
    assert not traces()


def test_a_story_that_replaces_another_passes_on_a_kill_that_came_before_either():
    wirecoder("import", "-", given=json_lines([{"id": "new", "status": "canceled"}]))
    rows = [coded("old", "topic/oil"), coded("new", "topic/oil", replaces="old"), coded("other", "topic/oil")]
    assert "2 killed" in wirecoder("import", "-", given=json_lines(rows)).stderr
    wirecoder("import", "-", given=json_lines(rows[:1]))
    assert export().keys() == {"other"}


async def test_a_story_is_exported_once_its_embargo_has_passed(newsroom, monkeypatch):
    hour_ago = clock.now() - 3_600_000
    passed, to_come = clock.moment(hour_ago + 1), clock.moment(hour_ago + clock.DAY)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: hour_ago)
        report = await newsroom.import_stories(
            [
                coded("passed", "topic/oil", embargo_until=passed),
                coded("withheld", "topic/oil", embargo_until=passed, status="withheld"),
                coded("to-come", "topic/oil", embargo_until=to_come),
            ]
        )
    assert report.held == 3
    assert [(each["id"], each["codes"]) for each in printed("export", *reach(newsroom))] == [("passed", ["topic/oil"])]
    assert [each["id"] for each in printed("search", WORDS["topic/oil"], "--json", *reach(newsroom))] == ["passed"]


@pytest.mark.parametrize("killed", ["a", "b"])
def test_a_file_that_takes_a_link_back_kills_nothing_more_when_it_is_imported_again(killed):
    rows = [coded("a", "topic/oil"), coded("b", "topic/oil", replaces="a"), coded("b", "topic/oil")]
    for given in (rows, [{"id": killed, "status": "canceled"}], rows):
        wirecoder("import", "-", given=json_lines(given))
    assert export().keys() == {"a", "b"} - {killed}
