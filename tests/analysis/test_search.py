import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import archive, coded
from wirecoder import Coder, Recipe
from wirecoder.analysis.search import Filter, as_query, rank
from wirecoder.domain.archive import current_stories
from wirecoder.domain.messages import Story


def test_a_file_and_the_store_rank_as_the_library_does(tmp_path):
    stories = archive()
    (path := tmp_path / "archive.jsonl").write_text(
        json_lines([*stories, coded("held", "topic/oil", status="withheld")])
    )
    wirecoder("import", path)

    found = printed("search", "--archive", path, "crude tanker fjord", "--json")
    expected = Coder.fit(stories, Recipe("knn")).search({"id": "query", "body": "crude tanker fjord"})
    assert [each["id"] for each in found] == [each.id for each in expected]
    assert [each["similarity"] for each in found] == pytest.approx([each.similarity for each in expected], abs=1e-4)
    assert printed("search", "crude tanker fjord", "--json") == found

    like = printed("search", "--like", "old-1", "--code", "place/north", "--limit", 90, "--json")
    assert like and all(int(each["id"].removeprefix("old-")) % 2 == 0 for each in like)


def test_a_file_shows_no_version_of_a_held_or_killed_story():
    rows = [
        Story(id="a", body="earlier"),
        Story(id="a2", replaces="a", status="withheld"),
        Story(id="k", status="canceled"),
        Story(id="k2", replaces="k", body="later"),
        Story(id="k3", replaces="k2", body="latest"),
        Story(id="fine", body="words"),
    ]
    assert [each.id for each in current_stories(rows)] == ["fine"]


def test_a_word_does_not_match_another_that_begins_alike():
    stories = [Story(id="film", headline="MICROFILM"), Story(id="firm", body="Shares of Microsoft and others rose.")]
    assert [story.id for story, _ in rank(stories, as_query("Microsoft"), Filter(), 10)] == ["firm"]
