"""The code loop: one assignment for each story in a message, or one dead letter for the whole message."""

import asyncio
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from wirecoder import clock
from wirecoder.activity import Activity
from wirecoder.brokers.interface import Outcome, Outgoing, Record
from wirecoder.dead_letters import dead_letter, source_of
from wirecoder.errors import BadInput
from wirecoder.feeds.wire import read_stories
from wirecoder.loops.follow import Follower
from wirecoder.messages import Assignment, Source, Story
from wirecoder.published import message_writer
from wirecoder.settings import Settings

_MOST_THREADS = 4
"""The kernels run without the GIL, but reading and writing messages do not, so more threads only queue for it."""


class CodeLoop:
    def __init__(self, follower: Follower, settings: Settings, activity: Activity) -> None:
        self._follower = follower
        self._settings = settings
        self._activity = activity
        self._topics = settings.connection.topics
        self._as_message = message_writer(self._topics.assignments, settings.output_format)
        self._audit_salt = zlib.crc32(follower.replica.store_id.encode())

    async def run(self, stop: asyncio.Event) -> None:
        """There must already be an edition."""
        pulse = self._activity.pulse("code")
        pulse.advanced(0)
        threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "code")

        async def work(records: Sequence[Record]) -> Outcome:
            return await asyncio.get_running_loop().run_in_executor(threads, self._code, records)

        try:
            await pulse.persist(lambda: self._follower.replica.broker.transform(work, pulse, stop))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _code(self, records: Sequence[Record]) -> Outcome:
        stories: list[Story] = []
        origins: list[tuple[Record, int]] = []
        refused: list[tuple[Record, BadInput]] = []
        for record in records:
            try:
                read = read_stories(record.value, self._settings.mapping)
            except BadInput as error:
                refused.append((record, error))
                continue
            for item, story in enumerate(read):
                stories.append(story)
                origins.append((record, item))

        edition = self._follower.edition
        assert edition is not None
        assignments = edition.code(stories, reasons=self._settings.reasons, ancestors=self._settings.ancestors)
        self._sign(assignments, origins)

        messages: list[Outgoing] = list(map(self._as_message, assignments, stories))
        messages += [
            dead_letter(self._topics.dead_letters, error, source_of(record), record.key, record.value)
            for record, error in refused
        ]
        outcomes: Counter[tuple[str, str | None]] = Counter(
            (assignment.status, assignment.reason) for assignment in assignments
        )
        began = records[0].timestamp
        return Outcome(messages, lambda: self._count(outcomes, refused, began))

    def _sign(self, assignments: list[Assignment], origins: list[tuple[Record, int]]) -> None:
        """Ids and the audit draw follow from the input alone, so a batch that is coded again gets the same."""
        audit_below = self._settings.audit_share * 2**32
        for assignment, (record, item) in zip(assignments, origins, strict=True):
            assignment.assignment_id = f"{record.timestamp}-{record.partition}-{record.offset}-{item}"
            assignment.source = Source(record.topic, record.partition, record.offset, item)
            drawn = zlib.crc32(assignment.story_id.encode(), self._audit_salt) < audit_below
            if drawn and assignment.status != "withdrawn":
                assignment.review = "audit"

    def _count(
        self, outcomes: Counter[tuple[str, str | None]], refused: list[tuple[Record, BadInput]], began: int
    ) -> None:
        for (status, reason), stories in outcomes.items():
            self._activity.stories.labels(status).inc(stories)
            if reason:
                self._activity.abstentions.labels(reason).inc(stories)
        self._activity.refused((source_of(record), error) for record, error in refused)
        self._activity.latency.observe(max(0, clock.now() - began) / 1000)
