"""The groups of options that commands share."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from platformdirs import user_cache_path, user_data_path

from wirecoder.brokers.connection import Compression, Connection, Topics
from wirecoder.classifier.recipe import ALL_SCHEMES, Method, Recipe
from wirecoder.cli.access import RegistryOptions, SecurityOptions
from wirecoder.cli.app import BuiltBy
from wirecoder.cli.app import in_panel as in_panel
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.formats.mapping import FieldMapping
from wirecoder.pretrained.models import Choice
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.analysis.sources import Sources
    from wirecoder.domain.rules.rule import Rules


def _renamed_topics(
    stories_topic: Annotated[str | None, in_panel("Topics", "Instead of PREFIX.stories.")] = None,
    assignments_topic: Annotated[str | None, in_panel("Topics", "Instead of PREFIX.assignments.")] = None,
    corrections_topic: Annotated[str | None, in_panel("Topics", "Instead of PREFIX.corrections.")] = None,
    training_topic: Annotated[str | None, in_panel("Topics", "Instead of PREFIX.training.")] = None,
    dead_letters_topic: Annotated[str | None, in_panel("Topics", "Instead of PREFIX.dead-letters.")] = None,
    enriched_topic: Annotated[str | None, in_panel("Topics", "Publish each story again, with its codes.")] = None,
    final_topic: Annotated[str | None, in_panel("Topics", "Learn from the stories that the CMS publishes.")] = None,
) -> dict[str, str]:
    given = {
        "stories": stories_topic,
        "assignments": assignments_topic,
        "corrections": corrections_topic,
        "training": training_topic,
        "dead_letters": dead_letters_topic,
        "enriched": enriched_topic,
        "final": final_topic,
    }
    return {role: name for role, name in given.items() if name}


def _connection(
    kafka: Annotated[
        str | None, in_panel("Broker", "Kafka's address. Default: the embedded broker.", "HOST:PORT")
    ] = None,
    data: Annotated[Path | None, in_panel("Broker", "The data folder. Default: the user's own.", "DIR")] = None,
    prefix: Annotated[str, in_panel("Broker", "Begins the names of topics and groups.")] = "wirecoder",
    session_timeout: Annotated[
        float, in_panel("Broker", "How long Kafka waits for a silent replica.", "SECONDS")
    ] = Connection.session_timeout,
    compression: Annotated[Compression, in_panel("Broker", "Of what is written to Kafka.")] = Connection.compression,
    replication_factor: Annotated[
        int | None, in_panel("Broker", "Of the topics that are created. Default: the cluster's.", "N")
    ] = None,
    *,
    renamed: Annotated[dict[str, str], BuiltBy(_renamed_topics)],
    security: SecurityOptions,
    registry: RegistryOptions,
) -> Connection:
    topics = replace(Topics.under(prefix), **renamed)
    data = data or user_data_path("wirecoder")
    return Connection(data, kafka, prefix, topics, security, session_timeout, compression, replication_factor, registry)


def targets_of(given: list[str] | None) -> dict[str, float]:
    targets = {}
    for target in given or []:
        scheme, _, share = target.rpartition("=")
        try:
            targets[scheme or ALL_SCHEMES] = float(share)
        except ValueError:
            raise WirecoderError(f"a target looks like 0.95 or topic=0.95, not {target!r}") from None
    return targets


def _tuning(
    neighbours: Annotated[int | None, in_panel("Model", "How many neighbours vote.", "K")] = None,
    threshold: Annotated[
        float | None, in_panel("Model", "The least score that earns a code. Default: best F1.")
    ] = None,
    target_precision: Annotated[list[str] | None, in_panel("Model", "Such as 0.95 or topic=0.95.", "SHARE")] = None,
    target_recall: Annotated[list[str] | None, in_panel("Model", "Such as 0.9 or place=0.9.", "SHARE")] = None,
) -> Recipe:
    return Recipe("blend", neighbours, threshold, targets_of(target_precision), targets_of(target_recall))


TuningOptions = Annotated[Recipe, BuiltBy(_tuning)]


def _recipe(
    method: Annotated[Method, in_panel("Model", "How codes are chosen.")] = "blend", *, tuning: TuningOptions
) -> Recipe:
    return replace(tuning, method=method)


def _mapping(
    field: Annotated[
        list[str] | None,
        in_panel(
            "Input", "Where a field lies, such as headline=data.title, or a setting such as separator=#.", "FIELD=PATH"
        ),
    ] = None,
) -> FieldMapping | None:
    return FieldMapping.parse(field) if field else None


def _vocabulary(
    vocabulary: Annotated[
        list[Path] | None, in_panel("Vocabulary", "Codes with their labels, blocks and matches. Repeatable.", "FILE")
    ] = None,
    language: Annotated[str, in_panel("Vocabulary", "The language of the labels.")] = "en",
) -> Vocabulary:
    if not vocabulary:
        return Vocabulary()
    from wirecoder.formats.vocabulary.readers import read_vocabulary

    return read_vocabulary(vocabulary, language)


def _rules(
    rules: Annotated[Path | None, in_panel("Vocabulary", "Editorial rules, in TOML.", "FILE")] = None,
) -> "Rules | None":
    if not rules:
        return None
    from wirecoder.formats.rules import read_rules

    return read_rules(rules)


MeaningModel = Annotated[
    str | None, in_panel("Meaning", "A model on the Hugging Face hub, or a folder. Default: by language.", "NAME|DIR")
]


def _meaning(
    meaning: Annotated[bool, in_panel("Meaning", "Let a pretrained model teach the fit.", None, "--meaning")] = False,
    meaning_model: MeaningModel = None,
) -> Choice | None:
    return Choice.checked(meaning_model) if meaning or meaning_model else None


def sources_of(
    vocabulary: Vocabulary, meaning: Choice | None, uncoded: list[Path] | None, mapping: FieldMapping | None
) -> "Sources":
    from wirecoder.analysis.sources import Sources
    from wirecoder.formats.archive import read_story_files
    from wirecoder.pretrained.meaning import Meaning

    if meaning is None:
        if uncoded:
            raise WirecoderError("--uncoded needs --meaning, which is what codes those stories")
        return Sources(vocabulary)
    stories = list(read_story_files(uncoded, mapping)) if uncoded else []
    return Sources(vocabulary, Meaning(meaning.model, user_cache_path("wirecoder") / "meaning"), stories)


def seconds(duration: str, option: str) -> float:
    """`90s`, `15m`, `2h` or `30d`; a bare number is seconds."""
    found = re.fullmatch(
        r"(\d+\.?\d*|\.\d+) *(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?)?", duration.strip().lower()
    )
    if not found or not float(found[1]):
        raise WirecoderError(f"{option} takes a length of time such as 90s, 15m, 2h or 30d, not {duration!r}")
    return float(found[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[(found[2] or "s")[0]]


Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Files or folders; may be gzipped, or - for standard input.")
]
MappingOptions = Annotated[FieldMapping | None, BuiltBy(_mapping)]
ConnectionOptions = Annotated[Connection, BuiltBy(_connection)]
MeaningOptions = Annotated[Choice | None, BuiltBy(_meaning)]
VocabularyOptions = Annotated[Vocabulary, BuiltBy(_vocabulary)]
RulesOptions = Annotated["Rules | None", BuiltBy(_rules)]
Uncoded = Annotated[
    list[Path] | None, in_panel("Meaning", "Uncoded stories for --meaning to learn from. Repeatable.", "FILE")
]
RecipeOptions = Annotated[Recipe, BuiltBy(_recipe)]
