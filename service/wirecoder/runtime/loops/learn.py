"""The learn loop: writes the facts that corrections, kills, new versions and the passing of time give rise to."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec

from wirecoder.brokers.dead_letters import dead_letter, first_made, source_of
from wirecoder.brokers.interface import Record
from wirecoder.domain.messages import Source, Story
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.corrections import accept_message
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.runtime.settings import Settings
from wirecoder.store.facts import Lapsed, StoryFact, Text, Waiting
from wirecoder.store.ledger import Entry
from wirecoder.store.lookup import look_up
from wirecoder.store.reconciliation import Case
from wirecoder.support import clock
from wirecoder.support.database import batched
from wirecoder.support.errors import BadInput, Unavailable

log = logging.getLogger(__name__)

Arrival = tuple[Waiting, Story | None]
Refusal = tuple[BadInput, Source, bytes | None, bytes | None, int]

_STORIES_AT_ONCE = 2000
"""Bounds the text held in memory while a backlog is worked through."""

_TEND_SECONDS = 0.25


class Learner:
    def __init__(self, follower: Follower, ledger_loop: LedgerLoop, settings: Settings, activity: Activity) -> None:
        self._follower = follower
        self._store = follower.store
        self._ledger_loop = ledger_loop
        self._settings = settings
        self._activity = activity
        self._topics = settings.connection.topics

    async def run(self, stop: asyncio.Event) -> None:
        health = self._activity.loop("learn")
        health.advanced(0)
        await health.retry(lambda: self._store.broker.consume(self._take_corrections, health, stop))

    async def take_entries(self, entries: Sequence[Entry]) -> None:
        """Of all that is published, only kills and news of a story in the store concern the learner."""

        def concerning() -> set[str]:
            with self._store.cache.snapshot() as snapshot:
                known = snapshot.states(
                    {each for entry in entries for each in (entry.story_id, entry.replaces) if each}
                )
            return {*known, *(entry.story_id for entry in entries if entry.withdrawn)}

        await self._settle(await asyncio.to_thread(concerning))

    async def tend(self) -> None:
        """Look again at stories whose standing has changed, or whose time has come."""
        health = self._activity.loop("tend")
        await health.retry(self._ledger_loop.catch_up)
        while True:
            position = self._follower.position
            await health.retry(self._tend_once)
            health.advanced(0)
            with suppress(TimeoutError):
                async with asyncio.timeout(_TEND_SECONDS):
                    await self._follower.reached(position + 1)

    async def _tend_once(self) -> None:
        ledger, retention = self._ledger_loop.ledger, self._settings.retention

        def survey() -> tuple[int | None, set[str], list[str]]:
            tended, now = ledger.tended(), clock.now()
            with self._store.cache.snapshot() as snapshot:
                changed = snapshot.changed_ids(tended)
                due = snapshot.due(now) + (snapshot.waiting(tended) if changed else [])
                aged = snapshot.dated_before(now - int(retention * 1000), _STORIES_AT_ONCE) if retention else []
            published = {each for entry in ledger.about(changed) for each in (entry.story_id, entry.replaces)}
            return (
                snapshot.position if changed else None,
                {*due, *(each for each in changed if each in published)},
                aged,
            )

        position, ids, aged = await asyncio.to_thread(survey)
        if await self._settle({*ids, *aged}, aged=set(aged)):
            # Until the store has these facts, another look would find them owed again.
            end = (await self._store.broker.end_offsets(self._topics.training))[0]
            await self._follower.reached(end)
        if position is not None:
            await asyncio.to_thread(ledger.save_tended, position)

    async def _take_corrections(self, records: Sequence[Record]) -> None:
        arrivals, refusals = await asyncio.to_thread(self._read, records)
        await self._ledger_loop.catch_up()
        await self._settle({fact.story_id for fact, _ in arrivals}, arrivals)
        await self._refuse(refusals)

    def _read(self, records: Sequence[Record]) -> tuple[list[Arrival], list[Refusal]]:
        vocabulary = self._store.vocabulary()
        arrivals, refusals = [], []
        for record in records:
            try:
                correction = accept_message(record.value, vocabulary)
            except BadInput as error:
                refusals.append((error, source_of(record), record.key, record.value, first_made(record)))
                continue
            # Text is kept only where a kill can erase it.
            story, correction.story = correction.story, None
            message = record.key, msgspec.json.encode(correction) if story else record.value
            order = first_made(record), record.partition, record.offset
            arrivals.append((Waiting(correction.story_id, order, correction, message), story))
        return arrivals, refusals

    async def _settle(self, ids: Collection[str], arrivals: Sequence[Arrival] = (), aged: Collection[str] = ()) -> int:
        """Write what the store is owed for these stories, and say how many facts that was."""
        written = 0
        for some in batched(ids, _STORIES_AT_ONCE):
            cases = await asyncio.to_thread(self._cases, some, arrivals, aged)
            wanted = {entry for case in cases for entry in case.wanted()}
            sightings = await look_up(self._store.broker, self._topics.assignments, wanted, self._settings.mapping)
            now = clock.now()
            owed = [(case, fact) for case in cases for fact in case.owed(sightings, now)]
            await self._refuse([self._lapse(case, fact) for case, fact in owed if isinstance(fact, Lapsed)])
            await self._write([fact for _, fact in owed])
            written += len(owed)
        return written

    async def _write(self, facts: Sequence[StoryFact]) -> None:
        """A training topic made by hand may be too small for a story. Its opening is learnt, and nothing is held up."""
        try:
            await self._store.write(facts)
        except BadInput as error:
            if len(facts) > 1:
                for fact in facts:
                    await self._write([fact])
            elif isinstance(fact := facts[0], Text) and not fact.story.is_notice:
                log.warning("halving a story to store it: %s", error)
                story = fact.story
                story.headline, story.body = (text[: len(text) // 2] for text in (story.headline, story.body))
                await self._write(facts)
            else:
                raise Unavailable(str(error)) from error

    def _cases(self, ids: Sequence[str], arrivals: Sequence[Arrival], aged: Collection[str]) -> list[Case]:
        with self._store.cache.snapshot() as snapshot:
            standings = snapshot.standings(ids)
        entries, arrived = defaultdict(set), defaultdict(list)
        for entry in self._ledger_loop.ledger.about([each for standing in standings for each in standing.ids]):
            entries[entry.story_id].add(entry)
            entries[entry.replaces or entry.story_id].add(entry)
        for arrival in arrivals:
            arrived[arrival[0].story_id].append(arrival)
        return [
            Case(
                standing,
                list({entry for each in standing.ids for entry in entries[each]}),
                [arrival for each in standing.ids for arrival in arrived[each]],
                standing.id in aged,
            )
            for standing in standings
        ]

    def _lapse(self, case: Case, lapsed: Lapsed) -> Refusal:
        waiting = next(fact for fact in case.open if fact.order == lapsed.order)
        error = BadInput(f"no story {waiting.story_id!r} came within seven days of its correction", "unknown_story")
        return error, Source(self._topics.corrections, *waiting.order[1:]), *waiting.message, waiting.order[0]

    async def _refuse(self, refusals: Sequence[Refusal]) -> None:
        if refusals:
            await self._store.broker.publish([dead_letter(self._topics.dead_letters, *each) for each in refusals])
            self._activity.refused((source, error) for error, source, *_ in refusals)
