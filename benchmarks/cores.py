"""What a second core adds, when two threads share one model."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.bench import WIRE, Bench
from benchmarks.classify import Classify, entrants
from benchmarks.table import Table, figure, ratio
from benchmarks.timing import on_cores, race
from wirecoder import Story

BATCH = 1000


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    stories = [*corpus.test] * 2
    batches = [stories[start : start + BATCH] for start in range(0, len(stories), BATCH)]
    rows = []
    for name, classify in entrants(bench, corpus, kinds=()).items():
        with on_cores(1):
            (one,) = race({name: partial(share_out, classify, batches, 1)}).values()
        with on_cores(2):
            (two,) = race({name: partial(share_out, classify, batches, 2)}).values()
        rows.append([name, figure(len(stories) / one), figure(len(stories) / two), ratio(one, two)])
    columns = ["system", "stories/s on one core", "on two", "gain"]
    yield Table(f"{corpus.name}, batches of {BATCH:,}, a thread for each core", columns, rows)


def share_out(classify: Classify, batches: Sequence[Sequence[Story]], threads: int) -> None:
    with ThreadPoolExecutor(threads) as pool:
        for _ in pool.map(classify, batches):
            pass
