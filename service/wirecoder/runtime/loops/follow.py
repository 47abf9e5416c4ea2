"""The follow loop: copies the training topic into the store, and the store's changes into the index."""

import asyncio
from contextlib import aclosing

from wirecoder.runtime.health import Pulse
from wirecoder.runtime.serving_model import Edition
from wirecoder.store.replica import Replica
from wirecoder.support.tasks import Signal

_CHECK_SECONDS = 5


class Follower:
    """Holds the current `edition`, which is None until there is a model. `moved` fires after each page and swap."""

    def __init__(self, replica: Replica, pulse: Pulse) -> None:
        self.replica = replica
        self.edition: Edition | None = None
        self.position = 0
        self.moved = Signal()
        self._pulse = pulse
        self._changing = asyncio.Lock()

    async def catch_up(self) -> None:
        def report(stage: str, done: int, end: int | None) -> None:
            self._pulse.advanced((end or done) - done)

        await self._pulse.persist(lambda: self.replica.catch_up(report))
        self.position = await asyncio.to_thread(self.replica.store.position)

    async def run(self) -> None:
        await self._pulse.persist(self._follow)

    async def reached(self, position: int) -> None:
        await self.moved.until(lambda: self.position >= position)

    async def watch(self) -> None:
        """Raises `StaleCache` when the store no longer belongs to the topic."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            await self._pulse.persist(self.replica.check)

    async def swap(self, edition: Edition) -> None:
        """Put a new model to work. It catches up with the store first, while the old one goes on learning."""
        edition = await asyncio.to_thread(self._refreshed, edition)
        async with self._changing:
            self.edition = await asyncio.to_thread(self._refreshed, edition)
        self.moved.fire()

    async def _follow(self) -> None:
        async with aclosing(self.replica.follow()) as pages:
            async for page in pages:
                self.position = max(self.position, page.positions.get(0, 0))
                await self._refresh()
                self._pulse.advanced(page.lag)
                self.moved.fire()

    async def _refresh(self) -> None:
        async with self._changing:
            if self.edition and self.edition.index_version < self.position:
                self.edition = await asyncio.to_thread(self._refreshed, self.edition)

    def _refreshed(self, edition: Edition) -> Edition:
        with self.replica.store.snapshot() as snapshot:
            return edition.refreshed(snapshot)
