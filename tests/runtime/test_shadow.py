"""Shadow mode."""

import asyncio
import sys

from tests.newsroom import archive, codes_of, eventually, story
from wirecoder.classifier.recipe import Recipe
from wirecoder.runtime import fitting

KNN = Recipe("knn")


async def test_the_shadow_is_scored_on_corrections_that_neither_side_has_seen(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN)
    stories = [story(f"new-{number}", "topic/oil") for number in range(40)]
    await newsroom.code(*stories)
    # Only a model that had learnt these corrections could give the second code.
    await newsroom.correct(*({"story_id": each["id"], "codes": ["topic/oil", "topic/unheard"]} for each in stories))
    await newsroom.settled()
    await newsroom.stop()
    topics = newsroom.topics.assignments, newsroom.topics.training
    ends = [await newsroom.broker.end_offsets(topic) for topic in topics]

    await newsroom.start(recipe=KNN, shadow=Recipe("knn", threshold=0))
    await eventually(lambda: newsroom.metric("wirecoder_shadow_trials_total", outcome="done"))
    assert await newsroom.metric("wirecoder_shadow_stories") == 40
    for settings in ("live", "shadow"):
        assert await newsroom.metric("wirecoder_shadow_recall", settings=settings) == 0.5
    live, shadow = [await newsroom.metric("wirecoder_shadow_precision", settings=each) for each in ("live", "shadow")]
    assert shadow < live
    assert await newsroom.metric("wirecoder_shadow_f1_gain_bound", bound="upper") < 0
    assert [await newsroom.broker.end_offsets(topic) for topic in topics] == ends


async def test_a_shadow_that_fails_or_hangs_stops_neither_coding_nor_refits(newsroom, monkeypatch):
    programs, command = ["import time; time.sleep(600)", "print('not a verdict')"], fitting.fit_command
    begun = asyncio.Event()

    def rigged(cache, job):
        if isinstance(job, fitting.Refit):
            return command(cache, job)
        begun.set()
        return [sys.executable, "-c", programs.pop(0) if len(programs) > 1 else programs[0]]

    monkeypatch.setattr(fitting, "fit_command", rigged)
    await newsroom.import_stories(archive())
    await newsroom.start(recipe=KNN, shadow=Recipe("centroid"), refit_every=0.01)
    await begun.wait()
    first = await newsroom.code_one(story("a", "topic/oil"))
    await newsroom.correct({"story_id": "a", "codes": ["topic/oil"]})
    await eventually(lambda: newsroom.metric("wirecoder_shadow_trials_total", outcome="failed"))
    after = await newsroom.code_one(story("b", "topic/cocoa", "place/north"))
    assert codes_of(after) == {"topic/cocoa", "place/north"}
    assert after.model_version > first.model_version
