import asyncio

import pytest

from wirecoder.support.sharing import Shared


class Doubler:
    """Each run waits to be let go. It refuses a negative number, and fails altogether at zero."""

    def __init__(self):
        self.runs, self.begun, self.go = [], asyncio.Event(), asyncio.Event()
        self.shared = Shared(self._work)

    async def _work(self, items):
        self.runs.append(items)
        self.begun.set()
        await self.go.wait()
        return [ValueError(item) if 1 / item < 0 else 2 * item for item in items]

    async def busy_with(self, *items):
        results = [self.shared.result_of(item) for item in items]
        await self.begun.wait()
        return results


async def test_a_lone_item_starts_at_once_and_those_that_come_meanwhile_share_the_next_run():
    doubler = Doubler()
    results = await doubler.busy_with(1) + [doubler.shared.result_of(item) for item in (2, -3, 4)]
    doubler.go.set()
    one, two, refused, four = await asyncio.gather(*results, return_exceptions=True)
    assert (one, two, type(refused), four, doubler.runs) == (2, 4, ValueError, 8, [[1], [2, -3, 4]])


async def test_a_failed_run_fails_its_own_callers_only():
    doubler = Doubler()
    failing, later = await doubler.busy_with(1, 0), doubler.shared.result_of(5)
    doubler.go.set()
    assert set(map(type, await asyncio.gather(*failing, return_exceptions=True))) == {ZeroDivisionError}
    assert (await later, await doubler.shared.result_of(6)) == (10, 12)


async def test_a_caller_that_gives_up_harms_no_other():
    doubler = Doubler()
    results = await doubler.busy_with(1, 2) + [doubler.shared.result_of(item) for item in (3, 4)]
    for result in results[::2]:
        result.cancel()
    doubler.go.set()
    assert (await asyncio.gather(*results[1::2]), doubler.runs) == ([4, 8], [[1, 2], [4]])


async def test_closing_leaves_no_caller_waiting():
    doubler = Doubler()
    results = [*await doubler.busy_with(1), doubler.shared.result_of(2)]
    doubler.shared.close()
    for result in results:
        with pytest.raises(asyncio.CancelledError):
            await result
