"""Pauses between attempts at something that is failing."""

import asyncio

from wirecoder.support.tasks import wait_for_event


class Backoff:
    """Each pause is twice the last, up to `longest` seconds. The defaults resume work soon after an outage ends."""

    def __init__(self, first: float = 0.05, longest: float = 2.0) -> None:
        self._first, self._longest = first, longest
        self._seconds = first

    def reset(self) -> None:
        self._seconds = self._first

    async def pause(self, cut_short_by: asyncio.Event | None = None) -> None:
        await wait_for_event(cut_short_by or asyncio.Event(), self._seconds)
        self._seconds = min(2 * self._seconds, self._longest)
