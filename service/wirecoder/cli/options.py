"""The groups of options that commands share."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from platformdirs import user_data_path

from wirecoder.brokers.connection import Connection, Security, Topics
from wirecoder.cli.app import BuiltBy
from wirecoder.errors import WirecoderError
from wirecoder.recipe import ALL_SCHEMES, Method, Recipe


def _in(panel: str, text: str, metavar: str | None = None, *spellings: str) -> Any:
    return typer.Option(*spellings, help=text, metavar=metavar, rich_help_panel=panel)


def _security(
    tls: Annotated[bool, _in("Security", "Reach Kafka over TLS.", None, "--tls")] = False,
    tls_ca: Annotated[Path | None, _in("Security", "Trust this authority, not the system's.", "FILE")] = None,
    tls_cert: Annotated[Path | None, _in("Security", "The client's certificate, for mutual TLS.", "FILE")] = None,
    tls_key: Annotated[Path | None, _in("Security", "The client's private key.", "FILE")] = None,
    tls_key_password: Annotated[str | None, _in("Security", "Best given as WIRECODER_TLS_KEY_PASSWORD.")] = None,
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None, _in("Security", "Log in to Kafka with SASL.")
    ] = None,
    sasl_username: Annotated[str | None, _in("Security", "The SASL user.")] = None,
    sasl_password: Annotated[str | None, _in("Security", "Best given as WIRECODER_SASL_PASSWORD.")] = None,
) -> Security:
    return Security(tls, tls_ca, tls_cert, tls_key, tls_key_password, sasl_mechanism, sasl_username, sasl_password)


def _renamed_topics(
    stories_topic: Annotated[str | None, _in("Topics", "Instead of PREFIX.stories.")] = None,
    assignments_topic: Annotated[str | None, _in("Topics", "Instead of PREFIX.assignments.")] = None,
    corrections_topic: Annotated[str | None, _in("Topics", "Instead of PREFIX.corrections.")] = None,
    training_topic: Annotated[str | None, _in("Topics", "Instead of PREFIX.training.")] = None,
    dead_letters_topic: Annotated[str | None, _in("Topics", "Instead of PREFIX.dead-letters.")] = None,
) -> dict[str, str]:
    given = {
        "stories": stories_topic,
        "assignments": assignments_topic,
        "corrections": corrections_topic,
        "training": training_topic,
        "dead_letters": dead_letters_topic,
    }
    return {role: name for role, name in given.items() if name}


def _connection(
    kafka: Annotated[str | None, _in("Broker", "Kafka's address. Default: the embedded broker.", "HOST:PORT")] = None,
    data: Annotated[Path | None, _in("Broker", "The data folder. Default: the user's own.", "DIR")] = None,
    prefix: Annotated[str, _in("Broker", "Begins the names of topics and groups.")] = "wirecoder",
    session_timeout: Annotated[
        float, _in("Broker", "How long Kafka waits for a silent replica.", "SECONDS")
    ] = Connection.session_timeout,
    *,
    renamed: Annotated[dict[str, str], BuiltBy(_renamed_topics)],
    security: Annotated[Security, BuiltBy(_security)],
) -> Connection:
    topics = replace(Topics.under(prefix), **renamed)
    return Connection(data or user_data_path("wirecoder"), kafka, prefix, topics, security, session_timeout)


def _targets(given: list[str] | None) -> dict[str, float]:
    targets = {}
    for target in given or []:
        scheme, _, share = target.rpartition("=")
        try:
            targets[scheme or ALL_SCHEMES] = float(share)
        except ValueError:
            raise WirecoderError(f"a target looks like 0.95 or topic=0.95, not {target!r}") from None
    return targets


def _tuning(
    neighbours: Annotated[int | None, _in("Model", "How many neighbours vote.", "K")] = None,
    threshold: Annotated[float | None, _in("Model", "The least score that earns a code. Default: best F1.")] = None,
    target_precision: Annotated[list[str] | None, _in("Model", "Such as 0.95 or topic=0.95.", "SHARE")] = None,
    target_recall: Annotated[list[str] | None, _in("Model", "Such as 0.9 or place=0.9.", "SHARE")] = None,
) -> Recipe:
    return Recipe("blend", neighbours, threshold, _targets(target_precision), _targets(target_recall))


TuningOptions = Annotated[Recipe, BuiltBy(_tuning)]


def _recipe(
    method: Annotated[Method, _in("Model", "How codes are chosen.")] = "blend", *, tuning: TuningOptions
) -> Recipe:
    return replace(tuning, method=method)


ConnectionOptions = Annotated[Connection, BuiltBy(_connection)]
RecipeOptions = Annotated[Recipe, BuiltBy(_recipe)]
