"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys
from importlib import import_module

from wirecoder.support.collector import collect_less_often
from wirecoder.support.errors import WirecoderError

COMMAND_MODULES: dict[str, tuple[str, ...]] = {
    "serve": ("serve", "demo"),
    "importing": ("import",),
    "store": ("export", "undo", "vocabulary"),
    "rules": ("rules",),
    "imports": ("imports",),
    "backup": ("backup", "restore"),
    "models": ("models",),
    "stream": ("send", "correct", "tail", "dead-letters"),
    "offline": ("fit", "classify"),
    "evaluate": ("evaluate",),
    "matching": ("map",),
    "panel": ("panel",),
    "cluster": ("cluster",),
    "search": ("search",),
    "suspects": ("suspects",),
}
"""With the commands of each, so that running one loads no other module."""


def main() -> None:
    collect_less_often()

    import typer

    from wirecoder.cli.app import app

    # Results are UTF-8 in any locale, as the files that they may be read back from must be.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:] or ["--help"]
    for module in [module for module, names in COMMAND_MODULES.items() if arguments[0] in names] or COMMAND_MODULES:
        import_module(f"wirecoder.cli.{module}")
    commands = typer.main.get_group(app)
    commands.rich_markup_mode = None  # Loading Rich would double the time of `--help`.
    try:
        sys.exit(commands(arguments, prog_name="wirecoder", standalone_mode=False))
    except typer.TyperException as error:
        print(f"wirecoder: {error.format_message()}", file=sys.stderr)
        sys.exit(2)
    except WirecoderError as error:
        sys.exit(f"wirecoder: {error}")
    except OSError as error:
        sys.exit(f"wirecoder: {error.filename}: {error.strerror}" if error.filename else f"wirecoder: {error}")
