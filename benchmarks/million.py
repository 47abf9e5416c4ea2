"""A million generated stories of 250 words with 5,000 codes, through the service on a real Kafka."""

import time
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from inspect import getsource
from itertools import islice
from pathlib import Path

from benchmarks import generate
from benchmarks.bench import Bench, note
from benchmarks.corpus import write_lines
from benchmarks.latency import corrections_table
from benchmarks.neighbours import TOP, recall
from benchmarks.newsroom import on_the_wire, open_newsroom
from benchmarks.table import Table, figure, megabytes, ratio
from benchmarks.throughput import drain
from benchmarks.timing import on_cores, race
from wirecoder import CodedStory, Coder

STORIES, WORDS, CODES = 1_000_000, 250, 5000
SMALL_INDEX = 13_000
QUERIES, EXACT_QUERIES = 5000, 200
BACKLOG = 40_000


def run(bench: Bench) -> Iterator[Table]:
    size = bench.scaled(STORIES)
    queries = list(islice(bench.generator.stories("query", WORDS, CODES), bench.scaled(QUERIES)))
    archive = archive_file(bench, size)
    with open_newsroom() as newsroom:
        note(f"importing {size:,} stories")
        imported = newsroom.import_archive(archive)
        rows = [["`wirecoder import`", figure(imported.seconds), megabytes(imported.peak_memory)]]

        lane = newsroom.lane(newsroom.wire(1, islice(on_the_wire(queries), BACKLOG)))
        note("copying the store and fitting")
        began = time.perf_counter()
        with newsroom.serving(lane, "--role", "code") as replica:
            ready, peak = time.perf_counter() - began, megabytes(replica.process.peak_memory)
            rows.append(["first start: copy the store, fit, be ready", figure(ready), peak])
            rows.append(["the refit alone", figure(replica.metric("refit_seconds")), peak])
            per_second = drain(newsroom, lane, replica.process, queries).per_second
            serving = megabytes(replica.process.memory())
            rows.append([f"serving, with reasons, at {figure(per_second)} stories/s", "", serving])

        lane = newsroom.lane(newsroom.wire(6))
        began = time.perf_counter()
        with newsroom.serving(lane) as replica:
            ready = time.perf_counter() - began
            rows.append(["restart from the data folder", figure(ready), megabytes(replica.process.memory())])
            yield Table(f"{size:,} stories of {WORDS} words", ["step", "seconds", "memory, MB"], rows)
            yield corrections_table(bench, newsroom, lane, replica, queries)

        (model,) = newsroom.folder.glob("data/cache/*/models/[0-9]*")
        yield against_a_small_index(bench, Coder.load(model), queries)


def archive_file(bench: Bench, size: int) -> Path:
    file = bench.cache / f"archive-{size}-{WORDS}-{CODES}-{zlib.crc32(getsource(generate).encode()):08x}.jsonl"
    if not file.exists():
        note(f"generating {file}")
        write_lines(file, islice(bench.generator.stories("archive", WORDS, CODES), size))
    return file


def against_a_small_index(bench: Bench, large: Coder, queries: Sequence[CodedStory]) -> Table:
    small = Coder.fit(islice(bench.generator.stories("archive", WORDS, CODES), bench.scaled(SMALL_INDEX)))
    coders = {f"{len(coder):,}": coder for coder in (small, large)}
    with on_cores(1):
        seconds = race({name: partial(coder.classify, queries, reasons=False) for name, coder in coders.items()}, 3)
    return Table(
        f"`Coder.classify` on {WORDS}-word stories as the index grows, one core",
        ["stories", "codes", "stories/s", "against the small index", f"of the exact top {TOP}, found"],
        [
            [
                name,
                f"{len(coder.codes):,}",
                figure(len(queries) / seconds[name]),
                ratio(seconds[f"{len(small):,}"], seconds[name]),
                f"{recall(coder, queries[:EXACT_QUERIES]):.1%}",
            ]
            for name, coder in coders.items()
        ],
    )
