"""Pieces of work that wait together are done together."""

import asyncio
import threading

import pytest

from tests.newsroom import eventually
from wirecoder.runtime.loops.pooling import Pool


async def test_waiting_pieces_share_a_call_up_to_a_bound_and_each_gets_its_own_result():
    calls, free = [], threading.Event()

    def sums(pieces):
        calls.append(pieces)
        free.wait(60)
        return [sum(piece) for piece in pieces]

    pool = Pool(sums, enough=3)
    running = asyncio.create_task(pool.run(threads=1))
    asked = [asyncio.create_task(pool.result_of([1]))]
    await eventually(lambda: calls)
    asked += [asyncio.create_task(pool.result_of(piece)) for piece in ([2, 3], [99], [4], [5])]
    await asyncio.sleep(0)
    for dropped in (asked.pop(2), asked.pop(0)):
        dropped.cancel()
    free.set()
    assert await asyncio.gather(*asked) == [5, 4, 5]
    assert calls == [[[1]], [[2, 3], [4]], [[5]]]
    running.cancel()


async def test_an_error_in_the_work_ends_the_pool():
    pool = Pool(lambda pieces: 1 / 0, enough=1)
    asked = asyncio.create_task(pool.result_of([1]))
    with pytest.raises(ZeroDivisionError):
        await pool.run(threads=2)
    asked.cancel()
