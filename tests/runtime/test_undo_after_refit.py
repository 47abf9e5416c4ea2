"""An undo stops a taught code at once, however the model that has fitted it came to be serving."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

from tests.newsroom import archive, codes_of, eventually, served, story
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Role, Settings

NEW = "topic/zinc"


def about_zinc(story_id):
    one = story(story_id, "place/south")
    return one | {"body": f"zinc smelter ingots galvanising zinc ore {one['body']}"}


def with_new_code(service):
    similar = [about_zinc(f"similar-{number}") for number in range(10)]
    return sum(NEW in codes_of(each) for each in served(service, similar))


@asynccontextmanager
async def other_replica(room, folder):
    """It has a cache and a saved model of its own."""
    service = Service(Settings(replace(room.connection, data=folder), roles=frozenset({Role.DESK})), room.broker)
    running = asyncio.create_task(service.run())
    try:
        await eventually(lambda: service.not_ready is None)
        yield service
    finally:
        service.stop()
        await running


async def test_a_fitted_code_stops_here_on_another_replica_and_after_a_restart(newsroom, tmp_path):
    await newsroom.import_stories(archive())
    await newsroom.start(refit_every=0.1)
    taught = [about_zinc(f"taught-{number}") for number in range(7)]
    await newsroom.correct(*({"story_id": each["id"], "add": [NEW], "story": each, "editor": "ana"} for each in taught))
    await eventually(lambda: newsroom.service.model.fitted_stories == 97)
    await newsroom.stop()
    await newsroom.start()
    async with other_replica(newsroom, tmp_path / "away") as away:
        assert with_new_code(away) >= 8

    async with other_replica(newsroom, tmp_path / "other") as other:
        replicas = newsroom.service, other
        assert min(map(with_new_code, replicas)) >= 8
        async with newsroom.http.post("/v1/desk/undo", json={"editor": "ana", "since": "2001-01-01T00:00:00Z"}):
            end = await newsroom.service.store.end()
        await eventually(lambda: all(each.model.index_version >= end for each in replicas))
        assert [(each.model.fitted_stories, with_new_code(each)) for each in replicas] == [(97, 0)] * 2

    async with other_replica(newsroom, tmp_path / "away") as away:
        assert (away.model.fitted_stories, with_new_code(away)) == (97, 0)
