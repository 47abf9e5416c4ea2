"""Running and waiting for asyncio tasks. Unfinished tasks are cancelled, and no error is wrapped in a group.

Where a loop ends for want of a file descriptor, `first_of` and `all_of` raise `Unavailable`.
"""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from wirecoder.support.descriptors import shortage_as_outage

T = TypeVar("T")
Loop = Coroutine[Any, Any, object]


async def first_of(*loops: Loop) -> None:
    """Run the coroutines until one returns or raises. The rest are cancelled and waited for."""
    await _wait(loops, asyncio.FIRST_COMPLETED)


async def all_of(*loops: Loop) -> None:
    """Run the coroutines until all return or one raises. The rest are then cancelled and waited for."""
    await _wait(loops, asyncio.FIRST_EXCEPTION)


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Return when the event is set or the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def cancel_when_set(coroutine: Coroutine[None, None, T], event: asyncio.Event) -> T | None:
    """The coroutine's result, or None if the event was set first. It is then cancelled, and not waited for."""
    task, waiting = asyncio.create_task(coroutine), asyncio.create_task(event.wait())
    try:
        await asyncio.wait([task, waiting], return_when=asyncio.FIRST_COMPLETED)
        return task.result() if task.done() else None
    finally:
        abandon(task, waiting)


def abandon(*tasks: asyncio.Task[Any]) -> None:
    """Cancel tasks without waiting for them. If one has already failed, asyncio is kept from logging its error."""
    for task in tasks:
        if not task.cancel() and not task.cancelled():
            task.exception()


class Signal:
    """Wakes every waiting task each time it is fired, like a condition variable with no lock."""

    def __init__(self) -> None:
        self._next = asyncio.Event()

    def fire(self) -> None:
        self._next.set()
        self._next = asyncio.Event()

    def next_firing(self) -> asyncio.Event:
        """An event that the next `fire` sets. Take it before checking a condition, so that no firing is missed."""
        return self._next

    async def until(self, holds: Callable[[], object]) -> None:
        """Wait until `holds` is true, checking it now and after each firing."""
        while not holds():
            await self._next.wait()


async def _wait(loops: tuple[Loop, ...], until: str) -> None:
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        done, _ = await asyncio.wait(tasks, return_when=until)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    with shortage_as_outage():
        for task in done:
            task.result()
