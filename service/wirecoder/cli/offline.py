"""The commands that need no broker: `fit` and `classify`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from wirecoder.classifier.recipe import Recipe
from wirecoder.cli.app import command
from wirecoder.cli.enriching import EnrichedOptions, write_enriched
from wirecoder.cli.options import (
    Files,
    MappingOptions,
    MeaningOptions,
    RecipeOptions,
    RulesOptions,
    Uncoded,
    VocabularyOptions,
    in_panel,
    sources_of,
)
from wirecoder.cli.terminal import print_json_lines, progress_bar, remark
from wirecoder.domain.messages import Story
from wirecoder.formats.mapping import FieldMapping
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.analysis.sources import Sources
    from wirecoder.classifier.coder import Coder
    from wirecoder.pretrained.models import Choice

Item = TypeVar("Item")


def fitted(
    archives: Sequence[Path], recipe: Recipe, mapping: FieldMapping | None, sources: "Sources", *, explain: bool = False
) -> "Coder":
    """With `explain`, says all that was understood in the archives, and otherwise only what was skipped or guessed."""
    from wirecoder.formats.archive import read_archive
    from wirecoder.formats.report import Report

    if not (archives or (sources.meaning and sources.vocabulary.labels())):
        raise WirecoderError("give an archive of coded stories, or else --meaning and --vocabulary FILE")
    report = Report()
    with progress_bar() as progress:
        coder = sources.fit(read_archive(archives, mapping, report) if archives else (), recipe, progress)
    if sources.meaning and not coder.is_provisional:
        remark(
            "--meaning added nothing. It helps with --uncoded stories where the archive is small or lacks a language."
        )
    if not archives:
        return coder
    for line in report.lines() if explain or not len(coder) else report.warnings():
        remark(line)
    if left_out := report.stories - len(coder):
        remark(f"Left out {left_out:,} rows that are held, killed, outdated or without words.")
    for finding in coder.findings if explain else ():
        remark(f"{finding}.")
    if not len(coder):
        raise WirecoderError(f"no story to learn from in {', '.join(map(str, archives))}")
    return coder


@command()
def fit(
    archives: Annotated[
        list[Path] | None, typer.Argument(metavar="[ARCHIVE...]", help="Files or folders of coded stories.")
    ] = None,
    *,
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    vocabulary: VocabularyOptions,
    rules: RulesOptions,
    meaning: MeaningOptions,
    uncoded: Uncoded = None,
    recipe: RecipeOptions,
    mapping: MappingOptions,
) -> None:
    """Fit a model to an archive and save it, with any vocabulary and rules."""
    from wirecoder.domain.rules.checking import check_rules

    if rules:
        check_rules(rules, vocabulary)  # As much as can be refused before a long fit.
    coder = fitted(archives or [], recipe, mapping, sources_of(vocabulary, meaning, uncoded, mapping), explain=True)
    (coder.with_rules(rules) if rules else coder).save(output)
    if taught := len(coder.provisional_ids):
        remark(f"Learnt from {taught:,} texts that a pretrained model coded provisionally.")
    remark(f"Fitted {len(coder):,} stories with {len(coder.codes):,} codes, and saved the model in {output}.")


@command()
def classify(
    files: Files,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A model saved by `fit`.")] = None,
    archive: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Coded stories to fit first.")] = None,
    no_reasons: Annotated[bool, typer.Option("--no-reasons", help="Leave out words and neighbours.")] = False,
    ancestors: Annotated[bool, in_panel("Vocabulary", "Add each code's ancestors.", None, "--ancestors")] = False,
    *,
    enriched: EnrichedOptions,
    vocabulary: VocabularyOptions,
    rules: RulesOptions,
    meaning: MeaningOptions,
    uncoded: Uncoded = None,
    recipe: RecipeOptions,
    mapping: MappingOptions,
) -> None:
    """Print each story's assignment as a line of JSON, in the order of the input."""
    from wirecoder.formats.archive import read_story_files

    if (model and archive) or not (model or archive or meaning):
        raise WirecoderError("give either --model DIR or --archive FILE, or with neither --meaning and --vocabulary")

    def coder_for(stories: Iterable[Story]) -> "Coder":
        if model:
            coder = _loaded(model, recipe, meaning, uncoded)
        else:
            sources = sources_of(vocabulary, meaning, uncoded, mapping)
            # With --meaning, the stories in hand are uncoded too, and the best guide to themselves.
            sources = replace(sources, uncoded=[*sources.uncoded, *stories]) if meaning else sources
            coder = fitted(archive or [], recipe, mapping, sources)
        coder = coder.with_vocabulary(vocabulary or coder.vocabulary, ancestors=ancestors)
        return coder if rules is None else coder.with_rules(rules)

    def rereadable(items: Iterable[Item]) -> Iterable[Item]:
        """Standard input cannot be read twice."""
        return list(items) if meaning and not model else items

    if enriched:
        from wirecoder.formats.message_files import read_message_files

        messages = rereadable(read_message_files(files, mapping))
        write_enriched(messages, coder_for(story for each in messages for story in each.stories), mapping, enriched)
    else:
        stories = rereadable(read_story_files(files, mapping))
        _print_assignments(stories, coder_for(stories), reasons=not no_reasons)


def _loaded(model: Path, recipe: Recipe, meaning: "Choice | None", uncoded: list[Path] | None) -> "Coder":
    """The other arguments are options that only a fit can use."""
    from wirecoder.classifier.coder import Coder

    if uncoded:
        raise WirecoderError("a saved model learns nothing more: give --meaning and --uncoded to `fit`")
    coder = Coder.load(model)
    if meaning and not coder.is_provisional:
        remark("--meaning has no effect on a saved model: give it to `fit`.")
    if recipe not in (Recipe(), coder.recipe):
        raise WirecoderError("a saved model keeps the method and thresholds it was fitted with: give those to `fit`")
    return coder


def _print_assignments(stories: Iterable[Story], coder: "Coder", *, reasons: bool) -> None:
    from wirecoder.classifier.index.intake import batches

    with progress_bar() as progress:
        done = 0
        for batch in batches(stories):
            print_json_lines(coder.classify(batch, reasons=reasons))
            done += len(batch)
            progress("Coding", done, None)
