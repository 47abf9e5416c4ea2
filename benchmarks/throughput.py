"""A backlog on one partition of a real Kafka, coded exactly once. The broker shares the machine."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter

from msgspec.structs import replace

from benchmarks.avro import avro, open_registry
from benchmarks.bench import WIRE, Bench
from benchmarks.draining import Drained, drain
from benchmarks.formats import FORMATS
from benchmarks.newsroom import Newsroom, on_the_wire, open_newsroom
from benchmarks.pipelines import BY_HAND, QUIX, pipeline
from benchmarks.table import Table, figure, ratio
from wirecoder import CodedStory

BACKLOG, BACKLOG_FOR_QUIX, BACKLOG_FOR_FORMATS = 200_000, 15_000, 80_000
SEVERAL_BATCHES = 20_000
ROUNDS = 3
REPLICAS = {
    "wirecoder, default settings": [],
    "wirecoder, `--role code`": ["--role", "code"],
    "wirecoder, `--role code --no-reasons`": ["--role", "code", "--no-reasons"],
}

NATIVE, AVRO = "JSON", "Avro"
WRITERS = {name: FORMATS[name] for name in (NATIVE, "ninjs 3 with HTML", "NewsML-G2", "NITF")} | {AVRO: avro}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def run(bench: Bench) -> Iterator[Table]:
    with open_newsroom() as newsroom:
        newsroom.import_archive(bench.corpus(WIRE).train)
        # A new broker is slow until its JVM has compiled its paths, which would count against the first row.
        stories = bench.corpus(WIRE).test
        drained_by_replica(newsroom, newsroom.wire(1, islice(on_the_wire(stories), 2 * SEVERAL_BATCHES)), stories, [])
        yield systems_table(bench, newsroom)
        yield formats_table(bench, newsroom)


def systems_table(bench: Bench, newsroom: Newsroom) -> Table:
    corpus = bench.corpus(WIRE)
    sizes = {BY_HAND: max(bench.scaled(BACKLOG), SEVERAL_BATCHES), QUIX: bench.scaled(BACKLOG_FOR_QUIX)}
    wires = {name: newsroom.wire(1, islice(on_the_wire(corpus.test), size)) for name, size in sizes.items()}

    def drained_by_peer(name: str) -> Drained:
        lane = newsroom.lane(wires[name])
        with pipeline(name, bench, newsroom.address, lane) as process:
            return drain(newsroom, lane, process, corpus.test)

    # The peers go last, so that any gain from a warmer broker is theirs.
    results = in_turns(
        {name: partial(drained_by_replica, newsroom, wires[BY_HAND], corpus.test, it) for name, it in REPLICAS.items()}
        | {name: partial(drained_by_peer, name) for name in wires}
    )
    return Table(
        f"{corpus.name} through Kafka, a backlog of {sizes[BY_HAND]:,} ({sizes[QUIX]:,} for Quix Streams)",
        ["system", *columns("the loop"), "micro / macro F1"],
        [[name, *cells(result, results[BY_HAND]), result.accuracy] for name, result in results.items()],
    )


def formats_table(bench: Bench, newsroom: Newsroom) -> Table:
    corpus, size = bench.corpus(WIRE), max(bench.scaled(BACKLOG_FOR_FORMATS), SEVERAL_BATCHES)
    stories = [
        replace(story, headline=_NOT_IN_XML.sub(" ", story.headline), body=_NOT_IN_XML.sub(" ", story.body))
        for story in corpus.test
    ]
    entrants = {}
    with open_registry() as registry:
        for name, write in WRITERS.items():
            backlog = ((str(at), write(replace(stories[at % len(stories)], id=str(at)))) for at in range(size))
            options = ["--schema-registry", registry] if name == AVRO else []
            entrants[name] = partial(drained_by_replica, newsroom, newsroom.wire(1, backlog), stories, options)
        results = in_turns(entrants)
    return Table(
        f"{corpus.name} through Kafka in each format, default settings, a backlog of {size:,}",
        ["format", *columns(NATIVE), "micro / macro F1"],
        [[name, *cells(result, results[NATIVE]), result.accuracy] for name, result in results.items()],
    )


def in_turns(entrants: Mapping[str, Callable[[], Drained]]) -> dict[str, Drained]:
    """Each entrant's round with the median rate. They take turns, so that a slow spell falls on all alike."""
    rounds = [{name: run() for name, run in entrants.items()} for _ in range(ROUNDS)]
    by_rate = attrgetter("per_second")
    return {name: sorted((each[name] for each in rounds), key=by_rate)[ROUNDS // 2] for name in entrants}


def drained_by_replica(newsroom: Newsroom, wire: str, stories: Sequence[CodedStory], options: Sequence[str]) -> Drained:
    lane = newsroom.lane(wire)
    with newsroom.serving(lane, *options) as replica:
        replica.process.stop_watching_memory()
        return drain(newsroom, lane, replica.process, stories, with_ledger="--role" not in options)


def columns(other: str) -> list[str]:
    return ["stories/s", f"against {other}", "stories per CPU-second", f"against {other}"]


def cells(result: Drained, other: Drained) -> list[str]:
    return [
        figure(result.per_second),
        ratio(result.per_second, other.per_second),
        figure(result.per_cpu_second),
        ratio(result.per_cpu_second, other.per_cpu_second),
    ]
