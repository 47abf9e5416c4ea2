"""Tracks the progress of each loop. One that is running but makes none counts as unhealthy."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from wirecoder.support import clock
from wirecoder.support.backoff import Backoff

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class LoopHealth:
    """One loop's progress. It serves as the broker's `Watcher`."""

    def __init__(self, loop: str) -> None:
        self.loop = loop
        self.lag = 0
        self.interruptions = 0
        self.skipped_messages = 0
        self._last_advanced: float | None = None

    def advanced(self, lag: int) -> None:
        self.lag = lag
        self._last_advanced = clock.monotonic()

    def interrupted(self, cause: str) -> None:
        self.interruptions += 1
        log.warning("the %s loop will try again: %s", self.loop, cause)

    def skipped(self, messages: int) -> None:
        self.skipped_messages += messages
        log.error("%d messages left the topic before the %s loop read them", messages, self.loop)

    def suspend(self) -> None:
        """No progress is expected until the loop next advances."""
        self._last_advanced = None

    @property
    def stalled(self) -> float:
        """Seconds since the last progress."""
        return 0.0 if self._last_advanced is None else clock.monotonic() - self._last_advanced

    async def retry(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """Try again for as long as there is an outage."""
        backoff = Backoff(0.1, 5.0)
        while True:
            async with backoff.on_outage(self.interrupted):
                return await attempt()
