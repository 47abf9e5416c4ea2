"""Searching the store by its saved index gives what reading every story gives."""

from contextlib import asynccontextmanager
from datetime import date

import pytest

from tests.newsroom import archive, coded
from wirecoder import Coder
from wirecoder.analysis.search import Filter, as_query
from wirecoder.runtime import saved_models, store_search
from wirecoder.runtime.store_search import StoreSearch
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock

OIL = as_query("crude tanker fjord zebrafish")


@pytest.fixture(autouse=True)
def few_candidates(monkeypatch):
    monkeypatch.setattr(store_search, "SPARE_CANDIDATES", 10)


@asynccontextmanager
async def cache_of(newsroom):
    async with open_training_store(newsroom.broker, newsroom.connection) as store:
        await store.catch_up()
        yield store.cache


async def save_model(newsroom):
    async with cache_of(newsroom) as cache:
        with cache.snapshot() as snapshot:
            saved_models.save(cache, Coder.fit(snapshot.training_stories()), snapshot.position, snapshot.position)


def assert_same(found, expected):
    assert [story for story, _ in found] == [story for story, _ in expected]
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=2e-4)


async def test_the_index_and_the_changes_since_rank_as_every_story_does(newsroom):
    dated = [coded(f"dated-{number}", "place/north", published="2020-01-02T09:00Z") for number in range(4)]
    secret = [coded(name, "topic/oil", body=OIL.body) for name in ("held", "killed", "rewritten")]
    await newsroom.import_stories([*archive(150), *dated, *secret])
    await save_model(newsroom)
    await newsroom.import_stories(
        [
            {"id": "held", "version": 2, "status": "withheld"},
            {"id": "killed", "version": 2, "status": "canceled"},
            coded("rewritten", "topic/cocoa", version=2),
            coded("new", "topic/oil", body="zebrafish crude"),
            coded("embargoed", "topic/oil", body="zebrafish tanker", embargo_until="2200-01-01T00:00Z"),
        ]
    )
    filters = Filter(), Filter.of(["place/south"], None, None), Filter.of([], date(2020, 1, 2), date(2020, 1, 2))
    async with cache_of(newsroom) as cache:
        with cache.snapshot() as snapshot:
            model = saved_models.load_any(cache, snapshot.position)
            assert model and saved_models.load_any(cache, model.model_version - 1) is None
            for now, shown in ((clock.now(), {"new"}), (clock.LATEST, {"new", "embargoed"})):
                indexed, plain = StoreSearch(snapshot, model, now), StoreSearch(snapshot, None, now)
                for query in (OIL, indexed.story("old-4")):
                    for wanted in filters:
                        assert_same(indexed.ranked(query, wanted, 4), plain.ranked(query, wanted, 4))
                assert {story.id for story, _ in indexed.ranked(as_query("zebrafish"), Filter(), 9)} == shown
                assert set(filter(indexed.story, ("held", "killed", "embargoed", "new"))) == shown


async def test_the_work_on_the_store_does_not_grow_with_it(newsroom):
    steps = []

    def count():
        steps[-1] += 1

    for size in (100, 1000):
        await newsroom.import_stories(archive(size))
        await save_model(newsroom)
        async with cache_of(newsroom) as cache:
            with cache.snapshot() as snapshot:
                steps.append(0)
                snapshot.session.connection.set_progress_handler(count, 1)
                search = StoreSearch(snapshot, saved_models.load_any(cache, snapshot.position), clock.now())
                assert len(search.ranked(search.story("old-1"), Filter(), 3)) == 3
    assert steps[1] < 1.2 * steps[0]
