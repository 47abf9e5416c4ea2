"""Fault after fault on three brokers and three replicas under load: `python -m tests.faults.long_run`."""

import argparse
import random
import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.faults.of_brokers import OF_BROKERS, RARE_OF_BROKERS
from tests.faults.of_clients import OF_CLIENTS
from tests.faults.of_operators import OF_OPERATORS
from tests.faults.of_replicas import OF_REPLICAS
from tests.faults.stage import Stage
from tests.faults.starvation import busy_processes
from tests.kafka import new_cluster

COMMON = OF_REPLICAS | OF_BROKERS
RARE = RARE_OF_BROKERS | OF_CLIENTS | OF_OPERATORS
FAULTS = COMMON | RARE


def plan(count, seed, only=()):
    """Each rare fault once, and the rest in even shares. With `only`, those faults in even shares."""
    names = ([*only] * count if only else [*RARE, *[*COMMON] * count])[:count]
    random.Random(seed).shuffle(names)
    return names


def run(folder, names, seed, busy=0):
    pauses, began = defaultdict(list), time.monotonic()
    with new_cluster(folder, 3) as cluster, Stage(folder, cluster.address, seed, cluster).running() as stage:
        with busy_processes(busy):
            for number, name in enumerate(names, 1):
                print(f"{number:4} {time.monotonic() - began:5.0f} s  {name}", flush=True)
                pauses[name].append(stage.suffer(FAULTS[name]))
        with stage.feed_paused():
            stage.check_everything()
            stories = sum(topic == stage.topics.stories for topic, _, _ in stage.sent)
            corrections = stage.script.corrections
        print("\n| fault | times | longest wait for work, s |\n|---|---|---|")
        for name in FAULTS:
            if name in pauses:
                print(f"| {name} | {len(pauses[name])} | {max(pauses[name]):.1f} |")
        print(
            f"\n{len(names)} faults in {(time.monotonic() - began) / 60:.0f} minutes: {stories:,} messages and"
            f" {corrections:,} corrections, with none lost, doubled or out of order."
            f" {stage.aborted():,} assignments were written and aborted, and no transaction was left open."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, help="how many (default: 201, or one of each that --only names)")
    parser.add_argument("--only", nargs="+", choices=FAULTS, default=(), metavar="NAME", help=", ".join(FAULTS))
    parser.add_argument("--busy", type=int, default=0, help="starve the machine with this many busy processes")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="wirecoder-faults-"))
    print(f"If the run fails, the logs stay in {folder}")
    names = plan(arguments.faults or len(arguments.only) or 201, arguments.seed, arguments.only)
    run(folder, names, arguments.seed, arguments.busy)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
