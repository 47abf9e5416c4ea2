"""Text to codes on archives of other shapes: long stories, and short ones with thousands of codes."""

from collections.abc import Iterator

from benchmarks.bench import LONG, SNIPPETS, Bench
from benchmarks.classify import in_a_batch
from benchmarks.peers import CLASSIFIERS
from benchmarks.table import Table


def run(bench: Bench) -> Iterator[Table]:
    for name in bench.present(LONG, SNIPPETS):
        yield in_a_batch(bench, bench.corpus(name), CLASSIFIERS)
