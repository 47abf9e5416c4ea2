"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys
from importlib import import_module

from wirecoder.errors import WirecoderError

COMMAND_MODULES: list[str] = ["serve", "store", "stream", "offline", ]


def main() -> None:
    from wirecoder.cli.app import app

    for module in COMMAND_MODULES:
        import_module(f"wirecoder.cli.{module}")
    try:
        app()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except WirecoderError as error:
        sys.exit(f"wirecoder: {error}")
    except OSError as error:
        sys.exit(f"wirecoder: {error.filename}: {error.strerror}" if error.filename else f"wirecoder: {error}")
