"""Precision and recall. They come from stored corrections, so replicas agree and no restart counts one twice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from prometheus_client.core import CounterMetricFamily, Metric

from wirecoder.classifier.recipe import ALL_SCHEMES
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.renaming import name_today
from wirecoder.domain.tally import Tally, most_used
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.runtime.metric_families import Key, Labels, gauge, gauges
from wirecoder.store import origin_scores, scoreboard
from wirecoder.store.audit import WINDOW_DAYS, AuditResponse, intervals
from wirecoder.store.coding import tallies_by
from wirecoder.store.snapshot import Snapshot

# Codes, desks, sources and languages come from outside, so the labels made from them need a bound.
MOST_SCHEMES = 20
MOST_CODES = 20
MOST_ORIGINS = 20

_WINDOW = f"over the last {WINDOW_DAYS} days"

Name = TypeVar("Name")


class Feedback:
    """What the store says of the model's quality. Kept between scrapes while the store stands still."""

    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary, since: int) -> None:
        session = snapshot.session
        self.audits = scoreboard.audit_scores(session)
        self._audited = tallies_by(self.audits, lambda _, code: scheme_of(name_today(code, vocabulary)))
        self._ever = scoreboard.by_code(session, vocabulary=vocabulary)
        self._recent = scoreboard.by_code(session, since, vocabulary)
        self._by_origin = {field: _by_origin(snapshot, field, since) for field in origin_scores.FIELDS}
        self._corrections = snapshot.count_corrections()
        self._waiting = snapshot.count_waiting()

    def metrics(self, holdout: Mapping[str, Tally], answers: AuditResponse | None) -> Iterator[Metric]:
        samples = {"reviewed": _by_scheme(self._ever), "audit": _bounded(self._audited), "holdout": _bounded(holdout)}
        tallies = {(scheme, sample): each for sample, some in samples.items() for scheme, each in some.items()}
        yield from _shares("", "over every stored correction", ("scheme", "sample"), tallies)
        yield _counts("", ("scheme", "sample"), tallies)

        recent = {(scheme,): each for scheme, each in _by_scheme(self._recent).items()}
        yield from _shares("window_", _WINDOW, ("scheme",), recent)
        named = {code: tally for code, tally in self._recent.items() if code != scoreboard.UNNAMED}
        busiest = {(code,): named[code] for code in most_used(named, MOST_CODES)}
        yield from _shares("code_", f"of the most used codes {_WINDOW}", ("code",), busiest)
        for field, by_value in self._by_origin.items():
            yield from _shares(f"{field}_", f"by {field} {_WINDOW}", (field, "sample"), by_value)
            yield _counts(f"{field}_", (field, "sample"), by_value)

        yield CounterMetricFamily("wirecoder_corrections", "Corrections in the store.", self._corrections)
        yield gauge("waiting_corrections", "Corrections whose story has not come.", self._waiting)
        yield from self._audit(answers)

    def _audit(self, answers: AuditResponse | None) -> Iterator[Metric]:
        yield gauge("audit_stories", "Audit stories that an editor has judged.", len(self.audits))
        for share, bounds in intervals(self.audits).items():
            ends: dict[Labels, float] = dict(zip([("lower",), ("upper",)], bounds or (), strict=False))
            yield gauges(f"audit_{share}_bound", f"The 95% interval of the audit's {share}.", ("bound",), ends)
        if answers and (marked := answers.marked):
            yield gauge("audit_marked_stories", f"Audit stories of the last {WINDOW_DAYS} days, judged or due.", marked)
            yield gauge("audit_response_ratio", "The share of those that are judged.", answers.answered / marked)


def _by_origin(snapshot: Snapshot, field: str, since: int) -> dict[tuple[str, str], Tally]:
    """By value and sample. The most judged values of all time have labels, so one busy week seldom changes them."""
    named = origin_scores.most_judged(snapshot.session, field, MOST_ORIGINS)
    return _summed(
        ((value if value in named else origin_scores.OTHER, sample), tally)
        for value, is_audit, tally in origin_scores.tallies(snapshot.session, field, since)
        for sample in (("reviewed", "audit") if is_audit else ("reviewed",))
    )


def _by_scheme(codes: Mapping[str, Tally]) -> dict[str, Tally]:
    return _bounded(_summed((scheme_of(code), tally) for code, tally in codes.items()))


def _bounded(schemes: Mapping[str, Tally]) -> dict[str, Tally]:
    """The most used schemes, `other` for the rest, and `all`."""
    named = set(most_used(schemes, MOST_SCHEMES)) - {ALL_SCHEMES}
    return _summed(
        (label, tally)
        for scheme, tally in schemes.items()
        for label in (ALL_SCHEMES, scheme if scheme in named else "other")
    )


def _summed(tallies: Iterable[tuple[Name, Tally]]) -> dict[Name, Tally]:
    sums: defaultdict[Name, Tally] = defaultdict(Tally)
    for name, tally in tallies:
        sums[name] += tally
    return sums


def _shares(prefix: str, scope: str, labels: Labels, tallies: Mapping[Key, Tally]) -> Iterator[Metric]:
    for share in ("precision", "recall", "f1"):
        values = {key: value for key, tally in tallies.items() if (value := getattr(tally, share)) is not None}
        yield gauges(prefix + share, f"{share.capitalize()} {scope}.", labels, values)


def _counts(prefix: str, labels: Labels, tallies: Mapping[Key, Tally]) -> Metric:
    counts = {(*key, kind): getattr(each, kind) for key, each in tallies.items() for kind in Tally.__struct_fields__}
    return gauges(f"{prefix}judged_codes", "The counts behind precision and recall.", (*labels, "outcome"), counts)
