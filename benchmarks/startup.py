"""How long a command takes that has next to nothing to do, once the kernels are cached."""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import WIRE, Bench
from benchmarks.corpus import write_lines
from benchmarks.processes import cost_of, scratch_folder, wirecoder
from benchmarks.table import Table, figure, ratio
from benchmarks.timing import race

PEER = "importing scikit-learn's TF-IDF and LinearSVC"


def run(bench: Bench) -> Iterator[Table]:
    corpus = bench.corpus(WIRE)
    with scratch_folder() as folder:
        bench.coder(corpus).save(folder / "model")
        story = write_lines(folder / "story.jsonl", corpus.test[:1])
        commands = {
            "`wirecoder --help`": wirecoder("--help"),
            "`wirecoder classify --model`, one story": wirecoder("classify", "--model", folder / "model", story),
            PEER: [sys.executable, "-c", "import sklearn.feature_extraction.text, sklearn.svm"],
        }
        seconds = race({name: partial(cost_of, command) for name, command in commands.items()})
    rows = [[name, figure(taken), ratio(taken, seconds[PEER])] for name, taken in seconds.items()]
    yield Table("Start to exit", ["command", "seconds", "time against that import"], rows)
