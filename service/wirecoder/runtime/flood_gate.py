"""Applies the flood policy to each coded page, and watches a paused partition for a reason to go on.

The evidence is read from the stories topic and coded afresh, so every replica decides alike, and neither a restart
nor a rebalance lets more of a flood through. What is remembered here only saves that reading.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from functools import partial

from wirecoder.brokers.interface import Broker, Pause, Record
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.flood_policy import FloodPolicy, PauseCause, Verdict, ends_pause, failures_at_end, suggests_bug
from wirecoder.runtime.page_coder import CodedPage
from wirecoder.support import clock
from wirecoder.support.errors import BadInput

log = logging.getLogger(__name__)

_OFFSETS_AT_ONCE = 256


class FloodGate:
    def __init__(
        self,
        policy: FloodPolicy,
        broker: Broker,
        code: Callable[[Sequence[Record]], Awaitable[CodedPage]],
        activity: Activity,
    ) -> None:
        self._policy, self._broker, self._code, self._activity = policy, broker, code, activity
        self._good_at: dict[int, int] = {}
        """For each partition, the offset of the good message that was last seen."""
        self._released_to: dict[int, int] = {}
        """For each partition, the last offset held by a pause that had to give way."""
        self._last_coded: Record | None = None

    async def pause_for(self, records: Sequence[Record], page: CodedPage) -> Pause | None:
        """The pause that this page calls for, if any. Reads nothing unless a flood or a bug is possible."""
        partition = records[0].partition
        if page.coded:
            self._last_coded = page.coded[-1]
        if not page.refused or (page.coded and page.refused[-1][0] is not records[-1]):
            self._good_at[partition] = records[-1].offset
            return None
        if records[0].offset <= self._released_to.get(partition, -1):
            return None
        verdicts = page.verdicts(records)
        if suggests_bug(verdicts) and not await self._can_code_any_story(records[0]):
            return self._pause("bug", records[verdicts.index(Verdict.CRASHED)], page)
        failures = failures_at_end(verdicts)
        if failures < len(records):
            self._good_at[partition] = records[-failures - 1].offset
        elif records[-1].offset - self._good_at.get(partition, -1) < self._policy.run:
            return None
        elif not self._policy.is_flood(verdicts):
            verdicts = await self._verdicts_before(records[0]) + verdicts
        if self._policy.is_flood(verdicts):
            return self._pause("flood", records[-failures], page)
        return None

    async def _can_code_any_story(self, suspect: Record) -> bool:
        if self._last_coded and await self._verdicts([self._last_coded]) == [Verdict.CODED]:
            return True
        return Verdict.CODED in await self._verdicts_before(suspect)

    async def _verdicts_before(self, record: Record) -> list[Verdict]:
        """Twice a run's offsets, since a feed that sends each story in a transaction uses two for each."""
        offsets = range(max(0, record.offset - 2 * self._policy.run), record.offset)
        return await self._verdicts(await self._fetch(record, offsets))

    async def _fetch(self, beside: Record, offsets: range) -> list[Record]:
        found = await self._broker.fetch(beside.topic, beside.partition, offsets)
        return [found[offset] for offset in sorted(found)]

    async def _verdicts(self, records: Sequence[Record]) -> list[Verdict]:
        return (await self._code(records)).verdicts(records) if records else []

    def _pause(self, cause: PauseCause, first: Record, page: CodedPage) -> Pause:
        error = next(error for record, error in page.refused if record is first)
        return Pause(first.offset, partial(self._wait, cause, first, error))

    async def _wait(self, cause: PauseCause, first: Record, error: BadInput) -> None:
        place = f"{first.topic}:{first.partition}:{first.offset}"
        if cause == "bug":
            log.error("paused at %s, as no story can be coded: %s", place, error)
        else:
            log.error("paused at %s, in a flood of messages refused as %s", place, error.reason)
        self._activity.pauses.labels(cause).inc()
        with self._activity.paused.labels(cause).track_inprogress():
            log.warning("going on from %s: %s", place, await self._reason_to_go_on(cause, first))

    async def _reason_to_go_on(self, cause: PauseCause, first: Record) -> str:
        began, seen_to = clock.monotonic(), first.offset
        while True:
            await asyncio.sleep(self._policy.look_seconds)
            if not (await self._verdicts([first]))[0].failed:
                return "it can now be coded"
            async with aclosing(self._records_after(first, seen_to)) as chunks:
                async for records in chunks:
                    if await self._has_good_message(cause, records):
                        return "a good message waits, so the bad ones before it become dead letters"
                    seen_to = records[-1].offset
            if self._policy.must_give_way(clock.monotonic() - began, (clock.now() - first.timestamp) / 1000):
                self._released_to[first.partition] = seen_to
                return "what is held becomes dead letters, before it can expire"

    async def _has_good_message(self, cause: PauseCause, records: Sequence[Record]) -> bool:
        for record, verdict in zip(records, await self._verdicts(records), strict=True):
            if ends_pause(cause, verdict):
                self._good_at[record.partition] = record.offset
                if verdict is Verdict.CODED:
                    self._last_coded = record
                return True
        return False

    async def _records_after(self, beside: Record, offset: int) -> AsyncGenerator[list[Record]]:
        end = (await self._broker.stable_offsets(beside.topic)).get(beside.partition, 0)
        for start in range(offset + 1, end, _OFFSETS_AT_ONCE):
            if records := await self._fetch(beside, range(start, min(end, start + _OFFSETS_AT_ONCE))):
                yield records
