"""Run groups of benchmarks. Tables go to standard output as Markdown, and all else to standard error."""

import argparse
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import TextIO

from platformdirs import user_cache_path

from benchmarks.bench import Bench, note
from wirecoder import WirecoderError

# Each name is a module with `run(bench)`. `fit` is first so that the later groups reuse its models.
USUAL = (
    "fit",
    "classify",
    "shapes",
    "cores",
    "neighbours",
    "startup",
    "throughput",
    "latency",
    "formats",
    "clustering",
)
ON_REQUEST = ("http", "interfaces", "histories", "million", "soak")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"default: {' '.join(USUAL)}; also: {' '.join(ON_REQUEST)}"
    )
    parser.add_argument(
        "--corpora", type=Path, required=True, metavar="DIR", help="holds CORPUS/train.jsonl.gz and test.jsonl.gz"
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=user_cache_path("wirecoder") / "benchmarks",
        metavar="DIR",
        help="keeps generated inputs and the peers' models (default: %(default)s)",
    )
    parser.add_argument("--scale", type=float, default=1.0, help="the share of each input to use, such as 0.05")
    parser.add_argument("--soak-minutes", type=float, default=20.0, metavar="N", help="default: 20")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.names) - {*USUAL, *ON_REQUEST}:
        parser.error(f"no benchmark is called {min(unknown)}: choose from {' '.join(USUAL + ON_REQUEST)}")
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    return arguments


def reserve_standard_output() -> TextIO:
    """Peers log to standard output from C++ and Rust, so the descriptor itself is pointed at standard error."""
    reserved = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return reserved


def main() -> None:
    arguments = parse_arguments()
    results = reserve_standard_output()
    bench = Bench(arguments.corpora, arguments.cache, arguments.scale, arguments.soak_minutes)
    failed = []
    for name in arguments.names or USUAL:
        began = time.monotonic()
        try:
            for table in import_module(f"benchmarks.{name}").run(bench):
                print(table, file=results, flush=True)
        except WirecoderError as failure:
            note(f"{name} failed: {failure}")
            failed.append(name)
        note(f"{name} took {time.monotonic() - began:.0f} s")
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
