import asyncio
import json
import sys
from contextlib import closing

from msgspec.structs import replace

from tests.analysis.test_suspects import miscoded
from tests.commands import printed
from tests.newsroom import archive, coded, eventually
from tests.web.keeping import edit
from tests.web.test_desk import call
from wirecoder.analysis.suspects import Suspect
from wirecoder.runtime import fitting
from wirecoder.runtime.suspects import Found, load, save
from wirecoder.store.cache import Cache
from wirecoder.web.desk import suspects


async def test_the_list_is_made_once_and_follows_corrections_holds_and_kills(newsroom, monkeypatch):
    odd = ["open", "mended", "upheld", "held", "killed"]
    wrong = [
        miscoded(each, "topic/oil", "place/south", ["topic/cocoa", "topic/rates"][n % 2]) for n, each in enumerate(odd)
    ]
    await newsroom.import_stories([*archive(), *wrong])
    await newsroom.start()
    jobs, command = [], fitting.fit_command
    monkeypatch.setattr(fitting, "fit_command", lambda cache, job: jobs.append(job) or command(cache, job))
    monkeypatch.setattr(suspects, "_WAIT_SECONDS", 120)

    first, again = await asyncio.gather(call(newsroom, "suspects", limit=5), call(newsroom, "suspects", limit=5))
    assert first == again and {each["story_id"] for each in first} == set(odd)
    assert all(each["headline"] and each["precedents"][0]["headline"] for each in first)

    await newsroom.correct({"story_id": "mended", "remove": ["topic/rates"]}, {"story_id": "upheld", "confirm": True})
    await newsroom.code({"id": "held", "status": "withheld"}, {"id": "killed", "status": "canceled"})
    shown = await call(newsroom, "suspects")
    await newsroom.settled()
    store = "--data", newsroom.connection.data, "--prefix", newsroom.connection.prefix
    for found in (shown, await asyncio.to_thread(printed, "suspects", "--json", *store)):
        assert found[0]["story_id"] == "open" and {each["story_id"] for each in found} & set(odd) == {"open"}
        assert not any(f'"{each}"' in json.dumps(found) for each in ("held", "killed"))
    assert len(jobs) == 1


async def test_a_list_that_is_slow_or_fails_holds_up_nothing(newsroom, monkeypatch):
    await newsroom.start(start_empty=True)
    programs = ["raise SystemExit('no memory')", "import time; time.sleep(600)"]
    monkeypatch.setattr(fitting, "fit_command", lambda *_: [sys.executable, "-c", programs.pop(0)])
    for _ in range(2):
        assert "no memory" in (await call(newsroom, "suspects", status=503))["message"]
    failed = await call(newsroom, "suspects/queue")
    assert failed["state"] == "failed" and "no memory" in failed["failure"]

    monkeypatch.setattr(suspects, "_REST_AFTER_FAILURE", 0)
    monkeypatch.setattr(suspects, "_WAIT_SECONDS", 0.1)
    assert "ask again" in (await call(newsroom, "suspects", status=503))["message"]
    assert await call(newsroom, "wire") == []
    await asyncio.wait_for(newsroom.stop(), 60)


async def test_the_queue_never_waits_and_keeps_its_last_list_through_a_restart(running, monkeypatch):
    searches, results = [], asyncio.Queue()

    async def search(cache, job, _):
        searches.append(begun := await asyncio.to_thread(job.run, cache))
        return replace(begun, suspects=[Suspect(await results.get(), "place/north", "wrong", 0.9, [])])

    async def has(state, *ids):
        queue = await call(running, "suspects/queue")
        assert (queue["made"] is None) == (not queue["suspects"])
        return (queue["state"], *(each["story_id"] for each in queue["suspects"])) == (state, *ids)

    monkeypatch.setattr(fitting, "find_suspects", lambda *_: [])
    monkeypatch.setattr(fitting, "in_subprocess", search_only(search))
    assert await has("working")
    results.put_nowait("old-0")
    await eventually(lambda: has("ready", "old-0"))

    await running.stop()
    await running.start(refit_every=0.001)
    await running.service.store.write_heartbeat()
    await running.caught_up()
    assert await has("ready", "old-0") and len(searches) == 1

    await running.import_stories([coded("late", "topic/oil")])
    assert await has("working", "old-0")
    results.put_nowait("old-2")
    await eventually(lambda: has("ready", "old-2"))
    await edit(running, "rename", "topic/oil", label="Crude")
    assert await has("ready", "old-2")
    await edit(running, "merge", "topic/oil", into="topic/cocoa")
    assert await has("working", "old-2")
    results.put_nowait("old-4")
    await eventually(lambda: has("ready", "old-4"))
    await running.correct({"story_id": "old-1", "add": ["topic/rates"]})
    assert await has("working", "old-4")


def search_only(search, in_subprocess=fitting.in_subprocess):
    """Refits stay real."""
    return lambda cache, job, kind: (search if kind is Found else in_subprocess)(cache, job, kind)


def test_a_kept_list_that_is_damaged_or_ahead_of_the_cache_is_not_used(tmp_path):
    with closing(Cache(tmp_path)) as cache:
        assert load(cache) is None
        save(cache, found := Found(0, [Suspect("a", "topic/oil", "wrong", 0.5, [])]))
        assert load(cache) == found
        (file,) = tmp_path.glob("suspects*")
        file.write_bytes(file.read_bytes()[:-3])
        assert load(cache) is None
        save(cache, Found(1, []))
        assert load(cache) is None
