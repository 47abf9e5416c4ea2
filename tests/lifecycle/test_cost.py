"""Long histories cost work in proportion to their length. Work is counted here, and timed in the benchmarks."""

import threading

import pytest

from tests.newsroom import archive, coded, story
from wirecoder.store import story_history
from wirecoder.store.ledger import Entry


@pytest.fixture
def weighed(monkeypatch):
    """The thread on which each ledger entry has been weighed as a revision, once for each time."""
    threads, revision = [], Entry.revision
    monkeypatch.setattr(Entry, "revision", lambda entry: threads.append(threading.current_thread()) or revision(entry))
    return threads


@pytest.mark.parametrize("path", ["wire", "review", "story?id=a", "search?q=crude", "clusters", "quality"])
async def test_a_desk_request_weighs_each_version_a_few_times_and_off_the_event_loop(newsroom, weighed, path):
    await newsroom.start(start_empty=True, audit_share=1)
    await newsroom.publish(newsroom.topics.stories, *(story("a", "topic/oil", version=n) for n in range(2000)))
    await newsroom.assignments(2000)
    await newsroom.settled()
    weighed.clear()
    async with newsroom.http.get(f"/v1/desk/{path}") as response:
        assert response.status == 200
    assert 2000 <= len(weighed) <= 2 * 2000
    assert threading.current_thread() not in weighed


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("killed", ["v0", "v500"])
async def test_a_kill_crosses_a_long_chain_in_one_step_and_sets_off_no_refit(newsroom, monkeypatch, stored, killed):
    await newsroom.import_stories([*archive(), *[coded("v0", "topic/oil")] * stored])
    await newsroom.start()
    await newsroom.code(*(story(f"v{n + 1}", "topic/oil", replaces=f"v{n}") for n in range(500)))
    await newsroom.settled()
    model_version = newsroom.service.model.model_version

    traced, life_of = [], story_history.life_of
    monkeypatch.setattr(story_history, "life_of", lambda ids, *rest: traced.append(ids) or life_of(ids, *rest))
    await newsroom.code({"id": killed, "status": "canceled"})
    await newsroom.settled()
    assert len(newsroom.ask(lambda store: store.killed(f"v{n}" for n in range(501)))) == 501
    assert 1 <= len(traced) <= 6
    assert newsroom.service.model.changes <= 3
    assert (len(newsroom.service.model.coder), newsroom.service.model.model_version) == (90, model_version)
