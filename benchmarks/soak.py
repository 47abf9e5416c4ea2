"""One replica with all roles under steady stories, corrections and refits. Its memory should stay flat."""

import time
from collections.abc import Iterator, Sequence
from itertools import count

import msgspec

from benchmarks.bench import WIRE, Bench
from benchmarks.newsroom import Message, on_the_wire, open_newsroom
from benchmarks.table import Table, megabytes
from wirecoder import CodedStory

STORIES_A_SECOND, CORRECTIONS_A_SECOND = 500, 2
READINGS = 10
COUNTS = {
    "stories coded": "stories_total",
    "corrections": "corrections_total",
    "refits": "refits_total",
    "stories in the index": "index_stories",
}


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    interval = 60 * bench.soak_minutes / READINGS
    rows = []
    with open_newsroom() as newsroom:
        newsroom.import_archive(corpus.train)
        lane = newsroom.lane(newsroom.wire(6))
        with (
            newsroom.serving(lane, "--refit-every", round(interval)) as replica,
            newsroom.feeding(lane.stories, on_the_wire(corpus.test), STORIES_A_SECOND),
            newsroom.feeding(lane.corrections, verdicts(corpus.test), CORRECTIONS_A_SECOND),
        ):
            for reading in range(1, READINGS + 1):
                replica.process.peak_memory = 0
                time.sleep(interval)
                counts = [f"{replica.metric(name):,.0f}" for name in COUNTS.values()]
                memory = replica.process.memory(children=False), replica.process.peak_memory
                rows.append([f"{reading * interval / 60:g}", *counts, *map(megabytes, memory)])
    yield Table(
        f"Soak: {STORIES_A_SECOND} stories and {CORRECTIONS_A_SECOND} corrections a second, all roles",
        ["minute", *COUNTS, "service, MB", "peak with the refit, MB"],
        rows,
    )


def verdicts(stories: Sequence[CodedStory]) -> Iterator[Message]:
    """The right codes for a story that has lately been sent, by its id alone, as an editor's system would give them."""
    for number in count(step=STORIES_A_SECOND // CORRECTIONS_A_SECOND - 1):
        correction = {"story_id": str(number), "codes": stories[number % len(stories)].codes}
        yield str(number), msgspec.msgpack.encode(correction)
