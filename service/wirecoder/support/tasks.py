"""Running and waiting for asyncio tasks. No task is left running, and an error comes out as it was raised."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

Loop = Coroutine[Any, Any, object]


async def first_of(*loops: Loop) -> None:
    """Run until one returns or raises."""
    await _wait(loops, asyncio.FIRST_COMPLETED)


async def all_of(*loops: Loop) -> None:
    """Run until all return or one raises."""
    await _wait(loops, asyncio.FIRST_EXCEPTION)


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Return when the event is set or the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Signal:
    """Lets tasks wait for something that another task brings about."""

    def __init__(self) -> None:
        self._next = asyncio.Event()

    def fire(self) -> None:
        self._next.set()
        self._next = asyncio.Event()

    async def until(self, holds: Callable[[], object]) -> None:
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
    for task in done:
        task.result()
