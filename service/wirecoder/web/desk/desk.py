"""Reads the ledger, the store and the topics for the desk's views, with all that blocks done on other threads."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from wirecoder.domain.messages import Assignment, Story
from wirecoder.runtime.service import Service
from wirecoder.store.ledger import Entry, Ledger
from wirecoder.store.lookup import Sighting, look_up
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable
from wirecoder.web.desk.cards import Card, card_of_line, story_of, title_of
from wirecoder.web.desk.lines import Line, trace

Answer = TypeVar("Answer")

_CATCH_UP_SECONDS = 10
_EMBARGOES_KEPT = 100_000
_ENTRIES_AT_ONCE = 250


class Desk:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._embargoes: dict[Entry, int] = {}

    async def ask(self, question: Callable[[Snapshot], Answer]) -> Answer:
        def answer() -> Answer:
            with self.service.store.cache.snapshot() as snapshot:
                return question(snapshot)

        return await asyncio.to_thread(answer)

    async def lines(self, ids: Collection[str]) -> dict[str, Line]:
        return await self._lines(ids, await self.ledger())

    async def latest(
        self, where: str, wanted: Callable[[Entry, Line], bool], limit: int, *, unjudged: bool = False
    ) -> list[Line]:
        """The newest stories that are `wanted`, found through ledger entries that meet the SQL condition `where`.

        `unjudged` leaves out those that have been judged, unless they are held.
        """
        ledger = await self.ledger()
        query = f"SELECT at, rowid, * FROM entries WHERE ({where}) AND (at, rowid) < (?, ?) ORDER BY 1 DESC, 2 DESC"
        found: dict[str, Line] = {}
        place: Sequence[int] | None = (2**62, 0)

        def next_entries(snapshot: Snapshot) -> tuple[list[Entry], Sequence[int] | None]:
            with ledger.database.reading() as session:
                rows = session.run(f"{query} LIMIT {_ENTRIES_AT_ONCE}", place or ()).fetchall()
            entries = [Entry(*row[2:]) for row in rows]
            # Tracing is slow beside this, and an editor who keeps up leaves a long run of judged stories.
            done = snapshot.judged({entry.story_id for entry in entries}) if unjudged else set()
            following = rows[-1][:2] if len(rows) == _ENTRIES_AT_ONCE else None
            return [entry for entry in entries if entry.held or entry.story_id not in done], following

        while place and len(found) < limit:
            entries, place = await self.ask(next_entries)
            lines = await self._lines({entry.story_id for entry in entries}, ledger)
            for entry in entries:
                if wanted(entry, line := lines[entry.story_id]) and not (unjudged and line.judged and not line.hold):
                    found.setdefault(min(line.ids), line)
        return list(found.values())[:limit]

    async def sightings(self, lines: Sequence[Line]) -> list[Sighting | None]:
        entries = [line.coded for line in lines]
        found = await self._look_up(set(filter(None, entries)))
        return [found.get(entry) if entry else None for entry in entries]

    async def stories(self, lines: Sequence[Line]) -> list[Story | None]:
        return list(map(story_of, lines, await self.sightings(lines)))

    async def cards(self, lines: Sequence[Line]) -> list[Card | None]:
        """One for each line, for a list."""
        sightings, vocabulary = await self.sightings(lines), await asyncio.to_thread(self.service.store.vocabulary)
        return [card_of_line(line, seen, vocabulary, None) for line, seen in zip(lines, sightings, strict=True)]

    async def card(self, line: Line) -> Card | None:
        """With the whole text and the precedents."""
        (sighting,) = await self.sightings([line])
        headlines = await self.precedents(sighting.assignment) if sighting else {}
        headlines = {story_id: headline for story_id, headline in headlines.items() if story_id not in line.ids}
        return card_of_line(line, sighting, await asyncio.to_thread(self.service.store.vocabulary), headlines)

    async def precedents(self, assignment: Assignment) -> dict[str, str]:
        """The headlines of the stories cited, less any that have been held or killed since."""
        lines = await self.lines({story_id for code in assignment.codes for story_id in code.neighbours})
        texts = {story_id: line.standing.text for story_id, line in lines.items() if line.public}
        return {story_id: title_of(text.story) for story_id, text in texts.items() if text}

    async def ledger(self) -> Ledger:
        """Once it has every assignment published so far. A ledger that is behind might lack a kill."""
        if (ledger_loop := self.service.ledger_loop) is None:
            raise Unavailable(f"not ready: {self.service.not_ready}")
        try:
            await asyncio.wait_for(ledger_loop.catch_up(), _CATCH_UP_SECONDS)
        except TimeoutError:
            raise Unavailable("the desk is still reading the assignments") from None
        return ledger_loop.ledger

    async def _lines(self, ids: Collection[str], ledger: Ledger) -> dict[str, Line]:
        lines = await self.ask(lambda snapshot: trace(ids, ledger, snapshot))
        await self._learn_embargoes(head for line in lines.values() for head in line.heads if head.held)
        now = clock.now()
        for line in lines.values():
            line.settle_hold(self._embargoes, now)
        return lines

    async def _learn_embargoes(self, held: Iterable[Entry]) -> None:
        """The ledger says only that a story was held when it was coded. Until when is in the story itself."""
        if len(self._embargoes) > _EMBARGOES_KEPT:
            self._embargoes.clear()
        for entry, sighting in (await self._look_up({each for each in held if each not in self._embargoes})).items():
            if (story := sighting.story) and story.status == "usable" and story.embargo_until:
                self._embargoes[entry] = clock.milliseconds(story.embargo_until)

    async def _look_up(self, entries: Collection[Entry]) -> dict[Entry, Sighting]:
        settings = self.service.settings
        return await look_up(self.service.broker, settings.connection.topics.assignments, entries, settings.mapping)
