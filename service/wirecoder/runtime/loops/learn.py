"""The learn loop: reads corrections, and has each stored with its story or sent to the dead letters."""

import asyncio
from collections.abc import Sequence

import msgspec

from wirecoder.brokers.dead_letters import first_made, source_of
from wirecoder.brokers.interface import Record
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.corrections import Rejection, accept_message
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.runtime.loops.reconcile import Reconciler
from wirecoder.store.calls import last_before
from wirecoder.store.facts import Waiting
from wirecoder.store.reconciliation import NewCorrection
from wirecoder.store.training_store import TrainingStore
from wirecoder.support.errors import BadInput


class LearnLoop:
    def __init__(
        self, store: TrainingStore, ledger_loop: LedgerLoop, reconciler: Reconciler, activity: Activity
    ) -> None:
        self._store = store
        self._ledger_loop = ledger_loop
        self._reconciler = reconciler
        self._activity = activity

    async def run(self, stop: asyncio.Event) -> None:
        health = self._activity.loop("learn")
        health.advanced(0)
        await health.retry(lambda: self._store.broker.consume(self._learn, health, stop))

    async def _learn(self, records: Sequence[Record]) -> None:
        corrections, rejections = await asyncio.to_thread(self._read, records)
        corrections = await self._with_calls(corrections)
        await self._ledger_loop.catch_up()
        await self._reconciler.reconcile({correction.fact.story_id for correction in corrections}, corrections)
        await self._reconciler.reject(rejections)

    def _read(self, records: Sequence[Record]) -> tuple[list[NewCorrection], list[Rejection]]:
        vocabulary = self._store.vocabulary()
        corrections, rejections = [], []
        for record in records:
            try:
                correction = accept_message(record.value, vocabulary, self._store.broker.registry)
            except BadInput as error:
                rejections.append(Rejection(error, source_of(record), record.key, record.value, first_made(record)))
                continue
            # The story's text is stored apart from the correction, where a kill can erase it.
            story, correction.story = correction.story, None
            message = record.key, msgspec.json.encode(correction) if story else record.value
            order = first_made(record), record.partition, record.offset
            corrections.append(NewCorrection(Waiting(correction.story_id, order, correction, message), story))
        return corrections, rejections

    async def _with_calls(self, corrections: list[NewCorrection]) -> list[NewCorrection]:
        calls = await self._ledger_loop.calls.about({new.fact.story_id for new in corrections})
        return [new._replace(call=last_before(calls[new.fact.story_id], new.fact.order[0])) for new in corrections]
