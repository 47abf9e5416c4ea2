"""The metrics of refused and pinned models, and of shadow mode."""

from weakref import WeakKeyDictionary

from prometheus_client import CollectorRegistry, Counter, Gauge

from wirecoder.runtime.comparison import Comparison
from wirecoder.store.models import ModelHistory


class ModelMetrics:
    """Get it from `on`: it outlives the loops, which are made again whenever the cache is rebuilt."""

    def __init__(self, registry: CollectorRegistry) -> None:
        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"wirecoder_{name}", text, labels, registry=registry)

        self._refused = gauge("refit_refused", "1 while a clearly worse refit is kept from going live.")
        self._pinned = gauge("model_pinned", "1 while a model is pinned.")
        self._shares = {
            share: gauge(f"shadow_{share}", f"{share.capitalize()} in the last shadow trial.", "settings")
            for share in ("precision", "recall", "f1")
        }
        self._gain = gauge("shadow_f1_gain_bound", "The 95% interval of the shadow's F1 less the live F1.", "bound")
        self._stories = gauge("shadow_stories", "Judged stories in the last shadow trial.")
        self.shadow_trials = Counter(
            "wirecoder_shadow_trials", "Shadow trials that have ended.", ["outcome"], registry=registry
        )
        for outcome in ("done", "failed"):
            self.shadow_trials.labels(outcome)

    @classmethod
    def on(cls, registry: CollectorRegistry) -> "ModelMetrics":
        if registry not in _registered:
            _registered[registry] = cls(registry)
        return _registered[registry]

    def show_history(self, history: ModelHistory) -> None:
        """A pin is an operator's answer to a refusal, so it ends the alert."""
        self._refused.set(history.refusal is not None and history.pin is None)
        self._pinned.set(history.pin is not None)

    def show_shadow(self, comparison: Comparison | None) -> None:
        for gauge in (*self._shares.values(), self._gain):
            gauge.clear()
        self._stories.set(comparison.stories if comparison else 0)
        if not (comparison and comparison.stories):
            return
        for settings, tally in (("live", comparison.serving), ("shadow", comparison.other)):
            for share, gauge in self._shares.items():
                if (value := getattr(tally, share)) is not None:
                    gauge.labels(settings).set(value)
        if comparison.has_enough_stories:
            for bound, value in zip(("lower", "upper"), comparison.gain_interval, strict=True):
                self._gain.labels(bound).set(value)


_registered: WeakKeyDictionary[CollectorRegistry, ModelMetrics] = WeakKeyDictionary()
