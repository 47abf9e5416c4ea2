"""Watches one system work through a backlog: its rate, the CPU time that it takes, and whether it coded all of it."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import nan
from statistics import linear_regression

import msgspec
from confluent_kafka import Message

from benchmarks.newsroom import Lane, Newsroom
from benchmarks.processes import Process
from benchmarks.table import accuracy
from wirecoder import CodedStory
from wirecoder.store.training_store import digest

LEDGER_LOOK_SECONDS = 0.02


@dataclass(frozen=True)
class Drained:
    per_second: float
    per_cpu_second: float
    accuracy: str


def drain(
    newsroom: Newsroom, lane: Lane, process: Process, stories: Sequence[CodedStory], *, with_ledger: bool = False
) -> Drained:
    """The rate is by the broker's clock, so the assignments are read, and checked, only once the work is over.

    `with_ledger`, the time and the CPU time that the replica's ledger then needs to catch up count too.
    """
    size = newsroom.length(lane.stories)
    cpu_by_count: dict[int, float] = {}

    def has_written_all() -> bool:
        cpu_by_count[written := newsroom.length(lane.assignments)] = process.cpu_seconds()
        return written >= size

    process.wait_until(has_written_all)
    cpu_at_end, caught_up, ledger_cpu = process.cpu_seconds(), 0.0, 0.0
    if with_ledger:
        position = _ledger_position(newsroom, lane)
        process.wait_until(lambda: position() >= newsroom.length(lane.assignments), every=LEDGER_LOOK_SECONDS)
        caught_up, ledger_cpu = time.time(), process.cpu_seconds() - cpu_at_end

    messages = _assignments(newsroom, lane, process, size)
    times = [message.timestamp()[1] / 1000 for message in messages]
    seconds_each = _slope(range(size), times) + max(0, caught_up - times[-1]) / size
    cpu_each = _slope(list(cpu_by_count), list(cpu_by_count.values())) + ledger_cpu / size
    first_pass = [msgspec.msgpack.decode(message.value()) for message in messages[: len(stories)]]
    given = [[code["code"] for code in assignment["codes"]] for assignment in first_pass]
    return Drained(1 / seconds_each, 1 / cpu_each, accuracy(given, stories[: len(given)]))


def _assignments(newsroom: Newsroom, lane: Lane, process: Process, size: int) -> list[Message]:
    messages: list[Message] = []
    with newsroom.reader(lane.assignments) as reader:

        def has_all() -> bool:
            messages.extend(reader.consume(size, 0.2))
            return len(messages) >= size

        process.wait_until(has_all)
    if [int(message.key()) for message in messages] != list(range(size)):
        raise process.failure("did not code each story once, in order")
    return messages


def _ledger_position(newsroom: Newsroom, lane: Lane) -> Callable[[], int]:
    """How far it has read and acted. Its lag in `/metrics` would not do: that is as of its last fetch."""
    [file] = newsroom.folder.rglob(f"ledger-{digest(lane.assignments, True)}.sqlite")

    def position() -> int:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as ledger:
            return int(ledger.execute("SELECT total(position) FROM positions").fetchone()[0])

    return position


def _slope(counts: Sequence[int], seconds: Sequence[float]) -> float:
    """Seconds for each story. A slope does not depend on the start-up, or on where the first and last batches fall."""
    return linear_regression(counts, seconds).slope if len(counts) > 1 else nan
