"""Overlaps fetching, processing and committing, while keeping pages in order and memory bounded."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import TypeVar

from wirecoder.brokers.interface import Outcome, Page, Record
from wirecoder.support.tasks import abandon, cancel_when_set

T = TypeVar("T")
Work = Callable[[Sequence[Record]], Awaitable[Outcome]]
ProcessedPages = list[tuple[Page, Outcome]]

_AHEAD_ON_BACKLOG = 3
"""Pages in flight when they are full: two being processed, and one ready so that the classifier never waits."""

_AHEAD_WHEN_LIVE = 8
"""Pages in flight when they are small: enough to code all that arrives during one commit, ready for the next."""

_EMPTY_OUTCOME = Outcome((), lambda: None)


async def process_pages(
    pages: AsyncGenerator[Page], work: Work, revoked: asyncio.Event
) -> AsyncGenerator[ProcessedPages]:
    """Run `work` on each page, and yield the pages finished so far, in order, with their outcomes.

    Reading and work go on while the caller commits what was yielded. Once `revoked` is set, the pages in flight are
    finished and yielded, and the generator ends. Closing the generator drops them.
    """
    in_flight: deque[tuple[Page, asyncio.Task[Outcome]]] = deque()
    changed, taken = asyncio.Event(), asyncio.Event()

    async def outcome_of(page: Page) -> Outcome:
        return await work(page.records) if page.records else _EMPTY_OUTCOME

    def begin(coroutine: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        task.add_done_callback(lambda _: changed.set())
        return task

    async def read() -> None:
        async with aclosing(pages):
            async for page in pages:
                in_flight.append((page, begin(outcome_of(page))))
                while len(in_flight) >= (_AHEAD_ON_BACKLOG if page.lag else _AHEAD_WHEN_LIVE):
                    taken.clear()
                    await taken.wait()

    reading = begin(cancel_when_set(read(), revoked))
    try:
        while in_flight or not reading.done():
            await changed.wait()
            changed.clear()
            finished = []
            while in_flight and in_flight[0][1].done():
                page, task = in_flight.popleft()
                finished.append((page, task.result()))
            if finished:
                taken.set()
                yield finished
        reading.result()
    finally:
        abandon(reading, *(task for _, task in in_flight))
