"""How long a story waits for its assignment, and a correction for the index, on a real Kafka."""

import time
from collections.abc import Iterator, Sequence
from itertools import count

import msgspec
import numpy as np

from benchmarks.bench import WIRE, Bench
from benchmarks.newsroom import Lane, Message, Newsroom, as_fields, on_the_wire, open_newsroom
from benchmarks.pipelines import BY_HAND, pipeline
from benchmarks.processes import Process
from benchmarks.replica import Replica
from benchmarks.table import Table, figure, ratio
from wirecoder import CodedStory, Story

STORIES_A_SECOND = 200
STORIES, WARM_UP = 2400, 400

LOAD_A_SECOND, CORRECTIONS_A_SECOND = 2000, 20
CORRECTIONS = 200
SCRAPE_SECONDS = 0.02


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    size = bench.scaled(STORIES)
    with open_newsroom() as newsroom:
        newsroom.import_archive(corpus.train)
        # A new broker is slow until its JVM has compiled the path of a transaction, and would count against the first.
        lane = newsroom.lane(newsroom.wire(6))
        with pipeline(BY_HAND, bench, newsroom.address, lane) as process:
            story_delays(newsroom, lane, process, corpus.test, size)
        rows = []
        for partitions in (1, 6):
            lane = newsroom.lane(newsroom.wire(partitions))
            with newsroom.serving(lane, "--role", "code") as replica:
                ours = story_delays(newsroom, lane, replica.process, corpus.test, size)
            lane = newsroom.lane(newsroom.wire(partitions))
            with pipeline(BY_HAND, bench, newsroom.address, lane) as process:
                theirs = story_delays(newsroom, lane, process, corpus.test, size)
            for name, delays in (("wirecoder, `--role code`", ours), (BY_HAND, theirs)):
                rows.append([name, str(partitions), *spread(delays), ratio(p99(delays), p99(theirs))])
        yield Table(
            f"Story produced to assignment readable, {size:,} stories at {STORIES_A_SECOND} a second",
            ["system", "partitions", "median, ms", "p99, ms", "worst, ms", "p99 against the loop's"],
            rows,
        )

        lane = newsroom.lane(newsroom.wire(6))
        with newsroom.serving(lane) as replica:
            yield corrections_table(bench, newsroom, lane, replica, corpus.test)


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
