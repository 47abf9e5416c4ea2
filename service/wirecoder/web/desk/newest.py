"""Walks the ledger from its newest entry back, for the lists that are in order of time. It blocks."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from wirecoder.store import rewrites
from wirecoder.store.ledger import RETENTION, Entry, Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory, histories
from wirecoder.support import clock
from wirecoder.support.iterables import batched
from wirecoder.web.desk.cards import is_settled

_ENTRIES_AT_ONCE = 250


class Start(NamedTuple):
    """Where a list starts: at one assignment among those made at a time, or else at the first of them."""

    at: int
    assignment_id: str | None

    def is_after(self, entry: Entry) -> bool:
        """Whether the list, which is newest first, starts after that entry."""
        return entry.at > self.at or (entry.at == self.at and self.assignment_id not in (None, entry.assignment_id))


class Walk(NamedTuple):
    """Finds up to `limit` stories with an entry that is `wanted`, each once."""

    wanted: Callable[[Entry, StoryHistory], bool]
    limit: int
    start: Start | None = None

    def on_wire(self, ledger: Ledger, snapshot: Snapshot) -> list[StoryHistory]:
        pages = self._pages(chain.from_iterable(ledger.newest_first(for_review=False)))
        return list(islice(self._stories(pages, ledger, snapshot), self.limit))

    def for_review(self, ledger: Ledger, snapshot: Snapshot) -> list[StoryHistory]:
        """Only entries that are held, marked for review or rewritten count, and a judged story only if it is held."""
        now = clock.now()
        rewritten = set(rewrites.since(snapshot.session, now - RETENTION))
        marked = chain.from_iterable(ledger.newest_first(for_review=True))
        of_rewritten = sorted((entry for entry in ledger.entries(rewritten) if entry.has_text), key=_age)

        def unjudged(page: list[Entry]) -> list[Entry]:
            """Cheaper than a history, and an editor who keeps up leaves a long run of judged stories."""
            judged = snapshot.judged({entry.story_id for entry in page}) - rewritten
            return [entry for entry in page if entry.held or entry.story_id not in judged]

        pages = map(unjudged, self._pages(heapq.merge(marked, of_rewritten, key=_age)))
        stories = self._stories(pages, ledger, snapshot)
        return list(islice((each for each in stories if each.life.hold(now) or not is_settled(each)), self.limit))

    def _pages(self, entries: Iterable[Entry]) -> Iterator[list[Entry]]:
        return map(list, batched(dropwhile(self.start.is_after, entries) if self.start else entries, _ENTRIES_AT_ONCE))

    def _stories(self, pages: Iterable[list[Entry]], ledger: Ledger, snapshot: Snapshot) -> Iterator[StoryHistory]:
        known: dict[str, StoryHistory] = {}
        given: set[StoryHistory] = set()
        for page in pages:
            known |= histories({entry.story_id for entry in page} - known.keys(), ledger, snapshot)
            for entry in page:
                if (history := known[entry.story_id]) not in given and self.wanted(entry, history):
                    given.add(history)
                    yield history


def _age(entry: Entry) -> int:
    return -entry.at
