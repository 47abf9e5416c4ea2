"""The code loop: has each page of stories coded and published, unless it is part of a flood of dead letters."""

import asyncio
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial

from wirecoder.brokers.dead_letters import source_of
from wirecoder.brokers.interface import Outcome, Record
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.flood_gate import FloodGate
from wirecoder.runtime.flood_policy import FloodPolicy
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.pooling import Pool
from wirecoder.runtime.open_transactions import watch_transactions
from wirecoder.runtime.page_coder import MESSAGES_AT_ONCE, CodedPage, PageCoder
from wirecoder.runtime.settings import Settings
from wirecoder.support import clock
from wirecoder.support.tasks import first_of

_MOST_THREADS = 4
"""The kernels run without the GIL, but reading and writing messages do not, so more threads only queue for it."""


class CodeLoop:
    def __init__(self, follower: Follower, settings: Settings, activity: Activity) -> None:
        self._broker = follower.store.broker
        self._topics = settings.connection.topics
        self._activity = activity
        # On a live wire a page holds a story or two, and coding it alone costs several times as much.
        self._pool = Pool(PageCoder(follower, settings).code, MESSAGES_AT_ONCE)
        self._gate = FloodGate(FloodPolicy(), self._broker, self._pool.result_of, activity)

    async def run(self, stop: asyncio.Event) -> None:
        """There must already be a model."""
        health = self._activity.loop("code")
        health.advanced(0)
        await first_of(
            health.retry(lambda: self._broker.transform(self._outcome, health, stop)),
            self._pool.run(min(os.cpu_count() or 1, _MOST_THREADS)),
            watch_transactions(self._broker, self._topics, self._activity),
        )

    async def _outcome(self, records: Sequence[Record]) -> Outcome:
        page = await self._pool.result_of(records)
        if pause := await self._gate.pause_for(records, page):
            if not (records := [record for record in records if record.offset < pause.offset]):
                return Outcome((), lambda: None, pause)
            page = await self._pool.result_of(records)
        enriched = [result.message for result in page.enriched if result.message]
        return Outcome(page.messages, partial(self._count, page, records[0].timestamp), pause, enriched)

    def _count(self, page: CodedPage, first_timestamp: int) -> None:
        for (status, reason), stories in page.outcomes.items():
            self._activity.stories.labels(status).inc(stories)
            if reason:
                self._activity.abstentions.labels(reason).inc(stories)
        self._activity.volume.count(page.codes)
        for outcome, messages in Counter(result.outcome for result in page.enriched).items():
            self._activity.cms.enriched.labels(outcome).inc(messages)
        self._activity.refused((source_of(record), error) for record, error in page.refused)
        self._activity.latency.observe(max(0, clock.now() - first_timestamp) / 1000)
