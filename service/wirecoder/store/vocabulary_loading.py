"""Loads a vocabulary into the training store, without losing another load that runs at the same time."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path

from msgspec.structs import replace

from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_load import Change, Load, combined
from wirecoder.store import edit_log, facts
from wirecoder.store.snapshot import vocabulary_fact, vocabulary_in
from wirecoder.store.training_store import TrainingStore
from wirecoder.support.errors import BadInput, Unavailable

_TURN_SECONDS = 120


async def load_vocabulary(store: TrainingStore, load: Load, *, dry_run: bool = False) -> Change:
    """A load that changes nothing writes nothing."""
    async with _turn(store.cache.folder / "vocabulary.lock"):
        await store.catch_up()
        with store.cache.snapshot() as snapshot:
            old, in_use, position = snapshot.vocabulary(), snapshot.codes_in_use(), snapshot.position
            turns = edit_log.last_turn(snapshot.session)
        change = load.applied_to(old, in_use)
        if dry_run or change.new.concepts == old.concepts:
            return change
        return await _write(store, load, change, position, turns)


@asynccontextmanager
async def _turn(path: Path) -> AsyncIterator[None]:
    """Loads through one data folder take turns. The lock is SQLite's, which is freed if the process dies."""
    with closing(sqlite3.connect(path, timeout=_TURN_SECONDS, isolation_level=None, check_same_thread=False)) as lock:
        try:
            await asyncio.to_thread(lock.execute, "BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise Unavailable(f"cannot lock {path} ({error}): is another vocabulary being loaded?") from None
        yield


async def _write(store: TrainingStore, load: Load, change: Change, position: int, turns: int) -> Change:
    """Kafka has no conditional write, so a load from another machine may have come since `position`.

    Whoever finds that they have overwritten one applies their own again, on top of it. The keeper's edits after
    so many `turns` need no such care: they are laid over whatever is written here.
    """

    def fact_of(vocabulary: Vocabulary) -> facts.VocabularyLoaded:
        return replace(vocabulary_fact(vocabulary), turns=turns)

    start, others = change.old, list[Vocabulary]()
    while True:
        own = fact_of(change.new)
        try:
            await store.write([own])
        except BadInput as error:
            raise BadInput(f"the vocabulary does not fit in one record: {error}", error.reason) from None
        written, position = await _vocabularies_since(store, position)
        if not written or written[0] == own:
            return change
        with store.cache.snapshot() as snapshot:
            others += [edit_log.laid_over(snapshot.session, vocabulary_in(it), it.turns) for it in written if it != own]
        theirs = combined(start, others)
        try:
            change = load.applied_to(theirs, change.in_use)
        except BadInput:
            # The load is unsound on top of the others, as when together they make a cycle, so theirs is put back.
            await store.write([fact_of(theirs)])
            raise
        if fact_of(change.new) == written[-1]:
            return change


async def _vocabularies_since(store: TrainingStore, position: int) -> tuple[list[facts.VocabularyLoaded], int]:
    """Oldest first, with the position reached. They are read from the topic, as the cache keeps only the last."""
    found, end = [], await store.end()
    async with aclosing(store.broker.follow(store.topic, {0: position})) as pages:
        while position < end:
            page = await anext(pages)
            for record in page.records:
                if record.partition == 0 and isinstance(fact := facts.read(record), facts.VocabularyLoaded):
                    found.append(fact)
            position = page.positions.get(0, 0)
            if not page.records:
                end = min(end, await store.end())
    return found, position
