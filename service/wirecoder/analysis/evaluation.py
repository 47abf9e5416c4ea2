"""Fits a model on some stories and reports how well it codes others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

from msgspec import Struct, field, structs

from wirecoder.analysis.curves import Bin, Cut, Ranking, calibration, calibration_error
from wirecoder.analysis.replay import Replay, Schedule, compare, replay
from wirecoder.analysis.scoring import Confusion, Scorecard, most_confused, score
from wirecoder.analysis.split import Sides, shuffled
from wirecoder.classifier.coder import Coder
from wirecoder.classifier.recipe import Method, Recipe
from wirecoder.domain.messages import CodedStory
from wirecoder.support.progress import Progress, silent

CONFUSIONS = 15
CURVE_POINTS = 100
LEARNING_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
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


class Swept(Struct):
    """One number of neighbours: at the threshold that the fit chose, and at others."""

    neighbours: int
    tuned: Cut
    cuts: list[Cut]


class Learned(Struct):
    """How well a model does that was fitted on only so many `stories`."""

    stories: int
    micro_f1: float
    macro_f1: float


class Evaluation(Scorecard, omit_defaults=True):
    method: Method
    threshold: float
    abstained: int
    calibration_error: float | None
    calibration: list[Bin]
    confused: list[Confusion]
    fit_seconds: float
    classify_seconds: float
    sweep: list[Swept] = field(default_factory=list)
    precision_recall: list[Cut] = field(default_factory=list)
    learning_curve: list[Learned] = field(default_factory=list)
    replay: Replay | None = None


def evaluate(sides: Sides, recipe: Recipe, extras: Extras, progress: Progress = silent) -> Evaluation:
    deserved = sides.deserved
    started = perf_counter()
    coder = Coder.fit(sides.train, recipe, progress=progress)
    fitted = perf_counter()
    given = _confidences(coder, sides.test)
    classified = perf_counter()
    bins = calibration(given, deserved)
    result = Evaluation(
        **structs.asdict(score(given, deserved)),
        method=recipe.method,
        threshold=coder.threshold,
        abstained=given.count({}),
        calibration_error=calibration_error(bins),
        calibration=bins,
        confused=most_confused(given, deserved, CONFUSIONS),
        fit_seconds=fitted - started,
        classify_seconds=classified - fitted,
    )
    if extras.sweep:
        result.sweep = _sweep(sides, recipe, progress)
    if extras.curves:
        result.precision_recall = Ranking(coder.scores(sides.test), deserved).curve(CURVE_POINTS)
        whole = Learned(len(sides.train), result.micro_f1, result.macro_f1)
        result.learning_curve = [*_learning_curve(sides, recipe, progress), whole]
    if extras.replay:
        learning = replay(coder, recipe, sides.train, sides.test, extras.replay, progress)
        result.replay = compare(given, learning, deserved, extras.replay)
    return result


def _confidences(coder: Coder, stories: Sequence[CodedStory]) -> list[dict[str, float]]:
    assignments = coder.classify(stories, reasons=False)
    return [{each.code: each.confidence for each in assignment.codes} for assignment in assignments]


def _sweep(sides: Sides, recipe: Recipe, progress: Progress) -> list[Swept]:
    thresholds = SWEPT_VOTES if recipe.method == "mbr" else SWEPT_THRESHOLDS
    swept: list[Swept] = []
    # No neighbour votes in `centroid`, so one row says all that there is to say.
    counts = SWEPT_NEIGHBOURS[:1] if recipe.method == "centroid" else SWEPT_NEIGHBOURS
    for neighbours in counts:
        progress("Sweeping", len(swept), len(counts))
        coder = Coder.fit(sides.train, replace(recipe, neighbours=neighbours))
        card = score(_confidences(coder, sides.test), sides.deserved)
        tuned = Cut(coder.threshold, card.precision, card.recall, card.micro_f1)
        swept.append(Swept(neighbours, tuned, Ranking(coder.scores(sides.test), sides.deserved).cuts(thresholds)))
    return swept


def _learning_curve(sides: Sides, recipe: Recipe, progress: Progress) -> list[Learned]:
    stories = shuffled(sides.train)
    sizes = sorted({int(len(stories) * share) for share in LEARNING_SHARES} - {0})
    curve: list[Learned] = []
    for size in sizes:
        progress("Drawing the learning curve", len(curve), len(sizes))
        card = score(_confidences(Coder.fit(stories[:size], recipe), sides.test), sides.deserved)
        curve.append(Learned(size, card.micro_f1, card.macro_f1))
    return curve
