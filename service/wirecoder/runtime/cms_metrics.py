"""What this process has done for a CMS: calls answered, stories enriched, and published stories read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram

from wirecoder.support import clock
from wirecoder.support.errors import BadInput

Endpoint = Literal["classify", "enrich"]
Enrichment = Literal["enriched", "unchanged", "failed", "dropped"]
FinalOutcome = Literal["reviewed", "unreviewed", "uncoded", "withheld", "killed"]

_CALL_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10)


class CmsMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def by_outcome(name: str, text: str, outcomes: object) -> Counter:
            counter = Counter(f"wirecoder_{name}", text, ["outcome"], registry=registry)
            for outcome in get_args(outcomes):
                counter.labels(outcome)
            return counter

        self.enriched = by_outcome("enriched_messages", "Messages handled for the enriched topic.", Enrichment)
        self.finals = by_outcome("final_stories", "Stories read from the final topic.", FinalOutcome)
        self._calls = Counter(
            "wirecoder_classify_requests", "Requests to code over HTTP.", ["endpoint", "outcome"], registry=registry
        )
        self._seconds = Histogram(
            "wirecoder_classify_seconds",
            "How long a request to code took, once its body was read.",
            ["endpoint"],
            buckets=_CALL_SECONDS,
            registry=registry,
        )
        for endpoint in get_args(Endpoint):
            self._seconds.labels(endpoint)
            for outcome in ("answered", "refused", "failed"):
                self._calls.labels(endpoint, outcome)

    @contextmanager
    def call(self, endpoint: Endpoint) -> Iterator[None]:
        """Counts the request that the block handles, and times it if it is answered."""
        began, outcome = clock.monotonic(), "failed"
        try:
            yield
            outcome = "answered"
            self._seconds.labels(endpoint).observe(clock.monotonic() - began)
        except BadInput:
            outcome = "refused"
            raise
        finally:
            self._calls.labels(endpoint, outcome).inc()
