"""Precision, recall and F1 of the codes that stories were given, against the expected codes: the editors'."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product
from statistics import fmean

from msgspec import Struct

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.tally import Tally

Codings = Sequence[Collection[str]]
"""The codes of each story. Where they were given by the machine, the surest comes first."""


class Figures(Struct):
    """A tally with its precision, recall and F1. Each is 0 where its denominator is."""

    precision: float
    recall: float
    f1: float
    right: int
    wrong: int
    missed: int

    @classmethod
    def of(cls, tally: Tally) -> "Figures":
        shares = (tally.precision or 0.0, tally.recall or 0.0, tally.f1 or 0.0)
        return cls(*shares, tally.right, tally.wrong, tally.missed)

    @property
    def expected(self) -> int:
        return self.right + self.missed


class Scorecard(Struct):
    """`macro_f1` is the mean over the codes that are expected for at least one story.

    `accuracy` is the share of stories whose first code is right, and is None unless each actual one expected code.
    """

    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    accuracy: float | None
    schemes: dict[str, Figures]
    codes: dict[str, Figures]


class Confusion(Struct):
    """`stories` counts those in which `missed` was missed while `given`, of the same scheme, was wrongly given."""

    missed: str
    given: str
    stories: int


def score(given: Codings, expected: Codings) -> Scorecard:
    by_code = _tallies(given, expected)
    by_scheme: dict[str, Tally] = {}
    for code, tally in by_code.items():
        by_scheme[scheme_of(code)] = by_scheme.get(scheme_of(code), Tally()) + tally
    overall = Figures.of(sum(by_scheme.values(), Tally()))
    codes = {code: Figures.of(tally) for code, tally in by_code.items()}
    return Scorecard(
        precision=overall.precision,
        recall=overall.recall,
        micro_f1=overall.f1,
        macro_f1=fmean([figures.f1 for figures in codes.values() if figures.expected] or [0.0]),
        accuracy=_accuracy(given, expected),
        schemes={scheme: Figures.of(tally) for scheme, tally in by_scheme.items()},
        codes=codes,
    )


def most_confused(given: Codings, expected: Codings, limit: int) -> list[Confusion]:
    pairs = Counter(
        (missed, wrong)
        for actual, wanted in zip(map(set, given), map(set, expected), strict=True)
        for missed, wrong in product(wanted - actual, actual - wanted)
        if scheme_of(missed) == scheme_of(wrong)
    )
    return [Confusion(*pair, pairs[pair]) for pair in sorted(pairs, key=lambda pair: (-pairs[pair], pair))[:limit]]


def worst_codes(card: Scorecard, limit: int) -> dict[str, Figures]:
    """The codes with most mistakes. Ranking by F1 instead would list only rare codes, which matter little."""
    mistakes = {code: figures.wrong + figures.missed for code, figures in card.codes.items()}
    worst = sorted(mistakes, key=lambda code: -mistakes[code])[:limit]
    return {code: card.codes[code] for code in worst if mistakes[code]}


def _tallies(given: Codings, expected: Codings) -> dict[str, Tally]:
    right, wrong, missed = Counter[str](), Counter[str](), Counter[str]()
    for actual, wanted in zip(map(set, given), map(set, expected), strict=True):
        right.update(actual & wanted)
        wrong.update(actual - wanted)
        missed.update(wanted - actual)
    return {code: Tally(right[code], wrong[code], missed[code]) for code in sorted({*right, *wrong, *missed})}


def _accuracy(given: Codings, expected: Codings) -> float | None:
    if {len(set(wanted)) for wanted in expected} != {1}:
        return None
    return fmean(next(iter(actual), None) in wanted for actual, wanted in zip(given, expected, strict=True))
