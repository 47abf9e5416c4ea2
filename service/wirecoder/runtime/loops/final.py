"""The final loop: reads stories as the CMS published them, and has what they show stored."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from wirecoder.brokers.dead_letters import first_made, source_of
from wirecoder.brokers.interface import Record, Subscription
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.cms.outputs import Outputs
from wirecoder.runtime.cms.reviewer import Reviewer, Verdict
from wirecoder.runtime.cms.saved import Saved, in_rounds, read_saved
from wirecoder.runtime.corrections import Rejection
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.runtime.loops.reconcile import Reconciler
from wirecoder.runtime.settings import Settings
from wirecoder.support.errors import BadInput
from wirecoder.support.tasks import first_of


class FinalLoop:
    def __init__(
        self,
        follower: Follower,
        ledger_loop: LedgerLoop,
        reconciler: Reconciler,
        settings: Settings,
        activity: Activity,
    ) -> None:
        self._follower, self._store = follower, follower.store
        self._ledger_loop, self._reconciler = ledger_loop, reconciler
        self._settings, self._activity = settings, activity
        self._outputs = Outputs(self._store, ledger_loop, is_enriching=settings.connection.topics.enriched is not None)
        self._reviewer = Reviewer(follower, settings)

    async def run(self, stop: asyncio.Event) -> None:
        """A story is scored against the model that has not learnt it, so this waits for the first fit."""
        connection = self._settings.connection
        assert connection.topics.final is not None
        subscription = Subscription(connection.topics.final, connection.final_group)
        health = self._activity.loop("final")
        if await health.retry(lambda: asyncio.to_thread(self._prepare)):
            await first_of(self._follower.moved.until(lambda: self._follower.model), stop.wait())
        health.advanced(0)
        await health.retry(lambda: self._store.broker.consume(self._learn, health, stop, subscription))

    def _prepare(self) -> bool:
        """Returns whether there is anything to fit a model on."""
        with self._store.cache.snapshot() as snapshot:
            self._reviewer.recall(snapshot)
            return snapshot.has_training_stories()

    async def _learn(self, records: Sequence[Record]) -> None:
        saved, refused = await asyncio.to_thread(self._read, records)
        outcomes: Counter[str] = Counter()
        for some in in_rounds(saved):
            for each, (_, outcome) in zip(some, await self._stored_verdicts(some), strict=True):
                if isinstance(outcome, BadInput):
                    refused.setdefault(source_of(each.record), _rejection(each.record, outcome))
                else:
                    outcomes[outcome] += 1
        await self._reconciler.reject(list(refused.values()))
        for name, count in outcomes.items():
            self._activity.cms.finals.labels(name).inc(count)

    async def _stored_verdicts(self, saved: Sequence[Saved]) -> list[Verdict]:
        # A save is compared with the last one, which this or another replica may have stored a moment ago.
        await self._follower.reached(await self._store.end())
        await self._ledger_loop.catch_up()
        verdicts = await asyncio.to_thread(self._reviewer.verdicts, saved, await self._outputs.of(saved))
        saves = [verdict.save for verdict in verdicts]
        await self._reconciler.reconcile({save.story.id for save in saves}, saves=saves)
        return verdicts

    def _read(self, records: Sequence[Record]) -> tuple[list[Saved], dict[object, Rejection]]:
        saved: list[Saved] = []
        refused: dict[object, Rejection] = {}
        for record in records:
            try:
                saved += read_saved(record, self._settings.mapping, self._store.broker.registry)
            except BadInput as error:
                refused[source_of(record)] = _rejection(record, error)
        return saved, refused


def _rejection(record: Record, error: BadInput) -> Rejection:
    return Rejection(error, source_of(record), record.key, record.value, first_made(record))
