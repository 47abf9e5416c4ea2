"""Results as rows of text, which the terminal and the report both show."""

from collections.abc import Mapping, Sequence

from msgspec.structs import astuple

from wirecoder.analysis.evaluation import Evaluation
from wirecoder.analysis.replay import Replay
from wirecoder.analysis.scoring import Figures, worst_codes
from wirecoder.analysis.split import Split
from wirecoder.analysis.table import Table, percent

WORST_CODES = 15


def tested_on(dataset: Split) -> str:
    count = f"{len(dataset.test):,}"
    which = {"time": f"the latest {count}", "random": f"a random {count}", "given": f"the {count} given"}[dataset.split]
    return f"Fitted on {len(dataset.train):,} stories and tested on {which}. Shares are percentages."


def tables(results: Sequence[Evaluation], every_code: bool) -> list[Table]:
    """Tables of every method overall and by scheme, and of the first method by code."""
    codes = by_code(results[0]) if every_code else worst(results[0])
    extra = (table for result in results for table in extra_tables(result))
    return [
        table
        for table in (overall(results), findings(results[0]), *map(by_scheme, results), codes, *extra)
        if table.rows
    ]


def overall(results: Sequence[Evaluation]) -> Table:
    def gap(error: float | None) -> str:
        return "–" if error is None else f"{error:.3f}"

    rows = [
        ["precision", *(percent(each.precision) for each in results)],
        ["recall", *(percent(each.recall) for each in results)],
        ["micro-F1", *(percent(each.micro_f1) for each in results)],
        ["macro-F1", *(percent(each.macro_f1) for each in results)],
        *([["accuracy", *(percent(each.accuracy) for each in results)]] if results[0].accuracy is not None else []),
        ["calibration error", *(gap(each.calibration_error) for each in results)],
        ["the same, for rare codes", *(gap(each.rare_calibration_error) for each in results)],
        ["stories given no code", *(f"{each.abstained:,}" for each in results)],
        ["threshold", *(f"{each.threshold:.3f}" for each in results)],
        ["seconds to fit", *(f"{each.fit_seconds:.1f}" for each in results)],
    ]
    return Table("Overall", ["", *(each.method for each in results)], rows)


def findings(result: Evaluation) -> Table:
    return Table("How the archive was coded", ["the fit found that"], [[each] for each in result.findings])


def by_scheme(result: Evaluation) -> Table:
    return _figures(f"By scheme ({result.method})", "scheme", result.schemes)


def by_code(result: Evaluation) -> Table:
    return _figures(f"By code ({result.method})", "code", result.codes)


def worst(result: Evaluation) -> Table:
    return _figures(f"Codes with most mistakes ({result.method})", "code", worst_codes(result, WORST_CODES))


def confused(result: Evaluation) -> Table:
    rows = [[each.missed, each.given, f"{each.stories:,}"] for each in result.confused]
    return Table(f"Most confused codes ({result.method})", ["missed", "given instead", "stories"], rows, names=2)


def extra_tables(result: Evaluation) -> list[Table]:
    """The rules, the learning curve with meaning, the sweep and the replay, where they were asked for."""
    with_meaning = any(each.micro_f1_without_meaning is not None for each in result.learning_curve)
    return (
        ([_rules(result)] if result.rules else [])
        + ([_learning_curve(result)] if with_meaning else [])
        + ([_sweep(result)] if result.sweep else [])
        + ([_replay(result, result.replay)] if result.replay else [])
    )


def _rules(result: Evaluation) -> Table:
    rows = [[each.rule, *(f"{count:,}" for count in astuple(each)[1:])] for each in result.rules]
    headings = ["rule", "added", "rightly", "removed", "rightly", "suggested", "rightly"]
    return Table(f"Codes that each rule changed ({result.method})", headings, rows)


def _learning_curve(result: Evaluation) -> Table:
    rows = [
        [f"{each.stories:,}", percent(each.micro_f1), percent(each.micro_f1_without_meaning)]
        for each in result.learning_curve
    ]
    return Table(f"Micro-F1 by coded stories ({result.method})", ["stories", "with meaning", "without"], rows)


def _sweep(result: Evaluation) -> Table:
    headings = ["k", *(f"{cut.threshold:g}" for cut in result.sweep[0].cuts), "tuned"]
    rows = [
        [
            "–" if result.method == "centroid" else str(row.neighbours),
            *(percent(cut.micro_f1) for cut in row.cuts),
            f"{percent(row.tuned.micro_f1)} at {row.tuned.threshold:.2f}",
        ]
        for row in result.sweep
    ]
    return Table(f"Micro-F1 by neighbours and threshold ({result.method})", headings, rows)


def _replay(frozen: Evaluation, learning: Replay) -> Table:
    models: dict[str, Evaluation | Replay] = {"frozen": frozen, "learning": learning}
    rows = [
        [name, *map(percent, (model.precision, model.recall, model.micro_f1, model.macro_f1))]
        for name, model in models.items()
    ]
    title = f"Replay ({frozen.method}; corrections {learning.delay:,} stories late; refits: {learning.refits})"
    return Table(title, ["model", "precision", "recall", "micro-F1", "macro-F1"], rows)


def _figures(title: str, heading: str, figures: Mapping[str, Figures]) -> Table:
    rows = [
        [
            name,
            percent(each.precision if each.right + each.wrong else None),
            percent(each.recall if each.expected else None),
            percent(each.f1),
            *(f"{count:,}" for count in (each.right, each.wrong, each.missed)),
        ]
        for name, each in figures.items()
    ]
    return Table(title, [heading, "precision", "recall", "F1", "right", "wrong", "missed"], rows)
