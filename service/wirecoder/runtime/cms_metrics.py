"""What this process has done for a CMS: calls answered, stories enriched, and published stories read."""

from typing import Literal, NamedTuple, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram

from wirecoder.support import clock
from wirecoder.support.errors import BadInput

Endpoint = Literal["classify", "enrich"]
Enrichment = Literal["enriched", "unchanged", "failed", "dropped"]
FinalOutcome = Literal["reviewed", "unreviewed", "uncoded", "withheld", "killed"]

_CALL_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10)


class _EndpointMetrics(NamedTuple):
    """Looked up once, as finding a label takes longer than counting."""

    seconds: Histogram
    answered: Counter
    refused: Counter
    failed: Counter


class _Call:
    def __init__(self, metrics: _EndpointMetrics) -> None:
        self._metrics = metrics

    def __enter__(self) -> None:
        self._began = clock.monotonic()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            self._metrics.seconds.observe(clock.monotonic() - self._began)
            self._metrics.answered.inc()
        else:
            (self._metrics.refused if isinstance(error, BadInput) else self._metrics.failed).inc()


class CmsMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def by_outcome(name: str, text: str, outcomes: object) -> Counter:
            counter = Counter(f"wirecoder_{name}", text, ["outcome"], registry=registry)
            for outcome in get_args(outcomes):
                counter.labels(outcome)
            return counter

        self.enriched = by_outcome("enriched_messages", "Messages handled for the enriched topic.", Enrichment)
        self.finals = by_outcome("final_stories", "Stories read from the final topic.", FinalOutcome)
        calls = Counter(
            "wirecoder_classify_requests", "Requests to code over HTTP.", ["endpoint", "outcome"], registry=registry
        )
        seconds = Histogram(
            "wirecoder_classify_seconds",
            "How long a request to code took, once its body was read.",
            ["endpoint"],
            buckets=_CALL_SECONDS,
            registry=registry,
        )
        self._endpoints = {
            endpoint: _EndpointMetrics(
                seconds.labels(endpoint), *(calls.labels(endpoint, each) for each in ("answered", "refused", "failed"))
            )
            for endpoint in get_args(Endpoint)
        }

    def call(self, endpoint: Endpoint) -> _Call:
        """Counts the request that the block handles, and times it if it is answered."""
        return _Call(self._endpoints[endpoint])
