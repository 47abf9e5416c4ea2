"""Runs loops side by side. Whatever happens, none is left running, and an error comes out as it was raised."""

import asyncio
from collections.abc import Coroutine
from typing import Any

Loop = Coroutine[Any, Any, object]


async def first_of(*loops: Loop) -> None:
    """Run until one returns or raises."""
    await _wait(loops, asyncio.FIRST_COMPLETED)


async def all_of(*loops: Loop) -> None:
    """Run until all return or one raises."""
    await _wait(loops, asyncio.FIRST_EXCEPTION)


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
