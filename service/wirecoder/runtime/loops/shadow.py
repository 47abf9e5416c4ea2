"""The shadow loop: now and then compares other settings with the live ones, in a process that publishes nothing."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from wirecoder.classifier.recipe import Recipe
from wirecoder.runtime import fitting
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.model_metrics import ModelMetrics
from wirecoder.runtime.recent_wire import RecentWire
from wirecoder.runtime.settings import Settings
from wirecoder.support.backoff import Backoff
from wirecoder.support.tasks import Signal, first_of

log = logging.getLogger(__name__)


class Shadow:
    def __init__(self, follower: Follower, settings: Settings, metrics: ModelMetrics) -> None:
        self._follower = follower
        self._settings = settings
        self._metrics = metrics
        self._backoff = Backoff(2, 300)
        self._is_paused = False
        self._toggled = Signal()
        self._tried: object = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Ends any trial and begins it again afterwards, so that a refit need not share memory with it or wait."""
        self._is_paused = True
        self._toggled.fire()
        try:
            yield
        finally:
            self._is_paused = False
            self._toggled.fire()

    async def run(self, recipe: Recipe) -> None:
        """Never returns or raises."""
        while True:
            await self._follower.moved.until(lambda: self._state() != self._tried)
            await self._toggled.until(lambda: not self._is_paused)
            tried = self._tried
            await first_of(self._try(recipe), self._toggled.until(lambda: self._is_paused))
            if self._tried != tried:
                await asyncio.sleep(self._settings.refit_every)

    def _state(self) -> object:
        """Differs whenever a training story does."""
        model = self._follower.model
        return model and (model.model_version, model.changes)

    async def _try(self, recipe: Recipe) -> None:
        model, state = self._follower.model, self._state()
        assert model is not None
        settings, store = self._settings, self._follower.store
        try:
            wire = await RecentWire(store.broker, settings).stories() if settings.meaning else []
            job = fitting.ShadowTrial(settings.recipe, recipe, model.imports, meaning=settings.meaning, wire=wire)
            verdict = await fitting.in_subprocess(store.cache, job, fitting.Verdict)
        except Exception as error:  # Whatever went wrong, the live service must go on.
            self._metrics.show_shadow(None)
            self._metrics.shadow_trials.labels("failed").inc()
            log.warning("the shadow trial failed: %s", error)
            await self._backoff.pause()
            return
        self._backoff.reset()
        self._tried = state
        self._metrics.show_shadow(verdict.comparison)
        self._metrics.shadow_trials.labels("done").inc()
