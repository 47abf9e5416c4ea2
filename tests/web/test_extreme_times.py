"""The years 1 and 9999, which many systems write for "never", work or are refused in plain words."""

import pytest

from tests.newsroom import story
from wirecoder.domain.messages import Correction
from wirecoder.domain.validation.times import read_time, write_time
from wirecoder.store.facts import Corrected, Judged, Waiting
from wirecoder.store.training_store import open_training_store

FIRST = ["0001-01-01T00:00:00Z", "0001-01-01T00:00:00-12:00"]
LAST = ["9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59-12:00", "9999-12-31T23:59:59+14:00"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("9999-12-31T23:59:59-05:00", "9999-12-31T23:59:59.999000Z"),
        ("Fri, 31 Dec 9999 23:59:59 EST", "9999-12-31T23:59:59.999000Z"),
        ("Mon, 01 Jan 0001 00:00:00 GMT", "0001-01-01T00:00:00Z"),
        ("1/1/0001 12:00:00 AM", "0001-01-01T00:00:00Z"),
        ("1 Jan 00 10:00 -0000", "2000-01-01T10:00:00Z"),
        ("1 Jan 2030 10:00 +0030", "2030-01-01T09:30:00Z"),
    ],
)
def test_a_time_at_the_edge_is_read_as_nearly_as_it_can_be(written, read):
    assert write_time(read_time(written)) == read


async def answer(newsroom, path, body=None, **query):
    async with newsroom.http.request("POST" if body else "GET", path, json=body, params=query) as response:
        assert response.status < 300, (path, body, query, await response.text())
        return await response.json()


@pytest.mark.parametrize("field", ["published", "embargo_until"])
async def test_a_time_before_the_year_1_is_refused_wherever_a_story_is_sent(running, field):
    early = story("early", "topic/oil", **{field: "0001-01-01T00:00:00+14:00"})
    correction = {"story_id": "early", "codes": ["topic/oil"], "story": early}
    bodies = {"classify": early, "stories": early, "corrections": correction, "desk/corrections": [correction]}
    for path, body in bodies.items():
        async with running.http.post(f"/v1/{path}", json=body) as response:
            assert response.status == 400 and "before the year 1" in await response.text()


async def test_stories_at_the_edge_are_coded_corrected_and_shown_and_their_embargoes_hold(running):
    cases = [(field, time) for field in ("published", "embargo_until") for time in FIRST + LAST]
    public = set()
    for number, (field, time) in enumerate(cases):
        is_held = field == "embargo_until" and time in LAST
        sent, carried = (story(f"{way}-{number}", "topic/oil", **{field: time}) for way in ("sent", "carried"))
        assert (await running.code_one(sent)).held == is_held
        await answer(running, "/v1/corrections", {"story_id": sent["id"], "codes": ["topic/oil"]})
        correction = {"story_id": carried["id"], "codes": ["topic/oil"], "story": carried}
        await answer(running, "/v1/desk/corrections", [correction])
        public |= set() if is_held else {sent["id"], carried["id"]}
    await running.until(lambda store: store.count_corrections() == 2 * len(cases))
    await running.settled()
    assert {story_id for story_id in running.stored() if not story_id.startswith("old")} == public

    for view in ("wire", "review"):
        assert await answer(running, f"/v1/desk/{view}")
    assert await answer(running, "/v1/desk/search", q="crude", since="0001-01-01", until="9999-12-31")
    for since in [*FIRST, "0001-01-01T00:00:00+14:00", *LAST]:
        assert bool(await answer(running, "/v1/desk/history", since=since)) == (since not in LAST)
        assert bool((await answer(running, "/v1/desk/quality", since=since))["stories"]) == (since not in LAST)
        await answer(running, "/v1/desk/undo", {"editor": "nobody", "since": since})


async def test_a_waiting_correction_with_the_largest_timestamp_is_read_back(newsroom):
    async with open_training_store(newsroom.broker, newsroom.connection) as store:
        await store.write([Waiting("w-1", (2**63 - 1, 0, 0), Correction(story_id="w-1", confirm=True), (None, None))])
        await store.catch_up()
        with store.cache.snapshot() as snapshot:
            assert snapshot.count_waiting() == 1


@pytest.mark.parametrize("timestamp", [-1, 1_800_000_000_000_000, 2**63 - 1], ids=["none", "microseconds", "largest"])
async def test_a_correction_is_shown_and_undone_whatever_its_timestamp(running, timestamp):
    correction = Correction(story_id="old-1", codes=["topic/oil"], correction_id="odd")
    judged = Judged("its-id", ["topic/oil"], [], [], audit=False)
    await running.service.store.write([Corrected("old-1", (timestamp, 0, 0), correction, 1, judged)])
    await running.caught_up()
    assert len(await answer(running, "/v1/desk/history")) == 1
    await answer(running, "/v1/desk/quality")
    assert await answer(running, "/v1/desk/undo", {"correction_id": "odd"}) == {"undone": 1}
