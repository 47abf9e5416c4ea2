"""What an editor sees of codes that the keeper has changed, and of words in a script with no spaces."""

from tests.newsroom import story
from tests.web.keeping import call, edit, volumes


async def test_a_story_shows_its_codes_as_they_now_are_and_a_renamed_one_can_be_removed(running):
    await running.code(story("a", "topic/oil", "place/south"))
    await edit(running, "rename", "topic/oil", new_code="topic/crude", label="Crude")
    await edit(running, "retire", "place/south")
    (shown,) = (await call(running, "story", id="a"))["codes"]
    assert (shown["code"], shown["label"]) == ("topic/crude", "Crude") and shown["terms"]

    for id in ("a", "old-1"):
        card = await call(running, "story", id=id)
        said = {"story_id": id, "assignment_id": card["assignment_id"], "remove": ["topic/crude"]}
        response = await running.http.post("/v1/desk/save", json={"correction": said, "seen": []})
        assert response.status == 202, await response.text()
    await running.until(lambda store: store.count_corrections() == 2)
    assert (await volumes(running))["topic/crude"] == 29


async def test_a_japanese_word_counts_only_the_stories_that_have_all_of_it(running):
    bodies = {"whole": "昨日のサッカーの試合", "part": "新しいスピーカーとサッシ", "other": "野球の試合"}
    await running.code(*({"id": id, "body": body} for id, body in bodies.items()))
    for words, whole in (("サッカー", ["whole"]), ("サッカー 野球", ["other", "whole"])):
        found = await call(running, "find", {"q": words})
        assert sorted(card["id"] for card in found["stories"][: found["total"] - found["near"]]) == whole
