"""Makes the metrics of one scrape from plain values."""

from collections.abc import Mapping
from typing import TypeVar

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

Labels = tuple[str, ...]
Key = TypeVar("Key", bound=Labels)


def gauge(name: str, text: str, value: float) -> Metric:
    return gauges(name, text, (), {(): value})


def gauges(name: str, text: str, labels: Labels, values: Mapping[Key, float]) -> Metric:
    return family(GaugeMetricFamily, name, text, labels, values)


def family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    text: str,
    labels: Labels,
    values: Mapping[Key, float],
) -> Metric:
    metric = kind(f"wirecoder_{name}", text, labels=labels)
    for key, value in sorted(values.items()):
        metric.add_metric(key, value)
    return metric
