"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys
from importlib import import_module

from wirecoder.support.errors import WirecoderError

COMMAND_MODULES: list[str] = [
    "serve",
    "importing",
    "store",
    "rules",
    "imports",
    "backup",
    "models",
    "stream",
    "offline",
    "evaluate",
    "matching",
    "panel",
    "cluster",
    "search",
    "suspects",
]


def main() -> None:
    import typer

    from wirecoder.cli.app import app

    # Results are UTF-8 in any locale, as the files that they may be read back from must be.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    for module in COMMAND_MODULES:
        import_module(f"wirecoder.cli.{module}")
    commands = typer.main.get_command(app)
    commands.rich_markup_mode = None  # type: ignore[attr-defined]  # Loading Rich would double the time of `--help`.
    try:
        sys.exit(commands(sys.argv[1:] or ["--help"], prog_name="wirecoder", standalone_mode=False))
    except typer.TyperException as error:
        print(f"wirecoder: {error.format_message()}", file=sys.stderr)
        sys.exit(2)
    except WirecoderError as error:
        sys.exit(f"wirecoder: {error}")
    except OSError as error:
        sys.exit(f"wirecoder: {error.filename}: {error.strerror}" if error.filename else f"wirecoder: {error}")
