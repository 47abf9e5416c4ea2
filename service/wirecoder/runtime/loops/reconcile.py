"""The reconcile loop: writes the facts that follow from corrections, from the wire, from other facts and from time."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from wirecoder.brokers.dead_letters import dead_letter
from wirecoder.domain.messages import Source
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.corrections import Rejection
from wirecoder.runtime.judge import Judge
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.runtime.settings import Settings
from wirecoder.store.facts import CorrectionFact, Received, StoryFact, TimedOut, Waiting
from wirecoder.store.judge import Fetched
from wirecoder.store.ledger import Entry
from wirecoder.store.reconciliation import NewCorrection, Reconciliation
from wirecoder.store.saves import NewSave
from wirecoder.store.story_history import histories
from wirecoder.support import clock
from wirecoder.support.errors import BadInput, Unavailable
from wirecoder.support.iterables import batched

log = logging.getLogger(__name__)

_STORIES_AT_ONCE = 2000
"""Bounds the text held in memory while a backlog is worked through."""

_POLL_SECONDS = 0.25

_LARGEST_USUAL_CORRECTION = 256 * 1024
"""In bytes. If a smaller one does not fit, the topic's limit is at fault, and learning waits for it to be raised."""


class Reconciler:
    def __init__(self, follower: Follower, ledger_loop: LedgerLoop, settings: Settings, activity: Activity) -> None:
        self._follower = follower
        self._store = follower.store
        self._ledger_loop = ledger_loop
        self._ledger = ledger_loop.ledger
        self._retention = settings.retention
        self._topics = settings.connection.topics
        self._activity = activity
        self._had_model = False

    async def run(self) -> None:
        """Reconcile each story that gains a fact, or whose embargo, wait or retention ends."""
        health = self._activity.loop("reconcile")
        await health.retry(self._ledger_loop.catch_up)
        while True:
            position = self._follower.position
            await health.retry(self._reconcile_changes)
            health.advanced(0)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._follower.reached(position + 1)

    async def reconcile_entries(self, entries: Sequence[Entry]) -> None:
        """Of all that is published, only kills, holds and versions of a stored story can give rise to facts."""

        def concerned() -> set[str]:
            ids = {story_id for entry in entries for story_id in (entry.story_id, entry.replaces) if story_id}
            with self._store.cache.snapshot() as snapshot:
                return {*snapshot.states(ids), *(entry.story_id for entry in entries if entry.withdrawn or entry.held)}

        await self.reconcile(await asyncio.to_thread(concerned))

    async def reconcile(
        self,
        ids: Collection[str],
        corrections: Sequence[NewCorrection] = (),
        expired: Collection[str] = (),
        saves: Sequence[NewSave] = (),
    ) -> int:
        """Write the facts that the store lacks for these stories, and return how many that was."""
        written, done = 0, set[str]()
        for some in batched((story_id for story_id in sorted(ids) if story_id not in done), _STORIES_AT_ONCE):
            stories = await asyncio.to_thread(self._reconciliations, some, corrections, saves, expired, done)
            fetched = await self._ledger_loop.fetcher.fetch({each for story in stories for each in story.to_fetch})
            facts, timed_out = await asyncio.to_thread(self._missing_facts, stories, fetched)
            await self.reject(timed_out)
            await self._write(facts)
            written += len(facts)
        return written

    async def reject(self, rejections: Sequence[Rejection]) -> None:
        if rejections:
            await self._store.broker.publish([dead_letter(self._topics.dead_letters, *each) for each in rejections])
            self._activity.refused((each.source, each.error) for each in rejections)

    async def _reconcile_changes(self) -> None:
        has_model = self._follower.model is not None
        position, ids, expired = await asyncio.to_thread(self._changes, has_model and not self._had_model)
        if await self.reconcile(ids | expired, expired=expired):
            # Until the cache has these facts, the next round would find them missing again.
            await self._follower.reached(await self._store.end())
        if position is not None:
            await asyncio.to_thread(self._ledger.save_reconciled, position)
        self._had_model = has_model

    def _changes(self, is_first_model: bool) -> tuple[int | None, set[str], set[str]]:
        """The position reached if any story has changed, the ids to reconcile, and those past their retention."""
        since, now = self._ledger.reconciled(), clock.now()
        with self._store.cache.snapshot() as snapshot:
            changed = snapshot.changed_ids(since)
            due = snapshot.due(now) + (snapshot.waiting(since) if changed else [])
            if is_first_model:  # Some corrections wait for a model to start from.
                due += snapshot.waiting()
            retention = self._retention
            expired = snapshot.dated_before(now - int(retention * 1000), _STORIES_AT_ONCE) if retention else []
        return snapshot.position if changed else None, {*due, *self._ledger.mentioned(changed)}, set(expired)

    def _reconciliations(
        self,
        ids: Sequence[str],
        corrections: Sequence[NewCorrection],
        saves: Sequence[NewSave],
        expired: Collection[str],
        done: set[str],
    ) -> list[Reconciliation]:
        """One for each story. Adds all their ids to `done`."""
        with self._store.cache.snapshot() as snapshot:
            by_id = histories(ids, self._ledger, snapshot)
        done.update(by_id)
        new, saved = defaultdict(list), defaultdict(list)
        for correction in corrections:
            new[by_id.get(correction.fact.story_id)].append(correction)
        for save in saves:
            saved[by_id.get(save.story.id)].append(save)
        return [
            Reconciliation(history, new[history], saved[history], expired=any(id in expired for id in history.life.ids))
            for history in dict.fromkeys(by_id.values())
        ]

    def _missing_facts(
        self, stories: Sequence[Reconciliation], fetched: Fetched
    ) -> tuple[list[StoryFact], list[Rejection]]:
        facts, timed_out, now = [], [], clock.now()
        with self._store.cache.snapshot() as snapshot:
            judge = Judge(snapshot, self._follower.model)
            every_missing = [story.missing_facts(fetched, judge, now) for story in stories]
        for story, missing in zip(stories, every_missing, strict=True):
            facts += missing
            orders = {fact.order for fact in missing if isinstance(fact, TimedOut)}
            for waiting in (each for each in story.open_corrections if each.order in orders):
                why = f"no story {waiting.story_id!r} came within seven days of its correction"
                timed_out.append(self._rejection(waiting, BadInput(why, "unknown_story")))
        return facts, timed_out

    def _rejection(self, fact: CorrectionFact, error: BadInput) -> Rejection:
        made, partition, offset = fact.order
        key, value = fact.message if isinstance(fact, Waiting) else (None, None)
        message = key or fact.story_id.encode(), value or msgspec.json.encode(fact.correction)
        return Rejection(error, Source(self._topics.corrections, partition, offset), *message, made)

    async def _write(self, facts: Sequence[StoryFact]) -> None:
        """A training topic made by hand may be too small for a fact. That must not hold up the others."""
        try:
            await self._store.write(facts)
        except BadInput as error:
            if len(facts) == 1:
                await self._write([await self._smaller(facts[0], error)])
                return
            for fact in facts:
                await self._write([fact])

    async def _smaller(self, fact: StoryFact, error: BadInput) -> StoryFact:
        """What to write in place of a fact that is too large."""
        if isinstance(fact, Received) and not fact.story.is_notice:
            log.warning("halving a story to store it: %s", error)
            headline, body = (text[: len(text) // 2] for text in (fact.story.headline, fact.story.body))
            return replace(fact, story=replace(fact.story, headline=headline, body=body))
        if isinstance(fact, Waiting) and any(fact.message):
            return replace(fact, message=(None, None))
        if isinstance(fact, CorrectionFact) and len(msgspec.msgpack.encode(fact)) > _LARGEST_USUAL_CORRECTION:
            await self.reject([self._rejection(fact, error)])
            return TimedOut(fact.story_id, fact.order)
        raise Unavailable(str(error)) from error
