"""Lets the code loop give way while this process takes stories from many callers at once, as over HTTP.

A loop that keeps up with them would commit a few stories at a time, and its round trips would take most of the event
loop from the callers who are waiting. Stories that other producers send never cause a rush.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from wirecoder.brokers.interface import Page
from wirecoder.support import clock

_FEWEST_CALLERS = 8
REST_SECONDS = 0.2


class Rush:
    def __init__(self) -> None:
        self._until = 0.0

    def note(self, callers: int) -> None:
        """So many have shared one write to the stories topic."""
        if callers >= _FEWEST_CALLERS:
            self._until = clock.monotonic() + REST_SECONDS

    async def give_way(self, page: Page) -> None:
        """Call it between pages. A loop that is behind never rests."""
        if not page.lag and clock.monotonic() < self._until:
            await asyncio.sleep(REST_SECONDS)

    async def paced(self, pages: AsyncGenerator[Page]) -> AsyncGenerator[Page]:
        async with aclosing(pages):
            async for page in pages:
                yield page
                await self.give_way(page)
