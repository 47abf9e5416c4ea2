"""From coded stories in memory to a model, on one core."""

from collections.abc import Iterator

from benchmarks.bench import SNIPPETS, WIRE, Bench
from benchmarks.classify import OURS, codings
from benchmarks.peers import Linear, Omikuji, Peer
from benchmarks.table import Table, accuracy, figure, ratio
from wirecoder import Coder

# The peers that come near our accuracy, and Omikuji, which is the quickest of them to fit.
RIVALS: dict[str, tuple[type[Peer], ...]] = {WIRE: (Omikuji, Linear), SNIPPETS: (Omikuji,)}


def run(bench: Bench) -> Iterator[Table]:
    # Loads the kernels, or compiles them if this is the first run since installing.
    Coder.fit(bench.corpus(WIRE).train[:500])
    for corpus in map(bench.corpus, bench.present(*RIVALS)):
        ours = bench.time_coder_fit(corpus)
        rows = [[OURS, figure(ours), "", accuracy(codings(bench.coder(corpus).classify(corpus.test)), corpus.test)]]
        for kind in RIVALS[corpus.name]:
            theirs = bench.time_peer_fit(kind, corpus)
            given = codings(bench.peer(kind, corpus).classify(corpus.test))
            rows.append([kind.name, figure(theirs), ratio(ours, theirs), accuracy(given, corpus.test)])
        columns = ["system", "seconds", "our time against it", "micro / macro F1"]
        yield Table(f"{corpus.name}, fitting {len(corpus.train):,} stories, one core", columns, rows)
