"""A backlog on one partition of a real Kafka, coded exactly once. The broker shares the machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import linear_regression

import msgspec

from benchmarks.bench import WIRE, Bench
from benchmarks.newsroom import Lane, Newsroom, on_the_wire, open_newsroom
from benchmarks.pipelines import BY_HAND, QUIX, pipeline
from benchmarks.processes import Process
from benchmarks.table import Table, accuracy, figure, ratio
from wirecoder import CodedStory

BACKLOG, BACKLOG_FOR_QUIX = 200_000, 15_000
SEVERAL_BATCHES = 20_000
REPLICAS = {
    "wirecoder, `--role code --no-reasons`": ["--role", "code", "--no-reasons"],
    "wirecoder, `--role code`": ["--role", "code"],
    "wirecoder, all roles": [],
}


@dataclass(frozen=True)
class Drained:
    per_second: float
    accuracy: str


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    results = {}
    with open_newsroom() as newsroom:
        newsroom.import_archive(corpus.train)
        sizes = {BY_HAND: max(bench.scaled(BACKLOG), SEVERAL_BATCHES), QUIX: bench.scaled(BACKLOG_FOR_QUIX)}
        wires = {name: newsroom.wire(1, islice(on_the_wire(corpus.test), size)) for name, size in sizes.items()}
        for name, options in REPLICAS.items():
            lane = newsroom.lane(wires[BY_HAND])
            with newsroom.serving(lane, *options) as replica:
                results[name] = drain(newsroom, lane, replica.process, corpus.test)
        # The peers go last, so that any gain from a warmer broker is theirs.
        for name, wire in wires.items():
            lane = newsroom.lane(wire)
            with pipeline(name, bench, newsroom.address, lane) as process:
                results[name] = drain(newsroom, lane, process, corpus.test)
    by_hand, quix = results[BY_HAND].per_second, results[QUIX].per_second
    yield Table(
        f"{corpus.name} through Kafka, a backlog of {sizes[BY_HAND]:,} ({sizes[QUIX]:,} for Quix Streams)",
        ["system", "stories/s", "against the loop", "against Quix Streams", "micro / macro F1"],
        [
            [name, figure(it.per_second), ratio(it.per_second, by_hand), ratio(it.per_second, quix), it.accuracy]
            for name, it in results.items()
        ],
    )


def drain(newsroom: Newsroom, lane: Lane, process: Process, stories: Sequence[CodedStory]) -> Drained:
    """The rate is by the broker's clock, so the assignments are read, and checked, only once the work is over."""
    size = newsroom.length(lane.stories)
    process.wait_until(lambda: newsroom.length(lane.assignments) >= size)
    messages = []
    with newsroom.reader(lane.assignments) as reader:

        def has_all() -> bool:
            messages.extend(reader.consume(size, 0.2))
            return len(messages) >= size

        process.wait_until(has_all)
    if [int(message.key()) for message in messages] != list(range(size)):
        raise process.failure("did not code each story once, in order")
    times = [message.timestamp()[1] / 1000 for message in messages]
    first_pass = [msgspec.msgpack.decode(message.value()) for message in messages[: len(stories)]]
    given = [[code["code"] for code in assignment["codes"]] for assignment in first_pass]
    return Drained(_rate(times), accuracy(given, stories[: len(given)]))


def _rate(times: Sequence[float]) -> float:
    """The slope of count against time, which does not depend on where the first and last batches fall."""
    return 1 / linear_regression(range(len(times)), times).slope
