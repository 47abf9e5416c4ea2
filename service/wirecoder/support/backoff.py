"""Exponential backoff between attempts at something that is failing."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from wirecoder.support.descriptors import shortage_as_outage
from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import wait_for_event


class Backoff:
    """Each pause is twice the last, up to `longest` seconds. The defaults resume work soon after an outage ends."""

    def __init__(self, first: float = 0.05, longest: float = 2.0) -> None:
        self._first, self._longest = first, longest
        self._seconds = first

    def reset(self) -> None:
        """Call after a success, so that the next pause is short again."""
        self._seconds = self._first

    async def pause(self, cut_short_by: asyncio.Event | None = None) -> None:
        await wait_for_event(cut_short_by or asyncio.Event(), self._seconds)
        self._seconds = min(2 * self._seconds, self._longest)

    @asynccontextmanager
    async def on_outage(
        self, report: Callable[[str], None] | None = None, cut_short_by: asyncio.Event | None = None
    ) -> AsyncIterator[None]:
        """Wraps the body of a retry loop. If it meets an outage, reports the cause and pauses in its place."""
        try:
            with shortage_as_outage():
                yield
        except Unavailable as outage:
            if report:
                report(str(outage))
            await self.pause(cut_short_by)
