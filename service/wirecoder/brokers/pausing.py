"""Sits out a partition's pause, in the same way on both brokers."""

import asyncio
from collections.abc import Awaitable, Callable

from wirecoder.brokers.interface import Pause
from wirecoder.brokers.policy import IDLE_SECONDS
from wirecoder.support.tasks import first_of


async def sit_out(pause: Pause, report_progress: Callable[[], Awaitable[None]], stop: asyncio.Event) -> None:
    """Return when the pause is over or `stop` is set. Progress is reported meanwhile, as a restart would not help."""

    async def keep_reporting() -> None:
        while True:
            await report_progress()
            await asyncio.sleep(IDLE_SECONDS)

    await first_of(pause.wait(), stop.wait(), keep_reporting())
