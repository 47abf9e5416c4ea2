"""What this process has done since it started, counted as it happens."""

import logging
from collections.abc import Iterable
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from wirecoder.domain.messages import Abstention, Source
from wirecoder.runtime.cms_metrics import CmsMetrics
from wirecoder.runtime.code_volume import CodeVolume
from wirecoder.runtime.flood_policy import PauseCause
from wirecoder.runtime.health import LoopHealth
from wirecoder.support import clock
from wirecoder.support.errors import BadInput, Reason

log = logging.getLogger(__name__)

_QUIET_SECONDS = 60
"""A run of bad messages is logged once in so long, so that it buries no other warning."""

_LATENCIES = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)


class Activity:
    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, text: str, label: str, values: tuple[str, ...]) -> Counter:
            counted = Counter(f"wirecoder_{name}", text, [label], registry=registry)
            for value in values:
                counted.labels(value)
            return counted

        self.registry = registry
        self.stories = counter("stories", "Assignments published.", "status", ("coded", "abstained", "withdrawn"))
        self.abstentions = counter("abstentions", "Stories given no code.", "reason", get_args(Abstention))
        self.dead_letters = counter("dead_letters", "Messages refused.", "reason", get_args(Reason))
        self.refits = counter("refits", "Refits that have ended.", "outcome", ("done", "failed"))
        self.refit_seconds = Gauge("wirecoder_refit_seconds", "How long the last good refit took.", registry=registry)
        self.latency = Histogram(
            "wirecoder_batch_latency_seconds",
            "From the timestamp of a batch's first story to the commit of its assignment.",
            buckets=_LATENCIES,
            registry=registry,
        )
        self.pauses = counter("pauses", "Times that a partition of stories was paused.", "cause", get_args(PauseCause))
        self.paused = Gauge(
            "wirecoder_paused_partitions", "Partitions of stories that are paused now.", ["cause"], registry=registry
        )
        for cause in get_args(PauseCause):
            self.paused.labels(cause)
        self.open_transaction = Gauge(
            "wirecoder_open_transaction_seconds",
            "How long one open transaction has been seen to hold back a topic's readers.",
            ["topic"],
            registry=registry,
        )
        self.volume = CodeVolume()
        self.cms = CmsMetrics(registry)
        self.loops: dict[str, LoopHealth] = {}
        self._quiet_until: dict[str, float] = {}

    def loop(self, name: str) -> LoopHealth:
        return self.loops.setdefault(name, LoopHealth(name))

    def refused(self, messages: Iterable[tuple[Source, BadInput]]) -> None:
        """The log says where and not what, since an error may quote a story that is under embargo."""
        now = clock.monotonic()
        for source, error in messages:
            self.dead_letters.labels(error.reason).inc()
            if now >= self._quiet_until.get(error.reason, now):
                self._quiet_until[error.reason] = now + _QUIET_SECONDS
                place = f"{source.topic}:{source.partition}:{source.offset}"
                why = error if error.reason == "internal" else error.reason
                log.warning("refused %s as %s: `wirecoder dead-letters` lists it and any more", place, why)
