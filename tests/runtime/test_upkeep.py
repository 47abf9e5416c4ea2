"""Refits, restarts, a damaged cache and health."""

import shutil
import sys
import threading

import pytest

from tests.newsroom import codes_of, eventually, story
from wirecoder.runtime import fitting
from wirecoder.runtime.serving_model import ServingModel


async def test_a_failed_refit_leaves_the_old_model_learning_and_the_next_is_swapped_in(running, monkeypatch):
    await running.stop()
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "fit_command", lambda *_: [sys.executable, "-c", "raise SystemExit('no memory')"])
        await running.start(refit_every=0.01)
        first = await running.code_one(story("a", "topic/oil"))
        await running.correct({"story_id": "a", "codes": ["topic/new"]})
        await eventually(lambda: running.metric("wirecoder_refits_total", outcome="failed"))
        during = await running.code_one(story("a", "topic/oil") | {"id": "b"})
        assert (codes_of(during), during.model_version) == ({"topic/new"}, first.model_version)

    await eventually(lambda: running.metric("wirecoder_refits_total", outcome="done"))
    after = await running.code_one(story("a", "topic/oil") | {"id": "c"})
    assert codes_of(after) == {"topic/new"}
    assert after.model_version > first.model_version
    assert running.service.model.coder.fresh == 0
    assert len(list(running.service.store.cache.folder.glob("models/*"))) == 1


@pytest.mark.parametrize("damaged", ["store.sqlite", "ledger-*.sqlite", "models/*/*"])
async def test_a_damaged_cache_is_rebuilt(running, damaged):
    folder = running.service.store.cache.folder
    await running.stop()
    for path in folder.glob(damaged):
        path.write_bytes(b"not what it was" * 500)
    await running.start()
    assert codes_of(await running.code_one(story("a", "topic/oil", "place/south"))) == {"topic/oil", "place/south"}


async def test_the_cache_can_be_deleted_under_a_running_service(running):
    follower = running.service.follower
    shutil.rmtree(running.connection.data / "cache")
    await eventually(lambda: running.service.follower not in (follower, None) and not running.service.not_ready)
    assert len(running.stored()) == 90


async def test_health_fails_while_a_loop_is_stuck(newsroom, monkeypatch):
    await newsroom.start(start_empty=True, stuck_after=2)
    free, code = threading.Event(), ServingModel.code
    monkeypatch.setattr(ServingModel, "code", lambda *given, **named: free.wait(60) and code(*given, **named))
    await newsroom.publish(newsroom.topics.stories, story("a", "topic/oil"))

    async def stuck():
        async with newsroom.http.get("/healthz") as response:
            return response.status == 503 and "code" in (await response.json())["stuck"]

    await eventually(stuck)
    free.set()
    await eventually(lambda: not newsroom.service.stuck)
