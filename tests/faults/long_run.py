"""Fault after fault on three brokers and three replicas under load: `python -m tests.faults.long_run`."""

import argparse
import random
import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.faults.of_brokers import OF_BROKERS, RARE
from tests.faults.of_replicas import OF_REPLICAS
from tests.faults.stage import Stage
from tests.kafka import new_cluster


def plan(count, seed):
    """Each rare fault once, and the rest in even shares."""
    common = [*OF_REPLICAS, *OF_BROKERS] * count
    names = [*RARE, *common][:count]
    random.Random(seed).shuffle(names)
    return names


def run(folder, names, seed):
    faults, pauses, began = OF_REPLICAS | OF_BROKERS | RARE, defaultdict(list), time.monotonic()
    with new_cluster(folder, 3) as cluster, Stage(folder, cluster.address, seed, cluster).running() as stage:
        for number, name in enumerate(names, 1):
            print(f"{number:4} {time.monotonic() - began:5.0f} s  {name}", flush=True)
            pauses[name].append(stage.suffer(faults[name]))
        stage.check_everything()
        print("\n| fault | times | longest wait for work, s |\n|---|---|---|")
        for name in faults:
            if name in pauses:
                print(f"| {name} | {len(pauses[name])} | {max(pauses[name]):.1f} |")
        stories = sum(topic == stage.topics.stories for topic, _, _ in stage.sent)
        print(
            f"\n{len(names)} faults in {(time.monotonic() - began) / 60:.0f} minutes: {stories:,} messages and"
            f" {stage.script.corrections:,} corrections, with none lost, doubled or out of order."
            f" {stage.aborted():,} assignments were written and aborted."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=201)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="wirecoder-faults-"))
    print(f"If the run fails, the logs stay in {folder}")
    run(folder, plan(arguments.faults, arguments.seed), arguments.seed)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
