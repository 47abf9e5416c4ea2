"""Stories in, codes out, corrections learnt and scored: on both brokers."""

import shutil

import pytest

from tests.newsroom import archive, codes_of, eventually, story
from wirecoder.domain.messages import Source


async def test_the_whole_loop_and_its_figures_after_a_restart_with_no_cache(either_newsroom):
    room = either_newsroom
    await room.import_stories(archive())
    await room.start()

    cocoa, oil, blank = await room.code(
        story("a", "topic/cocoa", "place/north"), story("b", "topic/oil", "place/south"), {"id": "c"}
    )
    assert codes_of(cocoa) == {"topic/cocoa", "place/north"}
    assert codes_of(oil) == {"topic/oil", "place/south"}
    assert cocoa.neighbours and all(code.terms and code.neighbours for code in cocoa.codes)
    assert (blank.status, blank.reason) == ("abstained", "no_text")
    assert await room.metric("wirecoder_precision", scheme="all", sample="reviewed") is None

    await room.correct(
        {"story_id": "a", "add": ["topic/weather"], "remove": ["place/north"]},
        {"story_id": "b", "confirm": True},
        {"story_id": "c", "codes": ["topic/oil"]},
    )
    copy = await room.code_one(story("a", "topic/cocoa", "place/north") | {"id": "copy"})
    assert codes_of(copy) == {"topic/cocoa", "topic/weather"}
    assert codes_of(copy, by="editor") == {"topic/weather"}
    assert copy.model_version == cocoa.model_version < copy.index_version

    async def figures():
        return [
            await room.metric(f"wirecoder_{share}", scheme=scheme, sample="reviewed")
            for share in ("precision", "recall")
            for scheme in ("all", "topic", "place")
        ]

    expected = pytest.approx([3 / 4, 1, 1 / 2, 3 / 5, 2 / 4, 1])
    assert await figures() == expected
    await room.stop()
    shutil.rmtree(room.connection.data / "cache")
    await room.start()
    assert await figures() == expected
    assert await room.metric("wirecoder_corrections_total") == 3
    assert codes_of(await room.code_one(story("a", "topic/cocoa", "place/north") | {"id": "again"})) == codes_of(copy)


async def test_a_bad_message_is_a_dead_letter_and_the_stream_goes_on(either_newsroom):
    room = either_newsroom
    await room.start(start_empty=True)
    await room.publish(room.topics.stories, b"{broken", None, b'{"headline": "no id"}', b'{"id": "good", "body": "x"}')
    await room.publish(room.topics.corrections, {"story_id": "good"})

    (good,) = await room.assignments(1)
    assert (good.story_id, good.reason) == ("good", "empty_index")
    assert good.source == Source(room.topics.stories, good.source.partition, 3)

    async def all_four():
        return len(letters := await room.dead_letters()) == 4 and letters

    letters = await eventually(all_four)
    assert sorted(letter.reason for letter in letters) == ["empty", "invalid", "invalid", "malformed"]
    assert any("exactly one of" in letter.message for letter in letters)
    assert await room.metric("wirecoder_dead_letters_total", reason="malformed") == 1


async def test_an_empty_store_waits_and_the_first_import_is_fitted_at_once(newsroom):
    await newsroom.start(ready=False)
    await newsroom.publish(newsroom.topics.stories, story("early", "topic/rates", "place/north"))
    await eventually(lambda: "empty" in newsroom.service.not_ready)
    async with newsroom.http.get("/readyz") as ready, newsroom.http.get("/healthz") as healthy:
        assert (ready.status, healthy.status) == (503, 200)
        assert "wirecoder import" in (await ready.json())["reason"]

    await newsroom.import_stories(archive())
    (early,) = await newsroom.assignments(1)
    assert codes_of(early) == {"topic/rates", "place/north"}


@pytest.mark.parametrize("output_format", ["json", "ninjs"])
async def test_corrections_find_their_assignment_in_any_output_format(newsroom, output_format):
    await newsroom.start(start_empty=True, output_format=output_format)
    await newsroom.code(story("a", "topic/oil"))
    await newsroom.correct({"story_id": "a", "codes": ["topic/oil"]})
    assert newsroom.stored()["a"].body == story("a", "topic/oil")["body"]
    assert await newsroom.metric("wirecoder_recall", scheme="all", sample="reviewed") == 0
