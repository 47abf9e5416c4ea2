import asyncio

from wirecoder.brokers import rush
from wirecoder.brokers.interface import Page
from wirecoder.support import clock


async def test_the_code_loop_rests_only_while_it_keeps_up_with_many_callers(monkeypatch):
    now, rests, pace = 100.0, [], rush.Rush()

    async def sleep(seconds):
        rests.append(seconds)

    async def rests_after(lag):
        async def pages():
            yield Page([], {0: 0}, lag)

        rests.clear()
        assert [page.lag async for page in pace.paced(pages())] == [lag]
        return bool(rests)

    monkeypatch.setattr(clock, "monotonic", lambda: now)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    pace.note(2)
    assert not await rests_after(0)
    pace.note(32)
    assert await rests_after(0) and not await rests_after(5)
    now += 1
    assert not await rests_after(0)
