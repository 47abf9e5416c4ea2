"""Reads the ledger, the store and the topics for the desk's views. All that blocks is done on other threads."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

from wirecoder.domain.messages import Assignment, Story
from wirecoder.runtime.judge import Judge
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.runtime.service import Service
from wirecoder.store.facts import CorrectionFact
from wirecoder.store.ledger import Entry, Ledger
from wirecoder.store.published import Published
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory, histories
from wirecoder.support.errors import Unavailable
from wirecoder.web.desk.cards import Card, current_story, public_title, story_card
from wirecoder.web.desk.score_table import ScoreTable

Answer = TypeVar("Answer")

_CATCH_UP_SECONDS = 10
_FOLLOW_SECONDS = 5
_LEARNER_SECONDS, _LOOK_SECONDS = 3, 0.05

_MOST_KEPT = 2000
"""So many assignments are kept with their stories: enough for those that Search and Discover read at every request."""


class Coded(NamedTuple):
    """A story of the wire with its current text and its latest assignment."""

    history: StoryHistory
    story: Story
    assignment: Assignment


class Desk:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.scores = ScoreTable()
        self._kept: dict[Entry, Published] = {}
        """The last used is last."""

    async def query(self, function: Callable[[Ledger, Snapshot], Answer]) -> Answer:
        """Run it once the ledger has every assignment published so far. A ledger that is behind might lack a kill."""
        ledger_loop = self._ledger_loop
        try:
            await asyncio.wait_for(ledger_loop.catch_up(), _CATCH_UP_SECONDS)
        except TimeoutError:
            raise Unavailable("the desk is still reading the assignments") from None

        def run() -> Answer:
            with self.service.store.cache.snapshot() as snapshot:
                return function(ledger_loop.ledger, snapshot)

        return await asyncio.to_thread(run)

    async def histories(self, ids: Collection[str]) -> dict[str, StoryHistory]:
        return await self.query(lambda ledger, snapshot: histories(ids, ledger, snapshot))

    async def history(self, story_id: str) -> StoryHistory:
        return (await self.histories([story_id]))[story_id]

    async def histories_with(self, awaited: Mapping[str, Collection[str]]) -> dict[str, StoryHistory]:
        """After a short wait for a learner to store the corrections whose ids are `awaited`, by story."""

        def has_all(story_id: str) -> bool:
            names = {fact.name for fact in stories[story_id].stored.facts if isinstance(fact, CorrectionFact)}
            return names.issuperset(awaited[story_id])

        await self.catch_up_with_store()
        stories = await self.histories(awaited)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LEARNER_SECONDS):
                while not all(map(has_all, awaited)):
                    await asyncio.sleep(_LOOK_SECONDS)
                    stories = await self.histories(awaited)
        return stories

    async def catch_up_with_store(self) -> None:
        """Wait a little for all that any replica has stored so far."""
        if follower := self.service.follower:
            with suppress(TimeoutError):
                async with asyncio.timeout(_FOLLOW_SECONDS):
                    await follower.reached(await self.service.store.end())

    async def coded(self, stories: Sequence[StoryHistory]) -> list[Coded]:
        """Less any whose text or assignment has left its topic."""
        return [
            Coded(history, story, latest.assignment)
            for history, latest in zip(stories, await self._published(stories), strict=True)
            if latest and (story := current_story(history, latest))
        ]

    async def texts(self, stories: Sequence[StoryHistory]) -> list[Story | None]:
        return list(map(current_story, stories, await self._published(stories)))

    async def cards(self, stories: Sequence[StoryHistory]) -> list[Card | None]:
        """One for each story, for a list."""
        return await asyncio.to_thread(self._cards, stories, await self._published(stories), None)

    async def card(self, story: StoryHistory) -> Card | None:
        """With the whole text and the precedents."""
        (published,) = await self._published([story])
        cited = await self.precedents(published.assignment) if published else {}
        headlines = {story_id: headline for story_id, headline in cited.items() if story_id not in story.life.ids}
        return (await asyncio.to_thread(self._cards, [story], [published], headlines))[0]

    async def precedents(self, assignment: Assignment) -> dict[str, str]:
        """The headlines of the stories cited, less any that have been held or killed since."""
        cited = {story_id for code in (*assignment.codes, *assignment.suggested) for story_id in code.neighbours}
        stories = await self.histories(cited)
        return {story_id: title for story_id in cited if (title := public_title(stories[story_id]))}

    async def _published(self, stories: Sequence[StoryHistory]) -> list[Published | None]:
        """The latest assignment of each. Callers share them, and must not change them."""
        entries = [story.latest_entry for story in stories]
        found = {entry: self._kept[entry] for entry in entries if entry and entry in self._kept}
        found |= await self._ledger_loop.fetcher.fetch({entry for entry in entries if entry and entry not in found})
        for entry, published in found.items():
            self._kept.pop(entry, None)
            self._kept[entry] = published
        for entry in list(islice(self._kept, max(0, len(self._kept) - _MOST_KEPT))):
            del self._kept[entry]
        return [found.get(entry) if entry else None for entry in entries]

    def _cards(
        self, stories: Sequence[StoryHistory], published: Sequence[Published | None], headlines: dict[str, str] | None
    ) -> list[Card | None]:
        store, follower = self.service.store, self.service.follower
        vocabulary = store.vocabulary()
        with store.cache.snapshot() as snapshot:
            judge = Judge(snapshot, follower.model if follower else None)
            return [story_card(*pair, judge, vocabulary, headlines) for pair in zip(stories, published, strict=True)]

    @property
    def _ledger_loop(self) -> LedgerLoop:
        if self.service.ledger_loop is None:
            raise Unavailable(f"not ready: {self.service.not_ready}")
        return self.service.ledger_loop
