"""Declares commands. Adds two things to Typer: shared groups of options, and an environment variable for each."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, TypeVar, get_args

import typer
from typer.models import OptionInfo

Command = TypeVar("Command", bound=Callable[..., None])

app = typer.Typer(
    help="Gives news stories their classification codes, from the stories that editors have already coded.",
    add_completion=False,
    context_settings={"max_content_width": 120},
    pretty_exceptions_enable=False,
)


@dataclass(frozen=True)
class BuiltBy:
    """Marks a parameter as the result of `build`, whose own parameters become options of the command."""

    build: Callable[..., Any]


def in_panel(panel: str, text: str, metavar: str | None = None, *flags: str) -> Any:
    """An option that belongs to the group `panel` in the help."""
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel)


def command(name: str | None = None, group: typer.Typer = app) -> Callable[[Command], Command]:
    def declare(function: Command) -> Command:
        @wraps(function)
        def run(**values: Any) -> None:
            _call(function, values)

        parameters = _parameters(function)
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        group.command(name)(run)
        return function

    return declare


def _builder(parameter: inspect.Parameter) -> Callable[..., Any] | None:
    return next((mark.build for mark in get_args(parameter.annotation) if isinstance(mark, BuiltBy)), None)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    found = []
    for parameter in inspect.signature(function).parameters.values():
        build = _builder(parameter)
        found += _parameters(build) if build else [_with_envvar(parameter)]
    return found


def _with_envvar(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, mark = get_args(parameter.annotation)
    if isinstance(mark, OptionInfo):
        # Inside Annotated, Typer keeps an option's first flag in `default`.
        flag = mark.default if isinstance(mark.default, str) else parameter.name
        mark = copy.copy(mark)
        mark.envvar = "WIRECODER_" + flag.lstrip("-").replace("-", "_").upper()
        mark.show_envvar = False
    return parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, mark])


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    return function(
        **{
            name: _call(build, values) if (build := _builder(parameter)) else values[name]
            for name, parameter in inspect.signature(function).parameters.items()
        }
    )
