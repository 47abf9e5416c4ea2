"""Whether the audit's interval covers the truth when editors report only mistakes.

A model is fitted on a corpus's training split and codes its test split. Each trial draws a wire from those stories,
with replacement, so the truth is the score over all of them. Run as `python -m benchmarks.audit CORPORA`.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.corpus import read_stories
from benchmarks.table import Table
from wirecoder import Assignment, CodedStory, Coder, WirecoderError
from wirecoder.classifier.compiled import Array
from wirecoder.classifier.recipe import Method, Recipe
from wirecoder.domain.intervals import interval
from wirecoder.domain.messages import Correction
from wirecoder.domain.tally import Tally
from wirecoder.runtime.settings import Settings
from wirecoder.store.coding import coding_of
from wirecoder.store.facts import Corrected, Judged

TRIALS = 2000
REPORTED = 0.5
"""The chance that an editor corrects a miscoded story that is not marked for audit."""

SHARES = {"precision": [0, 1], "recall": [0, 2]}
"""The columns of a story's counts (right, wrong, missed) that each share is made from."""


@dataclass(frozen=True)
class Desk:
    """The chance that editors answer an audit story, by whether its codes need a change."""

    name: str
    when_miscoded: float
    when_right: float


DILIGENT = Desk("all", 1, 1)
PARTIAL = (
    Desk("half, at random", 0.5, 0.5),
    Desk("all mistakes, 90% of the rest", 1, 0.9),
    Desk("all mistakes, half of the rest", 1, 0.5),
    Desk("mistakes only", 1, 0),
)


@dataclass(frozen=True)
class Finding:
    """Means over the trials. `covered` is the share of them whose interval held the truth."""

    truth: float
    response: float
    audit: float
    width: float
    covered: float
    reviewed: float


def counts_of(assignment: Assignment, story: CodedStory) -> tuple[int, int, int]:
    """Right, wrong and missed codes, as the store scores a correction that gives the story's true ones."""
    judged = Judged(assignment.assignment_id, [code.code for code in assignment.codes], [], [], audit=True)
    correction = Corrected(story.id, (0, 0, 0), Correction(story_id=story.id, codes=story.codes), story.version, judged)
    score = coding_of(None, [correction]).score
    assert score is not None
    return len(score.right), len(score.wrong), len(score.missed)


def simulate(counts: Array, marked: int, desk: Desk, share: str, trials: int = TRIALS) -> Finding:
    """`counts` has a row for each story. A trial's wire is long enough to have about `marked` audit stories."""
    chance = np.random.default_rng(0)
    miscoded = counts[:, 1:].any(axis=1)

    def measure(times: Array) -> float:
        return getattr(Tally(*(times @ counts).tolist()), share) or 0.0

    truth = measure(np.ones(len(counts), np.int64))
    outcomes = []
    for _ in range(trials):
        sent = chance.multinomial(round(marked / Settings.audit_share), np.full(len(counts), 1 / len(counts)))
        audited = chance.binomial(sent, Settings.audit_share)
        answered = chance.binomial(audited, np.where(miscoded, desk.when_miscoded, desk.when_right))
        reported = chance.binomial(sent - audited, miscoded * REPORTED)
        # A trial that gives no interval counts as a miss.
        lower, upper = interval(np.repeat(counts, answered, axis=0)[:, SHARES[share]].tolist()) or (0, 0)
        response = answered.sum() / max(1, audited.sum())
        outcomes.append(
            (response, measure(answered), upper - lower, lower <= truth <= upper, measure(answered + reported))
        )
    return Finding(truth, *np.mean(outcomes, axis=0).tolist())


def tables(name: str, counts: Array, cases: Sequence[tuple[int, Desk]]) -> Iterator[Table]:
    columns = ["marked", "answered", "response", "audit", "interval's width", "covers the truth", "reviewed"]
    for share in SHARES:
        rows = []
        for marked, desk in cases:
            found = simulate(counts, marked, desk, share)
            figures = found.response, found.audit, found.width, found.covered, found.reviewed
            rows.append([f"{marked:,}", desk.name, *(f"{100 * each:.1f}" for each in figures)])
        yield Table(
            f"{name}: {share} is truly {100 * found.truth:.1f}%. Percent, over {TRIALS:,} trials", columns, rows
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA", help="holds CORPUS/train.jsonl.gz and test.jsonl.gz")
    parser.add_argument("--corpus", default="reuters-wire", help="default: %(default)s")
    parser.add_argument("--method", choices=get_args(Method), default=Recipe.method, help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        train, test = (
            read_stories(arguments.corpora / arguments.corpus / f"{split}.jsonl.gz") for split in ("train", "test")
        )
    except WirecoderError as failure:
        sys.exit(str(failure))
    coder = Coder.fit(train, Recipe(arguments.method))
    counts = np.array(list(map(counts_of, coder.classify(test, reasons=False), test)))
    cases = [*((marked, DILIGENT) for marked in (30, 100, 300, 1000)), *((300, desk) for desk in PARTIAL)]
    for table in tables(arguments.corpus, counts, cases):
        print(table)


if __name__ == "__main__":
    main()
