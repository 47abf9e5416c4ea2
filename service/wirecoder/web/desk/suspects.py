"""The store's suspects, for the desk. Another process makes each list, and the last is shown until the next is made."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from wirecoder.analysis.suspects import Kind, Suspect
from wirecoder.runtime import fitting
from wirecoder.runtime.suspects import Found, ids_in, load, outdated_codes, save, still_open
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


class SuspectQueue(Struct):
    """The last list, which was `made` then, or never. It is `working` while a new one is being made."""

    state: Literal["ready", "working", "failed"]
    failure: str | None
    made: datetime | None
    suspects: list[SuspectCard]


class _Changes(NamedTuple):
    """What has happened in the store since a list was begun."""

    is_importing: bool
    imports: bool
    codes: bool
    stories: bool


class Suspects:
    """One list is made at a time, and only when one is asked for."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._store: TrainingStore | None = None
        self._found: Found | None = None
        self._checking = asyncio.Lock()
        self._making: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._failed_at = 0.0

    async def queue(self, limit: int) -> SuspectQueue:
        """It never waits for a list."""
        changes = await self._renew()
        found, is_working = self._found, self._making is not None or changes.is_importing
        return SuspectQueue(
            "working" if is_working else "failed" if self._failure else "ready",
            None if is_working else self._failure,
            clock.moment(found.at) if found else None,
            await self._cards(found, limit) if found else [],
        )

    async def cards(self, limit: int) -> list[SuspectCard]:
        """After a wait for the first list, or for one that has the last import."""
        if (await self._renew()).imports and self._making:
            await asyncio.wait([self._making], timeout=_WAIT_SECONDS)
        if self._found is None:
            raise Unavailable(self._failure or "the suspects are still being worked out: ask again in a moment")
        return await self._cards(self._found, limit)

    async def close(self) -> None:
        """Ends the other process, if there is one."""
        if making := self._making:
            making.cancel()
            await asyncio.wait([making])
            self._making = None

    async def _renew(self) -> _Changes:
        """Starts a new list if one is due."""
        async with self._checking:
            if (store := self._desk.service.store) is not self._store:
                await self.close()
                self._found = await asyncio.to_thread(load, store.cache)
                self._store, self._failure = store, None
            changes = await asyncio.to_thread(_changes_since, self._found, store)
            if self._making is None and self._is_due(changes):
                self._making = asyncio.create_task(self._make(store))
            return changes

    def _is_due(self, changes: _Changes) -> bool:
        """At once after an import, or when stored codes are merged or retired. Corrections wait for `refit_every`."""
        if changes.is_importing or (self._failure and clock.monotonic() - self._failed_at < _REST_AFTER_FAILURE):
            return False
        if self._found is None or changes.imports or changes.codes:
            return True
        return changes.stories and clock.now() - self._found.at >= 1000 * self._desk.service.settings.refit_every

    async def _make(self, store: TrainingStore) -> None:
        try:
            self._failure = None
            found = await fitting.in_subprocess(store.cache, fitting.FindSuspects(), Found)
            await asyncio.to_thread(save, store.cache, found)
            async with self._checking:
                self._found = found
        except (Unavailable, OSError) as error:
            self._failure, self._failed_at = f"the search for suspects failed: {error}", clock.monotonic()
            log.error("%s", self._failure)
        finally:
            self._making = None

    async def _cards(self, found: Found, limit: int) -> list[SuspectCard]:
        cards: list[SuspectCard] = []
        for some in batched(found.suspects, _SUSPECTS_AT_ONCE):
            if len(cards) >= limit:
                break
            if unruled := await asyncio.to_thread(_unruled, some, self._desk.service.store):
                cards += await self._shown(unruled)
        return cards[:limit]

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


def _changes_since(found: Found | None, store: TrainingStore) -> _Changes:
    position, outdated = (found.position, found.outdated) if found else (-1, {})
    vocabulary = store.vocabulary()
    with store.cache.snapshot() as snapshot:
        return _Changes(
            snapshot.is_importing(clock.now()),
            snapshot.import_version() > position,
            snapshot.vocabulary_version() > position and outdated_codes(snapshot, vocabulary) != outdated,
            any(snapshot.training_changes(position)),
        )
