"""Text to codes on one core: in a batch, with and without reasons, and one story at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from benchmarks.bench import WIRE, Bench
from benchmarks.corpus import Corpus
from benchmarks.peers import CLASSIFIERS, Bm25Vote, Peer
from benchmarks.table import Table, accuracy, figure, ratio
from benchmarks.timing import on_cores, race
from wirecoder import Assignment, Story

OURS, OURS_WITH_REASONS = "wirecoder", "wirecoder, with reasons"
Classify = Callable[[Sequence[Story]], Sequence[Any]]


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    yield in_a_batch(bench, corpus, (*CLASSIFIERS, Bm25Vote))
    yield one_at_a_time(bench, corpus)


def in_a_batch(bench: Bench, corpus: Corpus, kinds: Iterable[type[Peer]]) -> Table:
    systems = entrants(bench, corpus, kinds)
    with on_cores(1):
        given = {name: codings(classify(corpus.test)) for name, classify in systems.items()}
        seconds = race({name: partial(classify, corpus.test) for name, classify in systems.items()})
    cells: dict[str, Callable[[str], str]] = {
        "system": lambda name: name,
        "stories/s": lambda name: figure(len(corpus.test) / seconds[name]),
        "speed against the fastest peer": lambda name: against_fastest(name, seconds),
    }
    if Bm25Vote.name in systems:
        cells["against bm25s"] = lambda name: ratio(seconds[Bm25Vote.name], seconds[name])
    if corpus.real:
        cells["micro / macro F1"] = lambda name: accuracy(given[name], corpus.test)
    rows = [[cell(name) for cell in cells.values()] for name in systems]
    return Table(f"{corpus.name}, {len(corpus.test):,} stories in a batch, one core", list(cells), rows)


def one_at_a_time(bench: Bench, corpus: Corpus) -> Table:
    singles = [[story] for story in corpus.test[::6]]
    systems = entrants(bench, corpus, CLASSIFIERS)
    with on_cores(1):
        seconds = race({name: partial(_each, classify, singles) for name, classify in systems.items()})
    return Table(
        f"{corpus.name}, one story a call, one core",
        ["system", "µs a story", "speed against the fastest peer"],
        [[name, figure(1e6 * seconds[name] / len(singles)), against_fastest(name, seconds)] for name in systems],
    )


def _each(classify: Classify, singles: Sequence[Sequence[Story]]) -> None:
    for single in singles:
        classify(single)


def entrants(bench: Bench, corpus: Corpus, kinds: Iterable[type[Peer]]) -> dict[str, Classify]:
    coder = bench.coder(corpus)
    return {
        OURS: partial(coder.classify, reasons=False),
        OURS_WITH_REASONS: partial(coder.classify, reasons=True),
        **{kind.name: bench.peer(kind, corpus).classify for kind in kinds},
    }


def against_fastest(name: str, seconds: Mapping[str, float]) -> str:
    return ratio(min(seconds[peer] for peer in seconds.keys() - {OURS, OURS_WITH_REASONS}), seconds[name])


def codings(answers: Sequence[Any]) -> list[list[str]]:
    """The bare codes of our assignments, or of a peer's pairs of code and score."""
    return [
        [given.code for given in answer.codes] if isinstance(answer, Assignment) else [code for code, _ in answer]
        for answer in answers
    ]
