"""A replica's notes of its own fits. It goes by them even while the training topic cannot be written to."""

import asyncio
import logging

from msgspec import structs

from wirecoder.domain.tally import Tally
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.store import models
from wirecoder.store.facts import ModelFitted, ModelRefused
from wirecoder.store.training_store import TrainingStore
from wirecoder.support import clock
from wirecoder.support.database import StaleCache
from wirecoder.support.errors import WirecoderError

log = logging.getLogger(__name__)

_WRITE_SECONDS = 5
_RETRY_SECONDS = 30


class ModelNotes:
    def __init__(self, store: TrainingStore) -> None:
        self._store = store
        self._last: dict[type, ModelFitted | ModelRefused] = {}
        self._unwritten: dict[type, ModelFitted | ModelRefused] = {}
        self._retry_at = 0.0

    @property
    def own(self) -> list[ModelFitted | ModelRefused]:
        """The last fit and the last refusal."""
        return list(self._last.values())

    def resumed(self, model: ServingModel) -> None:
        self._last[ModelFitted] = _note_of(model)

    async def fitted(self, model: ServingModel, refusal: ModelRefused | None) -> None:
        """A model of no stories is not worth going back to, and its note would leave an empty store not empty."""
        notes = [refusal, _note_of(model) if model.fitted_stories else None]
        new = {type(note): note for note in notes if note}
        self._last |= new
        self._unwritten |= new
        self._retry_at = 0.0
        await self.write_unwritten()

    async def write_unwritten(self) -> None:
        if not self._unwritten or clock.monotonic() < self._retry_at:
            return
        notes = await asyncio.to_thread(self._with_slots)
        try:
            async with asyncio.timeout(_WRITE_SECONDS):
                await self._store.write(notes)
        except StaleCache:
            raise
        except (WirecoderError, TimeoutError) as error:
            log.warning("`wirecoder models` cannot list the last fit yet: %s", str(error) or "the broker is slow")
            self._retry_at = clock.monotonic() + _RETRY_SECONDS
        else:
            self._unwritten.clear()

    def _with_slots(self) -> list[ModelFitted | ModelRefused]:
        with self._store.cache.snapshot() as snapshot:
            history = models.history(snapshot)
        return [
            structs.replace(note, slot=history.free_slot(note.position)) if isinstance(note, ModelFitted) else note
            for note in self._unwritten.values()
        ]


def _note_of(model: ServingModel) -> ModelFitted:
    f1 = sum(model.coder.holdout.values(), Tally()).f1
    return ModelFitted(model.model_version, model.imports, clock.now(), model.fitted_stories, f1)
