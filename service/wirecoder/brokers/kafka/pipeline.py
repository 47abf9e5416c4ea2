"""Fetching, working and committing at the same time, in order and in bounded memory. No Kafka here."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import TypeVar

from wirecoder.brokers.interface import Outcome, Page, Record
from wirecoder.support.tasks import abandon, cancel_when_set

T = TypeVar("T")
Work = Callable[[Sequence[Record]], Awaitable[Outcome]]
Run = list[tuple[Page, Outcome]]

_AHEAD_ON_BACKLOG = 2
"""Full pages: one being worked on, and one ready so that the classifier never waits."""

_AHEAD_WHEN_LIVE = 8
"""Small pages: enough that stories are coded as they come during one commit, and all go into the next."""

_NOTHING = Outcome((), lambda: None)


async def worked_pages(pages: AsyncGenerator[Page], work: Work, released: asyncio.Event) -> AsyncGenerator[Run]:
    """Each time, all the pages that are finished, in order. Reading and work go on while the caller commits them.

    Once `released` is set, yields what is in hand and ends. Closing it drops what is in hand.
    """
    in_hand: deque[tuple[Page, asyncio.Task[Outcome]]] = deque()
    changed, taken = asyncio.Event(), asyncio.Event()

    async def outcome_of(page: Page) -> Outcome:
        return await work(page.records) if page.records else _NOTHING

    def begin(coroutine: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        task.add_done_callback(lambda _: changed.set())
        return task

    async def read() -> None:
        async with aclosing(pages):
            async for page in pages:
                in_hand.append((page, begin(outcome_of(page))))
                while len(in_hand) >= (_AHEAD_ON_BACKLOG if page.lag else _AHEAD_WHEN_LIVE):
                    taken.clear()
                    await taken.wait()

    reading = begin(cancel_when_set(read(), released))
    try:
        while in_hand or not reading.done():
            await changed.wait()
            changed.clear()
            finished = []
            while in_hand and in_hand[0][1].done():
                page, task = in_hand.popleft()
                finished.append((page, task.result()))
            if finished:
                taken.set()
                yield finished
        reading.result()
    finally:
        abandon(reading, *(task for _, task in in_hand))
