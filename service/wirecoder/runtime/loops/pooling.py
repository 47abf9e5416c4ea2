"""Batches small pieces of work into one call on a thread, since each call has a fixed cost."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import all_of

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool(Generic[Item, Result]):
    """A thread that comes free takes all the pieces that are waiting, until it has `enough` items.

    `work` blocks, and gives one result for each piece.
    """

    def __init__(self, work: Callable[[list[Sequence[Item]]], list[Result]], enough: int) -> None:
        self._work, self._enough = work, enough
        self._waiting: asyncio.Queue[tuple[Sequence[Item], asyncio.Future[Result]]] = asyncio.Queue()

    async def result_of(self, piece: Sequence[Item]) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((piece, result))
        return await result

    async def run(self, threads: int) -> None:
        """Until it is cancelled. Raises whatever `work` raises, but for an outage: that goes to those who asked."""
        executor = ThreadPoolExecutor(threads, "pool")
        try:
            await all_of(*(self._serve(executor) for _ in range(threads)))
        finally:
            executor.shutdown(wait=False)

    async def _serve(self, executor: ThreadPoolExecutor) -> None:
        while True:
            taken: list[tuple[Sequence[Item], asyncio.Future[Result]]] = []
            items = 0
            while not taken or (items < self._enough and not self._waiting.empty()):
                piece, awaited = await self._waiting.get()
                if not awaited.cancelled():
                    taken.append((piece, awaited))
                    items += len(piece)
            pieces = [piece for piece, _ in taken]
            try:
                results = await asyncio.get_running_loop().run_in_executor(executor, self._work, pieces)
            except Unavailable as outage:
                for _, awaited in taken:
                    if not awaited.cancelled():
                        awaited.set_exception(outage)
                continue
            for (_, awaited), result in zip(taken, results, strict=True):
                if not awaited.cancelled():
                    awaited.set_result(result)
