"""Lets concurrent callers share one run of some work that has a fixed cost, such as a commit."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Shared(Generic[Item, Result]):
    """Runs `work` on all the items that are waiting, in the order in which they came, one run at a time.

    Nothing waits for company: a run begins at the event loop's next turn, or as soon as the last has ended.
    `work` gives each item's result, or an exception for that item's caller alone. What it raises goes to all of them.
    """

    def __init__(self, work: Callable[[list[Item]], Awaitable[Sequence[Result | Exception]]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._running: asyncio.Task[None] | None = None

    def result_of(self, item: Item) -> asyncio.Future[Result]:
        """Cancelling it withdraws the item, unless its run has begun. That harms no other."""
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())
        return result

    def close(self) -> None:
        """Cancels every caller that is still waiting."""
        if self._running:
            self._running.cancel()
        for _, result in self._waiting:
            result.cancel()

    async def _run(self) -> None:
        while self._waiting:
            taken, self._waiting = [each for each in self._waiting if not each[1].cancelled()], []
            try:
                if taken:
                    _settle(taken, await self._work([item for item, _ in taken]))
            except Exception as error:
                _settle(taken, [error] * len(taken))
            except asyncio.CancelledError:
                for _, result in (*taken, *self._waiting):
                    result.cancel()
                raise


def _settle(taken: Sequence[tuple[Item, asyncio.Future[Result]]], outcomes: Sequence[Result | Exception]) -> None:
    for (_, result), outcome in zip(taken, outcomes, strict=True):
        if result.done():
            continue
        if isinstance(outcome, Exception):
            result.set_exception(outcome)
        else:
            result.set_result(outcome)
