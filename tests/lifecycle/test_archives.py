"""Generated archives against the naive model, through a file, the library and the training store."""

import random

import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.lifecycle.naive import history, learnt
from wirecoder import Coder, Recipe
from wirecoder.domain.archive import current_stories
from wirecoder.domain.validation.records import as_coded_story
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock

HISTORIES = [history(seed, length=9) for seed in range(1500)]
EXPECTED = {story_id: story for events in HISTORIES for story_id, story in learnt(events).items()}
STEPS = [[event.row for event in step] for step in zip(*HISTORIES, strict=True)]
ROWS = [row for step in STEPS for row in step]


def by_id(stories):
    return {story.id: (story.body, story.codes) for story in stories if not story.is_notice}


def test_the_histories_leave_some_stories_and_not_others():
    assert 0.2 < len(EXPECTED) / len({row["id"] for row in ROWS}) < 0.6


def test_a_file():
    assert by_id(current_stories(map(as_coded_story, ROWS))) == EXPECTED


@pytest.mark.parametrize("way", ["fit", "taught"])
def test_the_library(way):
    def coder(rows):
        return Coder.fit(rows, Recipe("knn")) if way == "fit" else Coder.fit([], Recipe("knn")).taught(rows)

    clean = [{"id": story_id, "body": body, "codes": codes} for story_id, (body, codes) in EXPECTED.items()]
    from_history = coder(ROWS)
    assert {each.id for each in from_history.search({"id": "q", "body": "common"}, len(ROWS))} == EXPECTED.keys()
    assert from_history.classify(clean) == coder(clean).classify(clean)


def test_a_notice_taught_later_holds_or_kills_a_story_but_never_empties_it():
    coder = Coder.fit([{"id": name, "body": f"{name} common", "codes": ["x"]} for name in ("held", "killed", "usable")])
    statuses = {"held": "withheld", "killed": "canceled", "usable": "usable"}
    coder = coder.taught([{"id": story_id, "status": status} for story_id, status in statuses.items()])
    assert [each.id for each in coder.search({"id": "q", "body": "common"})] == ["usable"]


@pytest.mark.parametrize("imports", [1, 2, 4, 9])
async def test_the_store_with_the_rows_shared_among_imports_and_the_last_repeated(newsroom, imports):
    shares, expected = [[] for _ in range(imports)], {}
    for seed, events in enumerate(HISTORIES):
        numbers = sorted(random.Random(seed).choices(range(imports), k=len(events)))
        expected |= learnt(events, numbers)
        for event, number in zip(events, numbers, strict=True):
            shares[number].append(event.row)
    for rows in shares:
        await newsroom.import_stories(rows)
    end = await newsroom.broker.end_offsets(newsroom.topics.training)
    again = await newsroom.import_stories(shares[-1])
    assert (again.stored, await newsroom.broker.end_offsets(newsroom.topics.training)) == (0, end)

    async with open_training_store(newsroom.broker, newsroom.connection) as store:
        await store.catch_up()
        with store.cache.snapshot() as snapshot:
            assert by_id(snapshot.coded_stories(clock.now())) == expected


def test_the_commands_find_the_same_stories_in_a_file_and_in_the_store(tmp_path):
    (path := tmp_path / "archive.jsonl").write_text(json_lines(ROWS))
    search = ["search", "common", "--json", "--limit", len(ROWS)]
    in_file = printed(*search, "--archive", path)
    assert {each["id"] for each in in_file} == EXPECTED.keys()
    wirecoder("import", path)
    assert printed(*search) == in_file
