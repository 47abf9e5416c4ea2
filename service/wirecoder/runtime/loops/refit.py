"""The refit loop: fits the first model, and a new one whenever enough has changed."""

import asyncio
import ctypes
import logging

from wirecoder.classifier.coder import Coder
from wirecoder.domain.training_story import Pin, TrainingStory
from wirecoder.runtime import fitting, saved_models
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.shadow import Shadow
from wirecoder.runtime.model_metrics import ModelMetrics
from wirecoder.runtime.model_notes import ModelNotes
from wirecoder.runtime.recent_wire import RecentWire
from wirecoder.runtime.serving_model import REFIT_AFTER_CHANGES, ServingModel
from wirecoder.runtime.settings import Settings
from wirecoder.store import import_list, models, restoring
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock
from wirecoder.support.backoff import Backoff
from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import first_of

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2

_WORTH_FITTING = 100
"""A model of a few stories is refitted as soon as the store has grown by this many, and by as many as it knew."""

_REST_AFTER_TRIAL = 3
"""After a refit with a trial, new imports wait this many times as long as it took, or for the timer if that is less."""


def is_outgrown(model: ServingModel, snapshot: Snapshot) -> bool:
    """Whether the model knows too little of the store to be worth serving."""
    first_import = model.fitted_stories == 0 and snapshot.import_version() > model.model_version
    return first_import or model.changes >= max(_WORTH_FITTING, model.fitted_stories)


def is_due(model: ServingModel, snapshot: Snapshot, *, timer: bool) -> bool:
    return (
        (timer and model.changes > 0)
        or model.changes >= REFIT_AFTER_CHANGES
        or snapshot.vocabulary_version() > model.model_version
        or import_list.any_undone(snapshot, since=model.model_version)
        or is_outgrown(model, snapshot)
    )


def has_wrong_imports(model: ServingModel, history: models.ModelHistory, *, rested: bool, timer: bool) -> bool:
    """Whether a pin, a refusal, the end of either, or an import that waits calls for a refit."""
    if history.limit is not None:
        return model.imports != history.limit or model.imports_learnt > history.limit
    if history.imports <= model.imports:
        return False
    is_waiting = model.imports_wait or history.imports <= model.model_version
    needs_trial = history.trusted is not None and history.imports > history.trusted
    return timer or (is_waiting and (rested or not needs_trial))


class Refitter:
    """`waiting` says why there is no model yet."""

    def __init__(self, follower: Follower, settings: Settings, activity: Activity) -> None:
        self.waiting = "loading the model"
        self.fitted_at = clock.monotonic()
        self._follower = follower
        self._cache = follower.store.cache
        self._settings = settings
        self._activity = activity
        self._backoff = Backoff(2, 300)
        self._rested_at = 0.0
        self._notes = ModelNotes(follower.store)
        self._metrics = ModelMetrics.on(activity.registry)
        self._wire = RecentWire(follower.store.broker, settings) if settings.meaning else None
        self._shadow = Shadow(follower, settings, self._metrics)

    async def run(self) -> None:
        shadow = self._settings.shadow
        await first_of(self._keep_fitted(), *([self._shadow.run(shadow)] if shadow else []))

    async def _keep_fitted(self) -> None:
        if saved := await asyncio.to_thread(self._resume):
            await self._follower.swap(saved)
        while True:
            if self._wire:
                await self._wire.look()
            if await asyncio.to_thread(self._wants_fit):
                with self._shadow.paused():
                    await self._refit()
            await self._notes.write_unwritten()
            await asyncio.sleep(_POLL_SECONDS)

    def _resume(self) -> ServingModel | None:
        """What can serve with no fit: the saved model, or an empty one if that was asked for."""
        model = self._load()
        if model and model.fitted_stories:
            self._notes.resumed(model)
        with self._cache.snapshot() as snapshot:
            if model is None and self._settings.start_empty and not self._can_learn(snapshot):
                model = ServingModel.of(Coder.fit([], self._settings.recipe), 0, 0, ancestors=self._settings.ancestors)
            if model is None or not self._may_code(snapshot):
                return None
            limit = self._history(snapshot).limit
            if limit is not None and model.imports > limit:
                return None
            model = model.refreshed(snapshot)
            if is_outgrown(model, snapshot):
                return None
        return _warmed(model)

    def _load(self) -> ServingModel | None:
        return saved_models.load_newest(
            self._cache, self._settings.recipe, ancestors=self._settings.ancestors, meaning=self._settings.meaning
        )

    def _can_learn(self, snapshot: Snapshot) -> bool:
        """Whether there are coded stories, or else a vocabulary for a pretrained model to go by."""
        return snapshot.has_training_stories() or bool(self._wire and snapshot.vocabulary().labels())

    def _may_code(self, snapshot: Snapshot) -> bool:
        return self._settings.start_empty or self._can_learn(snapshot)

    def _history(self, snapshot: Snapshot) -> models.ModelHistory:
        history = models.history(snapshot, self._notes.own)
        self._metrics.show_history(history)
        return history

    def _wants_fit(self) -> bool:
        model = self._follower.model
        with self._cache.snapshot() as snapshot:
            history = self._history(snapshot)
            if restoring.unfinished_restore(snapshot):
                self._wait(restoring.UNFINISHED)
                return False
            if snapshot.is_importing(clock.now()):
                self._wait("an import is under way")
                return False
            if model is not None:
                timer = clock.monotonic() - self.fitted_at >= self._settings.refit_every
                rested = clock.monotonic() >= self._rested_at
                if self._wire and self._wire.is_due(timer=timer):
                    return True
                return is_due(model, snapshot, timer=timer) or has_wrong_imports(
                    model, history, rested=rested, timer=timer
                )
            if not self._may_code(snapshot):
                other = "`wirecoder vocabulary FILE`" if self._wire else "serve with --start-empty"
                self._wait(f"the training store is empty: run `wirecoder import`, or {other}")
                return False
        self._wait("fitting the first model")
        return True

    def _wait(self, why: str) -> None:
        if why != self.waiting and self._follower.model is None:
            log.info("not coding yet: %s", why)
        self.waiting = why

    async def _refit(self) -> None:
        began = clock.monotonic()
        try:
            wire = await self._wire.stories() if self._wire else []
            job = fitting.Refit(self._settings.recipe, self._notes.own, meaning=self._settings.meaning, wire=wire)
            verdict = await fitting.in_subprocess(self._cache, job, fitting.Verdict)
            _log_trial(verdict)
            model = await asyncio.to_thread(self._load)
            if model is None:
                raise Unavailable("the new model could not be loaded")
            await self._notes.fitted(model, verdict.refusal)
            await self._follower.swap(await asyncio.to_thread(_warmed, model))
        except (Unavailable, OSError) as error:
            self._activity.refits.labels("failed").inc()
            log.error("the refit failed: %s", error)
            await self._backoff.pause()
            return
        await asyncio.to_thread(_give_back_memory)
        self._backoff.reset()
        if self._wire:
            self._wire.fitted()
        self.fitted_at, seconds = clock.monotonic(), clock.monotonic() - began
        if verdict.comparison:
            self._rested_at = self.fitted_at + _REST_AFTER_TRIAL * seconds
        self._activity.refits.labels("done").inc()
        self._activity.refit_seconds.set(seconds)
        log.info("fitted %d stories in %.1f s: model %d", model.fitted_stories, seconds, model.model_version)
        for finding in model.coder.findings:
            log.info("%s", finding)
        if model.coder.is_provisional:
            log.info("it also learnt from %d provisional texts", len(model.coder.provisional_ids))


def _log_trial(verdict: fitting.Verdict) -> None:
    if trial := verdict.comparison:
        scores = f"F1 on {trial.stories} judged stories is {trial.other.f1 or 0:.3f} with the new imports"
        scores += f" and {trial.serving.f1 or 0:.3f} without"
        if verdict.refusal:
            log.error("refused model %d: %s; see `wirecoder models`", verdict.refusal.position, scores)
        else:
            log.info("%s", scores)


def _give_back_memory() -> None:
    """glibc keeps freed memory in an arena for each thread, so each thread that loads a model would keep its size."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _warmed(model: ServingModel) -> ServingModel:
    """Run every kernel once, so that no story and no correction waits for one to be loaded or compiled."""
    order = (0, 0, 0)
    story = TrainingStory(id="warm", headline="Warm Up", codes=["up"], pins=(Pin("up", True, order),), corrected=order)
    model.coder.classify([story])
    model.coder.taught([story]).classify([story])
    return model
