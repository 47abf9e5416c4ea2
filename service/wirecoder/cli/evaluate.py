"""`wirecoder evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import msgspec
import typer

from wirecoder.classifier.recipe import Method, Recipe
from wirecoder.cli.app import BuiltBy, command
from wirecoder.cli.options import (
    MappingOptions,
    MeaningOptions,
    RulesOptions,
    TuningOptions,
    Uncoded,
    VocabularyOptions,
    in_panel,
    sources_of,
)
from wirecoder.cli.terminal import print_json_lines, progress_bar, remark
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.analysis.evaluation import Evaluation
    from wirecoder.analysis.replay import Schedule
    from wirecoder.analysis.split import Split


def _recipes(
    method: Annotated[
        list[str] | None, in_panel("Model", "blend (the default), mbr, knn, centroid or all. Repeat it to compare.")
    ] = None,
    *,
    tuning: TuningOptions,
) -> list[Recipe]:
    names = [name.strip() for given in method or [tuning.method] for name in given.split(",")]
    methods = get_args(Method) if "all" in names else dict.fromkeys(names)
    return [replace(tuning, method=cast(Method, name)) for name in methods]


def _schedule(
    replay: Annotated[
        bool, in_panel("Replay", "Also stream the test stories, learning from each.", None, "--replay")
    ] = False,
    replay_delay: Annotated[int, in_panel("Replay", "How many stories late a correction arrives.", "N")] = 50,
    replay_refits: Annotated[int, in_panel("Replay", "How many refits to spread over the stream.", "N")] = 4,
) -> "Schedule | None":
    from wirecoder.analysis.replay import Schedule

    return Schedule(replay_delay, replay_refits) if replay else None


@command()
def evaluate(
    archives: Annotated[
        list[Path] | None, typer.Argument(metavar="[ARCHIVE...]", help="Files or folders of coded stories.")
    ] = None,
    test: Annotated[
        Path | None, in_panel("Test stories", "Test on these, and fit on the whole archive.", "FILE")
    ] = None,
    split: Annotated[
        Literal["time", "random"] | None, in_panel("Test stories", "Default: time, or random where there are no dates.")
    ] = None,
    test_share: Annotated[float, in_panel("Test stories", "How much of the archive a split tests on.", "SHARE")] = 0.2,
    as_json: Annotated[bool, in_panel("Output", "Print every figure as JSON.", None, "--json")] = False,
    by_code: Annotated[bool, in_panel("Output", "List every code, not just the worst.", None, "--by-code")] = False,
    sweep: Annotated[bool, in_panel("Output", "Also try other neighbours and thresholds.", None, "--sweep")] = False,
    report: Annotated[Path | None, in_panel("Output", "Also write a page with plots.", "FILE.html")] = None,
    *,
    schedule: Annotated["Schedule | None", BuiltBy(_schedule)],
    recipes: Annotated[list[Recipe], BuiltBy(_recipes)],
    vocabulary: VocabularyOptions,
    rules: RulesOptions,
    meaning: MeaningOptions,
    uncoded: Uncoded = None,
    mapping: MappingOptions,
) -> None:
    """Fit on part of an archive, and report precision and recall on stories that the model has not seen."""
    from wirecoder.analysis import evaluation, summary
    from wirecoder.analysis import split as splitting
    from wirecoder.analysis.report import page
    from wirecoder.domain.rules.checking import check_rules
    from wirecoder.domain.training_story import in_vocabulary
    from wirecoder.formats.archive import read_archive

    if not (archives or (test and meaning and vocabulary.labels())):
        raise WirecoderError("give an archive of coded stories, or else --test FILE, --meaning and --vocabulary FILE")
    if test and split:
        raise WirecoderError("give either --test FILE or --split, not both")
    if not 0 < test_share < 1:
        raise WirecoderError(f"--test-share must be between 0 and 1, such as 0.2, not {test_share}")
    if report and (report.suffix.lower() not in (".html", ".htm") or not report.parent.is_dir()):
        raise WirecoderError(f"--report takes a name that ends in .html, in a folder that exists, not {report}")

    extras = evaluation.Extras(sweep, curves=report is not None, replay=schedule)
    with progress_bar() as progress:
        progress("Reading stories", 0, None)
        sources = sources_of(vocabulary, meaning, uncoded, mapping)
        archive = list(in_vocabulary(read_archive(archives, mapping), vocabulary)) if archives else []
        given = list(in_vocabulary(read_archive([test], mapping), vocabulary)) if test else []
        if rules:
            check_rules(rules, vocabulary, {code for story in (*archive, *given) for code in story.codes})
            sources = replace(sources, rules=rules)
        dataset = (
            splitting.as_given(archive, given, needs_archive=bool(archives))
            if test
            else splitting.split(archive, split, test_share)
        )
        results = [evaluation.evaluate(dataset, recipe, extras, progress, sources) for recipe in recipes]

    _warn(dataset, sum(len({story.id for story in rows}) for rows in (archive, given)))
    if as_json:
        print_json_lines([_as_json(dataset, results)])
    else:
        print(summary.tested_on(dataset), *summary.tables(results, by_code), sep="\n\n")
    if report:
        name = ", ".join(path.name for path in archives or filter(None, [test]))
        report.write_text(page(name, summary.tested_on(dataset), results), encoding="utf-8", errors="replace")
        remark(f"Wrote {report}.")


def _warn(dataset: "Split", stories: int) -> None:
    if left_out := stories - len(dataset.train) - len(dataset.test):
        remark(f"Left out {left_out:,} held, canceled or replaced stories.")
    if seen := len({story.id for story in dataset.test} & {story.id for story in dataset.train}):
        remark(
            f"{seen:,} test stories have ids that are in the archive too. If they are the same, the figures flatter."
        )


def _as_json(dataset: "Split", results: "list[Evaluation]") -> dict[str, object]:
    first, *others = results
    sizes = {"split": dataset.split, "train_stories": len(dataset.train), "test_stories": len(dataset.test)}
    return {**sizes, **msgspec.to_builtins(first), "compared": others}
