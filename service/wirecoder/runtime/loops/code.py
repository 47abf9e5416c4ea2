"""The code loop: one assignment for each story in a message, or one dead letter for the whole message."""

import asyncio
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from wirecoder.brokers.dead_letters import dead_letter, source_of
from wirecoder.brokers.interface import Outcome, Outgoing, Record
from wirecoder.classifier.index.intake import BATCH_STORIES
from wirecoder.domain.messages import Assignment, Source, Story
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.pooling import Pool
from wirecoder.runtime.output import message_writer
from wirecoder.runtime.recent_kills import RecentKills
from wirecoder.runtime.settings import Settings
from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.support.tasks import first_of

_MOST_THREADS = 4
"""The kernels run without the GIL, but reading and writing messages do not, so more threads only queue for it."""


class _Page(NamedTuple):
    """What a page of messages holds. `origins` gives each story's message and item number."""

    stories: list[Story]
    origins: list[tuple[Record, int]]
    refused: list[tuple[Record, BadInput]]
    first_timestamp: int


class CodeLoop:
    def __init__(self, follower: Follower, settings: Settings, activity: Activity) -> None:
        self._follower = follower
        self._settings = settings
        self._activity = activity
        self._topics = settings.connection.topics
        self._as_message = message_writer(self._topics.assignments, settings.output_format)
        self._recent_kills = RecentKills()
        self._audit_salt = zlib.crc32(follower.store.store_id.encode())

    async def run(self, stop: asyncio.Event) -> None:
        """There must already be a model."""
        health = self._activity.loop("code")
        health.advanced(0)
        # On a live wire a page holds a story or two, and coding it alone costs several times as much.
        pool = Pool(self._code, BATCH_STORIES)
        await first_of(
            health.retry(lambda: self._follower.store.broker.transform(pool.result_of, health, stop)),
            pool.run(min(os.cpu_count() or 1, _MOST_THREADS)),
        )

    def _code(self, pages: list[Sequence[Record]]) -> list[Outcome]:
        model, settings = self._follower.model, self._settings
        assert model is not None
        read_pages = [self._read(records, model.killed) for records in pages]
        stories = [story for page in read_pages for story in page.stories]
        assignments = iter(model.code(stories, reasons=settings.reasons))
        return [self._outcome(page, list(islice(assignments, len(page.stories)))) for page in read_pages]

    def _read(self, records: Sequence[Record], killed: frozenset[str]) -> _Page:
        page = stories, origins, refused, _ = _Page([], [], [], records[0].timestamp)
        for record in records:
            try:
                read = read_stories(record.value, self._settings.mapping)
            except BadInput as error:
                refused.append((record, error))
                continue
            for item, story in enumerate(read):
                stories.append(self._recent_kills.applied_to(story, record, killed))
                origins.append((record, item))
        return page

    def _outcome(self, page: _Page, assignments: list[Assignment]) -> Outcome:
        stories, origins, refused, first_timestamp = page
        self._identify(assignments, origins)
        messages: list[Outgoing] = list(map(self._as_message, assignments, stories))
        messages += [
            dead_letter(self._topics.dead_letters, error, source_of(record), record.key, record.value)
            for record, error in refused
        ]
        outcomes: Counter[tuple[str, str | None]] = Counter(
            (assignment.status, assignment.reason) for assignment in assignments
        )
        return Outcome(messages, lambda: self._count(outcomes, refused, first_timestamp))

    def _identify(self, assignments: list[Assignment], origins: list[tuple[Record, int]]) -> None:
        """Ids and the audit draw follow from the input alone, so a batch that is coded again gets the same."""
        audit_below = self._settings.audit_share * 2**32
        for assignment, (record, item) in zip(assignments, origins, strict=True):
            assignment.assignment_id = f"{record.timestamp}-{record.partition}-{record.offset}-{item}"
            assignment.source = Source(record.topic, record.partition, record.offset, item)
            drawn = zlib.crc32(assignment.story_id.encode(), self._audit_salt) < audit_below
            if drawn and assignment.status != "withdrawn":
                assignment.review = "audit"

    def _count(
        self, outcomes: Counter[tuple[str, str | None]], refused: list[tuple[Record, BadInput]], first_timestamp: int
    ) -> None:
        for (status, reason), stories in outcomes.items():
            self._activity.stories.labels(status).inc(stories)
            if reason:
                self._activity.abstentions.labels(reason).inc(stories)
        self._activity.refused((source_of(record), error) for record, error in refused)
        self._activity.latency.observe(max(0, clock.now() - first_timestamp) / 1000)
