"""How much of the exact answer the search on a budget finds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from benchmarks.bench import LONG, SNIPPETS, WIRE, Bench
from benchmarks.table import Table
from wirecoder import Coder, Story
from wirecoder.classifier.text.terms import read

TOP = 10
QUERIES = 1000


def run(bench: Bench) -> Iterator[Table]:
    rows = []
    for corpus in map(bench.corpus, bench.present(WIRE, LONG, SNIPPETS)):
        coder, queries = bench.coder(corpus), corpus.test[:: len(corpus.test) // QUERIES + 1]
        rows.append([corpus.name, f"{len(coder):,}", f"{len(queries):,}", f"{recall(coder, queries):.1%}"])
    yield Table("The search on a budget", ["corpus", "stories", "queries", f"of the exact top {TOP}, found"], rows)


def recall(coder: Coder, queries: Sequence[Story]) -> float:
    found = wanted = 0
    for query, budgeted in zip(queries, on_a_budget(coder, queries), strict=True):
        exact = {neighbour.id for neighbour in coder.search(query, TOP)}
        found += len(exact & budgeted)
        wanted += len(exact)
    return found / wanted


def on_a_budget(coder: Coder, queries: Sequence[Story]) -> list[set[str]]:
    """The search that `classify` runs, but among all stories as `search` is: for voting, near copies count as one."""
    segment = coder._index.fitted
    found = segment.nearest(
        segment.lexicon.vectors(read(queries, stems=True).terms, coder._model.idf),
        coder._model.neighbours,
        among=segment.live,
    )
    return [{segment.ids[story] for story in found.keys[start:end]} for start, end in pairwise(found.starts)]
