"""One replica: its loops, started in order and stopped together."""

import asyncio
import logging
from contextlib import ExitStack, closing

from prometheus_client import CollectorRegistry

from wirecoder.brokers.interface import Broker
from wirecoder.runtime import targets
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.loops.audit import AuditLoop
from wirecoder.runtime.loops.calls import CallReader, CallSender
from wirecoder.runtime.loops.code import CodeLoop
from wirecoder.runtime.loops.final import FinalLoop
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.loops.heartbeat import keep_segments_rolling
from wirecoder.runtime.loops.learn import LearnLoop
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.runtime.loops.reconcile import Reconciler
from wirecoder.runtime.loops.refit import Refitter
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.runtime.settings import Role, Settings
from wirecoder.store.ledger import Ledger
from wirecoder.store.published import Fetcher
from wirecoder.store.training_store import LogReplaced, TrainingStore, digest, open_training_store
from wirecoder.support.database import StaleCache
from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import Loop, all_of, first_of

log = logging.getLogger(__name__)

_STOP_SECONDS = 25
"""How long a batch in hand may take to finish: a little under the 30 s that Kubernetes allows."""


class Service:
    """`follower`, `refitter` and `ledger_loop` are None while the cache is being opened or rebuilt."""

    def __init__(self, settings: Settings, broker: Broker) -> None:
        self.settings = settings
        self.broker = broker
        self.registry = CollectorRegistry()
        self.activity = Activity(self.registry)
        self.call_sender = CallSender(broker, settings.connection.topics.calls)
        self.follower: Follower | None = None
        self.refitter: Refitter | None = None
        self.ledger_loop: LedgerLoop | None = None
        self.logs_replaced = 0
        """How often the training topic has proved not to be the log that the cache was read from."""
        self.stopping = asyncio.Event()

    def stop(self) -> None:
        """Have `run` finish the batches in hand, leave the groups and return."""
        self.stopping.set()

    @property
    def not_ready(self) -> str | None:
        """Why this replica cannot code a story now."""
        if self.stopping.is_set():
            return "stopping"
        if self.follower is None or self.refitter is None:
            return "reading the training store"
        return None if self.follower.model else self.refitter.waiting

    @property
    def stuck(self) -> list[str]:
        return [name for name, health in self.activity.loops.items() if health.stalled > self.settings.stuck_after]

    @property
    def model(self) -> ServingModel:
        if self.follower is None or self.follower.model is None:
            raise Unavailable(f"not ready: {self.not_ready}")
        return self.follower.model

    @property
    def store(self) -> TrainingStore:
        if self.follower is None:
            raise Unavailable(f"not ready: {self.not_ready}")
        return self.follower.store

    async def run(self) -> None:
        """Raises if the broker cannot be reached at the start. After that, it outlasts any outage."""
        await self.broker.create_topics()
        while not self.stopping.is_set():
            try:
                await first_of(self._run_on_cache(), self._stop_deadline())
            except StaleCache as error:
                self.logs_replaced += isinstance(error, LogReplaced)
                log.warning("rebuilding the cache: %s", error)
            except Unavailable as error:
                log.warning("starting again: %s", error)
                await asyncio.sleep(1)

    async def _run_on_cache(self) -> None:
        """Work from one cache, until told to stop or until that cache proves stale."""
        async with open_training_store(self.broker, self.settings.connection) as store:
            self.logs_replaced += store.log_was_replaced
            with ExitStack() as stack:
                stack.callback(self._forget_loops)
                follower = Follower(store, self.activity.loop("follow"))
                await first_of(follower.catch_up(), self.stopping.wait())
                if self.stopping.is_set():
                    return
                self.follower, self.refitter = follower, Refitter(follower, self.settings, self.activity)

                if self.settings.roles & {Role.LEARN, Role.DESK}:
                    self.ledger_loop = self._open_ledger(store, stack)
                await self._work(follower, self.refitter, self.ledger_loop)

    async def _work(self, follower: Follower, refitter: Refitter, ledger_loop: LedgerLoop | None) -> None:
        """Workers end by themselves when told to stop. The other loops run for as long as a worker does."""
        workers: list[Loop] = [self.stopping.wait(), self._code(follower), self.call_sender.run(self.stopping)]
        others: list[Loop] = [follower.run(), follower.watch(), refitter.run()]
        if targets.has_any(self.settings.recipe):
            others.append(AuditLoop(follower).run())
        if ledger_loop and Role.LEARN in self.settings.roles:
            reconciler = Reconciler(follower, ledger_loop, self.settings, self.activity)
            workers.append(self._learn(LearnLoop(follower.store, ledger_loop, reconciler, self.activity), ledger_loop))
            if self.settings.connection.topics.final:
                final_loop = FinalLoop(follower, ledger_loop, reconciler, self.settings, self.activity)
                workers.append(self._learn(final_loop, ledger_loop))
            others += [ledger_loop.run(reconciler.reconcile_entries), ledger_loop.prune(), reconciler.run()]
            others.append(keep_segments_rolling(follower.store, self.activity.loop("reconcile")))
        elif ledger_loop:
            others += [ledger_loop.run(None), ledger_loop.prune()]
        await first_of(all_of(*workers), *others)

    def _open_ledger(self, store: TrainingStore, stack: ExitStack) -> LedgerLoop:
        topic = self.settings.connection.topics.assignments
        # A replica with only the desk role does not reconcile what it reads, so a learner must not resume from it.
        name = f"ledger-{digest(topic, Role.LEARN in self.settings.roles)}.sqlite"
        ledger = stack.enter_context(closing(Ledger(store.cache.folder / name)))
        health = self.activity.loop("ledger")
        calls = CallReader(ledger.calls, self.broker, self.settings.connection.topics.calls, health)
        return LedgerLoop(ledger, Fetcher(self.broker, topic, self.settings.mapping), calls, health)

    async def _code(self, follower: Follower) -> None:
        await first_of(follower.moved.until(lambda: follower.model), self.stopping.wait())
        if follower.model and not self.stopping.is_set():
            log.info("ready, with %d stories in the index", len(follower.model.coder))
            if Role.CODE in self.settings.roles:
                await CodeLoop(follower, self.settings, self.activity).run(self.stopping)

    async def _learn(self, learn_loop: LearnLoop | FinalLoop, ledger_loop: LedgerLoop) -> None:
        await first_of(self.activity.loop("ledger").retry(ledger_loop.catch_up), self.stopping.wait())
        if not self.stopping.is_set():
            await learn_loop.run(self.stopping)

    async def _stop_deadline(self) -> None:
        await self.stopping.wait()
        await asyncio.sleep(_STOP_SECONDS)
        log.warning("stopping with a batch unfinished: it will be done again")

    def _forget_loops(self) -> None:
        self.follower = self.refitter = self.ledger_loop = None
        for health in self.activity.loops.values():
            health.suspend()
