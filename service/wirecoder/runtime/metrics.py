"""The metrics that are read off the store, the ledger and the loops at each scrape. `activity` has the counters."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wirecoder.domain.rules.checking import count_outdated
from wirecoder.domain.tally import Tally
from wirecoder.runtime.metric_families import family, gauge, gauges
from wirecoder.runtime.quality_metrics import Feedback
from wirecoder.runtime.service import Service
from wirecoder.store import code_index
from wirecoder.store.audit import response, window_start
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError


class StateCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._feedback: tuple[object, Feedback] | None = None
        self._labelled_for: object = None
        self._outdated_rules: tuple[object, int] = None, 0

    def collect(self) -> Iterator[Metric]:
        yield from self._loops()
        for metrics in (self._index, self._rules, self._volume, self._quality):
            # A cache that is being rebuilt has no figures, and the rest of the scrape is still worth having.
            with suppress(WirecoderError):
                yield from metrics()

    def _loops(self) -> Iterator[Metric]:
        loops = {(name,): health for name, health in list(self._service.activity.loops.items())}
        yield gauge("ready", "1 when the index is loaded.", self._service.not_ready is None)
        replaced = "Times that the training topic was found deleted, cut short or restored from an older copy."
        yield CounterMetricFamily("wirecoder_training_topic_resets", replaced, self._service.logs_replaced)
        for kind, name, text, field in (
            (GaugeMetricFamily, "lag", "Offsets that the loop has yet to read.", "lag"),
            (GaugeMetricFamily, "stalled_seconds", "Time since the loop last made progress.", "stalled"),
            (CounterMetricFamily, "interruptions", "Times that work was dropped and begun again.", "interruptions"),
            (CounterMetricFamily, "skipped_messages", "Messages that expired unread.", "skipped_messages"),
        ):
            yield family(kind, name, text, ("loop",), {key: getattr(health, field) for key, health in loops.items()})

    def _index(self) -> Iterator[Metric]:
        model, refitter = self._service.model, self._service.refitter
        yield gauge("index_stories", "Stories that can be neighbours.", len(model.coder))
        yield gauge("index_fresh_stories", "Stories learnt since the last fit.", model.coder.fresh)
        yield gauge("index_version", "The training offset that the index has reached.", model.index_version)
        yield gauge("model_version", "The training offset that the model was fitted at.", model.model_version)
        thresholds = {
            (scheme, source): threshold
            for source, some in (("fit", model.fitted_thresholds), ("audit", model.coder.thresholds))
            for scheme, threshold in some.items()
        }
        text = "The least confidence for a code, as the fit chose it and as the audit has left it."
        yield gauges("threshold", text, ("scheme", "source"), thresholds)
        if refitter:
            yield gauge(
                "model_age_seconds", "Time since the model was put to work.", clock.monotonic() - refitter.fitted_at
            )

    def _rules(self) -> Iterator[Metric]:
        model = self._service.model
        if (state := (model.rules_position, model.vocabulary)) != self._outdated_rules[0]:
            self._outdated_rules = state, count_outdated(model.rules, model.vocabulary)
        yield gauge("rules", "Editorial rules in force.", len(model.rules))
        yield gauge("outdated_rules", "Rules that name a code which is now retired.", self._outdated_rules[1])

    def _volume(self) -> Iterator[Metric]:
        """Labels are chosen only for a new model or vocabulary, so half an import never decides them."""
        model, volume = self._service.model, self._service.activity.volume
        if (state := (model.model_version, model.vocabulary)) != self._labelled_for:
            with self._service.store.cache.snapshot() as snapshot:
                volume.choose_labels(code_index.volumes(snapshot.session), model.vocabulary)
            self._labelled_for = state
        totals = {(code,): total for code, total in volume.totals(model.vocabulary).items()}
        yield family(CounterMetricFamily, "codes", "Codes given in published assignments.", ("code",), totals)

    def _quality(self) -> Iterator[Metric]:
        store, since = self._service.store, window_start()
        vocabulary = store.vocabulary()
        with store.cache.snapshot() as snapshot:
            state = store.store_id, snapshot.position, vocabulary, since
            if self._feedback is None or self._feedback[0] != state:
                self._feedback = state, Feedback(snapshot, vocabulary, since)
            feedback, ledger_loop = self._feedback[1], self._service.ledger_loop
            judged_at = (score.at for score in feedback.audits)
            answers = response(judged_at, ledger_loop.ledger, snapshot) if ledger_loop else None
        holdout: dict[str, Tally] = {}
        with suppress(WirecoderError):
            holdout = self._service.model.coder.holdout
        yield from feedback.metrics(holdout, answers)
