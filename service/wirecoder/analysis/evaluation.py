"""Fits a model on some stories and reports how well it codes others."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from time import perf_counter

from msgspec import Struct, field, structs

from wirecoder.analysis.curves import Bin, Cutoff, Ranking, calibration, calibration_error
from wirecoder.analysis.replay import Replay, Schedule, compare, replay
from wirecoder.analysis.rule_effects import RuleEffect, rule_effects
from wirecoder.analysis.scoring import Confusion, Scorecard, most_confused, score
from wirecoder.analysis.sources import NO_SOURCES, Sources
from wirecoder.analysis.split import Split, shuffled
from wirecoder.classifier.coder import Coder
from wirecoder.classifier.recipe import Method, Recipe
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.support.progress import Progress, silent

CONFUSIONS = 15
RARE_CODE = 10
"""A code with at most this many training stories is rare."""

CURVE_POINTS = 100
LEARNING_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
MEANING_SIZES, CURVE_UNCODED = (0, 50, 200, 1000, 3000, 10_000), 5000
SWEPT_NEIGHBOURS = (1, 3, 5, 11, 30, 60)
SWEPT_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)

SWEPT_VOTES = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0)
"""The thresholds to try where a score is a sum of votes, which can pass 1."""


@dataclass(frozen=True)
class Extras:
    """What to measure beyond one fit and one classification. Each costs further fits."""

    sweep: bool = False
    curves: bool = False
    replay: Schedule | None = None


class SweepRow(Struct):
    """The results for one number of neighbours: at the threshold that the fit chose (`tuned`), and at others."""

    neighbours: int
    tuned: Cutoff
    cuts: list[Cutoff]


class LearningPoint(Struct, omit_defaults=True):
    """The results of a model that was fitted on only this number of `stories`."""

    stories: int
    micro_f1: float
    macro_f1: float
    micro_f1_without_meaning: float | None = None


class Evaluation(Scorecard, omit_defaults=True):
    method: Method
    threshold: float
    abstained: int
    calibration_error: float | None
    rare_calibration_error: float | None
    calibration: list[Bin]
    findings: list[str]
    confused: list[Confusion]
    fit_seconds: float
    classify_seconds: float
    sweep: list[SweepRow] = field(default_factory=list)
    precision_recall: list[Cutoff] = field(default_factory=list)
    learning_curve: list[LearningPoint] = field(default_factory=list)
    replay: Replay | None = None
    rules: list[RuleEffect] = field(default_factory=list)


def evaluate(
    dataset: Split, recipe: Recipe, extras: Extras, progress: Progress = silent, sources: Sources = NO_SOURCES
) -> Evaluation:
    expected = dataset.expected
    started = perf_counter()
    coder = sources.fit(dataset.train, recipe, progress)
    fitted = perf_counter()
    given = _confidences(coder, dataset)
    classified = perf_counter()
    bins = calibration(given, expected)
    counts = Counter(code for story in dataset.train for code in story.codes)
    rare = [{code: value for code, value in codes.items() if counts[code] <= RARE_CODE} for codes in given]
    result = Evaluation(
        **structs.asdict(score(given, expected)),
        method=recipe.method,
        threshold=coder.threshold,
        abstained=given.count({}),
        calibration_error=calibration_error(bins),
        rare_calibration_error=calibration_error(calibration(rare, expected)),
        calibration=bins,
        findings=coder.findings,
        confused=most_confused(given, expected, CONFUSIONS),
        fit_seconds=fitted - started,
        classify_seconds=classified - fitted,
        rules=rule_effects(coder, dataset.test, expected),
    )
    if extras.sweep:
        result.sweep = _sweep(dataset, recipe, sources, progress)
    if extras.curves:
        result.precision_recall = Ranking(_scores(coder, dataset), expected).curve(CURVE_POINTS)
        whole = LearningPoint(len(dataset.train), result.micro_f1, result.macro_f1)
        result.learning_curve = [*_learning_curve(dataset, recipe, sources, progress), whole]
    if extras.replay:
        learning = replay(coder, recipe, dataset.train, dataset.test, extras.replay, progress, sources)
        learning = [[code for code in codes if scheme_of(code) in dataset.schemes] for codes in learning]
        result.replay = compare(given, learning, expected, extras.replay)
    return result


def _confidences(coder: Coder, dataset: Split) -> list[dict[str, float]]:
    assignments = coder.classify(dataset.test, reasons=False)
    return _judged(({each.code: each.confidence for each in assignment.codes} for assignment in assignments), dataset)


def _scores(coder: Coder, dataset: Split) -> list[dict[str, float]]:
    return _judged(coder.scores(dataset.test), dataset)


def _judged(stories: Iterable[dict[str, float]], dataset: Split) -> list[dict[str, float]]:
    return [{code: value for code, value in codes.items() if scheme_of(code) in dataset.schemes} for codes in stories]


def _sweep(dataset: Split, recipe: Recipe, sources: Sources, progress: Progress) -> list[SweepRow]:
    thresholds = SWEPT_VOTES if recipe.method == "mbr" else SWEPT_THRESHOLDS
    swept: list[SweepRow] = []
    # `centroid` uses no neighbours, so every row would be the same.
    counts = SWEPT_NEIGHBOURS[:1] if recipe.method == "centroid" else SWEPT_NEIGHBOURS
    for neighbours in counts:
        progress("Sweeping", len(swept), len(counts))
        coder = sources.fit(dataset.train, replace(recipe, neighbours=neighbours))
        card = score(_confidences(coder, dataset), dataset.expected)
        tuned = Cutoff(coder.threshold, card.precision, card.recall, card.micro_f1)
        swept.append(SweepRow(neighbours, tuned, Ranking(_scores(coder, dataset), dataset.expected).cuts(thresholds)))
    return swept


def _learning_curve(dataset: Split, recipe: Recipe, sources: Sources, progress: Progress) -> list[LearningPoint]:
    """With meaning and no uncoded stories, each point has the rest of the archive as those, without their codes."""

    def card_of(coder: Coder) -> Scorecard:
        return score(_confidences(coder, dataset), dataset.expected)

    stories = shuffled(dataset.train)
    sizes = sorted({int(len(stories) * share) for share in LEARNING_SHARES} - {0})
    if sources.meaning:
        sizes = [size for size in MEANING_SIZES if size < len(stories)]
    # With no vocabulary, the first point would have no codes to choose from.
    unlisted = {code for story in stories for code in story.codes if code not in sources.vocabulary}
    named = Vocabulary([*sources.vocabulary.concepts, *map(Concept, sorted(unlisted))])
    curve: list[LearningPoint] = []
    for size in sizes:
        progress("Drawing the learning curve", len(curve), len(sizes))
        coded, without = stories[:size], None
        card = card_of(Sources(sources.vocabulary, rules=sources.rules).fit(coded, recipe))
        if sources.meaning:
            taught = replace(sources, vocabulary=named, uncoded=sources.uncoded or stories[size:][-CURVE_UNCODED:])
            card, without = card_of(taught.fit(coded, recipe)), card.micro_f1
        curve.append(LearningPoint(size, card.micro_f1, card.macro_f1, without))
    return curve
