"""Makes a kill hold for the messages that it has overtaken, as one on another partition can."""

import threading
from collections import OrderedDict
from collections.abc import Container

from msgspec.structs import replace

from wirecoder.brokers.interface import Record
from wirecoder.domain.messages import Story

_MOST_REMEMBERED = 100_000
"""A kill need be remembered only until the training store has it, which as a rule is within a second."""


class RecentKills:
    """The kills that this replica has read, each with its partition and offset. Safe to share between threads."""

    def __init__(self) -> None:
        self._places: OrderedDict[str, tuple[int, int]] = OrderedDict()
        self._lock = threading.Lock()

    def applied_to(self, story: Story, record: Record, stored_kills: Container[str | None]) -> Story:
        """The story, or a kill in its place if it or the story that it replaces has been killed."""
        if story.status != "canceled":
            if story.id not in stored_kills and story.id not in self._places and story.replaces is None:
                return story
            if not any(id in stored_kills or self._precedes(id, record) for id in (story.id, story.replaces)):
                return story
        with self._lock:
            for story_id in filter(None, (story.id, story.replaces)):
                self._places.setdefault(story_id, (record.partition, record.offset))
            while len(self._places) > _MOST_REMEMBERED:
                self._places.popitem(last=False)
        return replace(story, status="canceled")

    def _precedes(self, story_id: str | None, record: Record) -> bool:
        """A kill that is later in the same partition does not, even if another thread has read it first."""
        place = self._places.get(story_id or "")
        return place is not None and (place[0] != record.partition or place[1] <= record.offset)
