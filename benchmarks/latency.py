"""How long a story waits for its assignment, and a correction for the index, on a real Kafka."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain, count
from statistics import median

import msgspec
import numpy as np

from benchmarks.bench import WIRE, Bench
from benchmarks.newsroom import Lane, Message, Newsroom, as_fields, on_the_wire, open_newsroom
from benchmarks.pipelines import BY_HAND, pipeline
from benchmarks.processes import Process
from benchmarks.replica import Replica
from benchmarks.table import Table, figure
from wirecoder import CodedStory, Story

STORIES_A_SECOND = 200
STORIES, WARM_UP = 1600, 300
ROUNDS = 5
OURS = "wirecoder, `--role code`"

LOAD_A_SECOND, CORRECTIONS_A_SECOND = 2000, 20
CORRECTIONS = 200
SCRAPE_SECONDS = 0.02


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    with open_newsroom() as newsroom:
        newsroom.import_archive(corpus.train)
        # A new broker is slow until its JVM has compiled the path of a transaction, and would count against the first.
        for name in (OURS, BY_HAND):
            one_run(bench, newsroom, name, partitions=6)
        rounds = max(2, bench.scaled(ROUNDS))
        yield Table(
            f"Story produced to assignment readable, {rounds} runs of {bench.scaled(STORIES):,} stories at "
            f"{STORIES_A_SECOND} a second",
            ["system", "partitions", "median, ms", "p99, ms", "worst, ms", "p99 against the loop's: median (range)"],
            [row for partitions in (1, 6) for row in side_by_side(bench, newsroom, partitions, rounds)],
        )

        lane = newsroom.lane(newsroom.wire(6))
        with newsroom.serving(lane) as replica:
            replica.process.stop_watching_memory()
            yield corrections_table(bench, newsroom, lane, replica, corpus.test)


def side_by_side(bench: Bench, newsroom: Newsroom, partitions: int, rounds: int) -> list[list[str]]:
    """The two take turns to go first. The times are over all runs together, and each ratio is within one round."""
    runs: dict[str, list[list[float]]] = {OURS: [], BY_HAND: []}
    for number in range(rounds):
        for name in reversed(runs) if number % 2 else runs:
            runs[name].append(one_run(bench, newsroom, name, partitions))
    ratios = [p99(ours) / p99(theirs) for ours, theirs in zip(runs[OURS], runs[BY_HAND], strict=True)]
    against = {OURS: f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})", BY_HAND: ""}
    return [[name, str(partitions), *spread(list(chain(*delays))), against[name]] for name, delays in runs.items()]


def one_run(bench: Bench, newsroom: Newsroom, name: str, partitions: int) -> list[float]:
    lane, stories, size = newsroom.lane(newsroom.wire(partitions)), bench.corpus(WIRE).test, bench.scaled(STORIES)
    if name == OURS:
        with newsroom.serving(lane, "--role", "code") as replica:
            replica.process.stop_watching_memory()
            return story_delays(newsroom, lane, replica.process, stories, size)
    with pipeline(name, bench, newsroom.address, lane) as process:
        return story_delays(newsroom, lane, process, stories, size)


def story_delays(newsroom: Newsroom, lane: Lane, process: Process, stories: Sequence[Story], size: int) -> list[float]:
    """Counted only once the process has started, joined its group and caught up."""
    read: dict[str, float] = {}
    feeding = newsroom.feeding(lane.stories, on_the_wire(stories), STORIES_A_SECOND)
    with newsroom.reader(lane.assignments) as reader, feeding as sent:
        process.wait_until(lambda: newsroom.length(lane.assignments))
        counted = range(len(sent) + WARM_UP, len(sent) + WARM_UP + size)
        awaited = set(map(str, counted))
        while awaited:
            if (message := reader.poll(30)) is None:
                raise process.failure("stopped coding")
            read[key := message.key().decode()] = time.perf_counter()
            awaited.discard(key)
    return [read[key] - at for key, at in sent[counted.start : counted.stop]]


def corrections_table(
    bench: Bench, newsroom: Newsroom, lane: Lane, replica: Replica, stories: Sequence[CodedStory]
) -> Table:
    """Each correction brings a new story, so the nth is in the index once that has grown by n."""
    size = bench.scaled(CORRECTIONS)
    corrections = new_corrections(stories)
    indexed: list[float] = []
    # One correction is not counted: it shows that the learn loop has joined its group.
    before = int(replica.metric("index_stories")) + 1
    newsroom.send(lane.corrections, next(corrections))
    replica.process.wait_until(lambda: replica.metric("index_stories") >= before)
    with newsroom.feeding(lane.stories, on_the_wire(stories), LOAD_A_SECOND):
        replica.process.wait_until(lambda: newsroom.length(lane.assignments) > LOAD_A_SECOND)
        with newsroom.feeding(lane.corrections, corrections, CORRECTIONS_A_SECOND) as sent:
            while len(indexed) < size:
                time.sleep(SCRAPE_SECONDS)
                grown = int(replica.metric("index_stories")) - before
                indexed += [time.perf_counter()] * (grown - len(indexed))
                if len(sent) - len(indexed) > 60 * CORRECTIONS_A_SECOND:
                    raise replica.process.failure("is a minute behind with corrections")
    delays = [changed - at for changed, (_, at) in zip(indexed[:size], sent, strict=False)]
    return Table(
        f"Correction produced to index changed, all roles, {CORRECTIONS_A_SECOND} corrections and "
        f"{LOAD_A_SECOND:,} stories a second",
        ["stories in the index", "corrections", "median, ms", "p99, ms", "worst, ms"],
        [[f"{before:,}", str(size), *spread(delays)]],
    )


def new_corrections(stories: Sequence[CodedStory]) -> Iterator[Message]:
    for number in count():
        story, story_id = stories[number % len(stories)], f"corrected-{number}"
        correction = {"story_id": story_id, "codes": story.codes, "story": as_fields(story, story_id)}
        yield story_id, msgspec.msgpack.encode(correction)


def p99(delays: Sequence[float]) -> float:
    return float(np.percentile(delays, 99))


def spread(delays: Sequence[float]) -> list[str]:
    return [figure(1000 * delay) for delay in (float(np.median(delays)), p99(delays), max(delays))]
