"""What the rest of the desk makes of the corrections of a split or a verdict."""

from tests.newsroom import archive, story
from tests.web.keeping import call, proposed_split, undo
from tests.web.test_splits import stored

VERDICT = {"correction_id": "v", "story_id": "old-1", "code": "place/south", "kind": "wrong", "accept": True}
PARTS = {"code": "topic/crude", "words": ["crude"]}, {"code": "topic/wells", "words": ["wells"]}


async def test_a_story_still_awaits_review_after_a_split_or_a_verdict_even_a_redone_one(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1)
    await newsroom.code(story("old-1", "topic/oil", "place/south", version=2))
    await newsroom.settled()
    await call(newsroom, "vocabulary/split", await proposed_split(newsroom, "topic/oil", *PARTS))
    await call(newsroom, "suspects/verdicts", [VERDICT])
    named = {"corrections": [{"story_id": "old-1", "correction_id": "v"}]}
    await call(newsroom, "history/undo", named)
    assert "place/south" in stored(newsroom)["old-1"]
    assert await call(newsroom, "history/redo", named) == await call(newsroom, "history/redo", named)
    assert "place/south" not in stored(newsroom)["old-1"]

    past = [each["correction"] for each in await call(newsroom, "history", story="old-1")]
    assert [(each["keeper"], each["undone"]) for each in past] == [
        ("verdict", False),
        ("verdict", True),
        ("split", False),
    ]
    assert [(card["id"], card["judged"]) for card in await call(newsroom, "review")] == [("old-1", False)]
    assert (await call(newsroom, "quality"))["stories"] == 0


async def test_the_corrections_of_a_split_are_undone_only_with_it(running):
    made = await call(running, "vocabulary/split", await proposed_split(running, "topic/oil", *PARTS) | {"editor": "k"})
    after, named = stored(running), {"corrections": [{"story_id": "old-1", "correction_id": made["id"]}]}
    for path, asked in (("history/undo", named), ("undo", {"editor": "k", "since": "2000-01-01T00:00:00Z"})):
        assert "undo the whole split" in (await call(running, path, asked, 409))["message"]
    assert stored(running) == after
    await undo(running, made)
    await call(running, "history/redo", named, 409)
