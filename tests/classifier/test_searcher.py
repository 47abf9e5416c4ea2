"""A searcher against the slow way to the same answers: a coder that has been taught, and a filter over all results."""

import pytest

from tests.newsroom import archive
from wirecoder import Coder, Story

QUERY = Story(id="query", body="crude tankers fjord")


def found(searcher, query=QUERY, **options):
    return {each.id: each.similarity for each in searcher.ranked(query, 1000, **options)}


@pytest.fixture(scope="module")
def coder():
    return Coder.fit(archive(80)).taught(archive(90)[80:])


def test_included_stories_rank_as_taught_ones_do(coder):
    bodies = {"new": "a crude tanker sank", "old-4": "cocoa pods", "old-82": "the fjord froze", "blank": ""}
    wire = [{"id": id, "body": body} for id, body in bodies.items()]
    included = coder.searcher.including([Story(**each) for each in wire])
    expected = found(coder.taught(each | {"codes": []} for each in wire).searcher)
    assert "new" in expected and "old-4" not in expected and "old-4" in found(coder.searcher)
    assert found(included) == pytest.approx(expected) and included.count(QUERY) == len(expected)
    assert found(coder.searcher.including([])) == found(coder.searcher)


@pytest.mark.parametrize("step", [1, 2, 45, 1000])
def test_narrowing_drops_stories_and_changes_nothing_else(coder, step):
    every, ids = found(coder.searcher), {f"old-{number}" for number in range(1, 90, step)} | {"unknown"}
    narrowed = coder.searcher.among(ids)
    assert found(narrowed) == {id: similarity for id, similarity in every.items() if id in ids}

    with_word = {each["id"] for each in archive() if "crude" in each["body"].split()}
    assert with_word and found(narrowed.having(Story(id="word", body="crude"))).keys() == with_word & ids
