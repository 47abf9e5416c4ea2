"""The store's suspects, for the desk. Another process makes the list, which is kept until the store has changed."""

import asyncio
import logging
from collections.abc import Sequence

from msgspec import Struct

from wirecoder.analysis.suspects import Kind, Suspect
from wirecoder.runtime import fitting
from wirecoder.runtime.suspects import ids_in, still_open
from wirecoder.store.training_store import TrainingStore
from wirecoder.store.verdicts import ruled_among
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable
from wirecoder.support.iterables import batched
from wirecoder.web.desk.cards import Precedent, public_title
from wirecoder.web.desk.desk import Desk

log = logging.getLogger(__name__)

_WAIT_SECONDS = 25
"""How long a request waits for a list: a little less than proxies and clients commonly do."""

_REST_AFTER_FAILURE = 30
_SUSPECTS_AT_ONCE = 200


class SuspectCard(Struct):
    """`confidence` is the probability that the coding is a mistake. `precedents` are the stories that disagree."""

    story_id: str
    code: str
    kind: Kind
    confidence: float
    precedents: list[Precedent]
    headline: str
    label: str | None


class Suspects:
    """One list is made at a time, and only when one is asked for."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._store: TrainingStore | None = None
        self._found: fitting.Found | None = None
        self._making: asyncio.Task[None] | None = None
        self._made_at = 0.0
        self._failure: str | None = None

    async def cards(self, limit: int) -> list[SuspectCard]:
        cards: list[SuspectCard] = []
        for some in batched(await self._list(), _SUSPECTS_AT_ONCE):
            if len(cards) >= limit:
                break
            if unruled := await asyncio.to_thread(_unruled, some, self._desk.service.store):
                cards += await self._shown(unruled)
        return cards[:limit]

    async def close(self) -> None:
        """Ends the other process, if there is one."""
        if making := self._making:
            making.cancel()
            await asyncio.wait([making])
            self._making = None

    async def _list(self) -> list[Suspect]:
        """An import or a vocabulary starts a new list, and only an import is waited for.

        Corrections reach the next list, after `refit_every`.
        """
        store = self._desk.service.store
        if store is not self._store:
            await self.close()
            self._store, self._found, self._failure = store, None, None
        position, imported, described = await asyncio.to_thread(_positions, store)
        is_outdated = self._found is None or self._found.position < max(imported, described)
        rest = _REST_AFTER_FAILURE if self._failure else 0 if is_outdated else self._desk.service.settings.refit_every
        has_changed = self._found is None or self._found.position < position
        if self._making is None and has_changed and clock.monotonic() - self._made_at >= rest:
            self._making = asyncio.create_task(self._make(store))
        if self._making and (self._found is None or self._found.position < imported):
            await asyncio.wait([self._making], timeout=_WAIT_SECONDS)
        if self._found is None:
            raise Unavailable(self._failure or "the suspects are still being worked out: ask again in a moment")
        return self._found.suspects

    async def _make(self, store: TrainingStore) -> None:
        try:
            self._failure = None
            self._found = await fitting.in_subprocess(store.cache, fitting.FindSuspects(), fitting.Found)
        except (Unavailable, OSError) as error:
            self._failure = f"the search for suspects failed: {error}"
            log.error("%s", self._failure)
        finally:
            self._making, self._made_at = None, clock.monotonic()

    async def _shown(self, suspects: list[Suspect]) -> list[SuspectCard]:
        histories = await self._desk.histories(ids_in(suspects))
        vocabulary = await asyncio.to_thread(self._desk.service.store.vocabulary)
        titles = {id: title for id, each in histories.items() if each.life.id == id and (title := public_title(each))}
        return [
            SuspectCard(
                each.story_id,
                each.code,
                each.kind,
                each.confidence,
                [Precedent(precedent.id, titles[precedent.id]) for precedent in each.precedents],
                titles[each.story_id],
                vocabulary.label(each.code),
            )
            for each in still_open(suspects, {id: histories[id].stored for id in titles}, vocabulary)
        ]


def _unruled(suspects: Sequence[Suspect], store: TrainingStore) -> list[Suspect]:
    """A keeper who works down the list leaves a long run of verdicts at its head, which need no closer look."""
    vocabulary = store.vocabulary()
    with store.cache.snapshot() as snapshot:
        ruled = ruled_among(snapshot, {each.story_id for each in suspects}, vocabulary)
    return [each for each in suspects if (each.story_id, each.code) not in ruled]


def _positions(store: TrainingStore) -> tuple[int, int, int]:
    """The store's position, and those after its last import and its last change of vocabulary."""
    with store.cache.snapshot() as snapshot:
        return snapshot.position, snapshot.import_version(), snapshot.vocabulary_version()
