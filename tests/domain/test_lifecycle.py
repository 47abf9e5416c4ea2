"""A file gives the same stories to a fit, to the commands that read it whole, and to the training store."""

import random
from datetime import UTC, datetime

import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import WORDS, coded
from wirecoder import CodedStory, Coder
from wirecoder.domain.lifecycle import current_stories
from wirecoder.domain.validation.records import as_coded_story

NEXT_CENTURY = datetime(2100, 1, 1, tzinfo=UTC).isoformat()


def lives(seed):
    """Rows about 60 stories: copies, later and earlier versions, holds, releases, new codes and kills."""
    chance, rows = random.Random(seed), []
    for number in range(240):
        row = {"id": f"s{chance.randrange(60)}", "version": chance.randint(1, 2), "codes": []}
        if chance.random() < 0.6:
            row = coded(f"text-{number}", chance.choice(list(WORDS))) | {"id": row["id"], "version": row["version"]}
        elif chance.random() < 0.3:
            row["codes"] = [chance.choice(list(WORDS))]
        lots = [{}] * 12 + [{"status": "withheld"}, {"embargo_until": NEXT_CENTURY}, {"status": "canceled"}]
        rows.append(row | chance.choice(lots))
    return rows


def export():
    return {story["id"]: (story["body"], story["codes"]) for story in printed("export")}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("WIRECODER_DATA", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("imports", [1, 3])
def test_all_three_agree_however_the_rows_are_shared_among_imports(imports):
    rows = lives(seed=imports)
    size = len(rows) // imports
    for start in range(0, len(rows), size):
        wirecoder("import", "-", given=json_lines(rows[start : start + size]))
    stored = export()
    assert len(stored) > 20

    stories = [story for story in current_stories(map(as_coded_story, rows)) if not story.is_notice]
    assert {story.id: (story.body, story.codes) for story in stories} == stored

    clean = [CodedStory(id=each.id, headline=each.headline, body=each.body, codes=each.codes) for each in stories]
    assert Coder.fit(rows).classify(clean) == Coder.fit(clean).classify(clean)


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
