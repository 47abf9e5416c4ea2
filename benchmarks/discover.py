"""Discover: withhold subjects from an archive, put a run of their stories on a wire, and see what is offered."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import read_stories
from benchmarks.table import Table
from wirecoder import Assignment, CodedStory, Coder, Story, WirecoderError
from wirecoder.discover.clusters import cluster
from wirecoder.discover.novelty import new_subjects

RUN = 12
MOST_RUNS = 3
"""Of each subject."""

WIRES = (200, 1000)

Coded = Sequence[tuple[Story, Assignment]]


def unsure_stories(coded: Coded, coder: Coder) -> list[list[str]]:
    """The plain alternative: cluster the stories that are marked for review."""
    found = cluster([story for story, given in coded if given.review == "unsure"])
    return [each.stories for each in found if len(each.stories) > 1]


def by_scheme(coded: Coded, coder: Coder) -> list[list[str]]:
    return [subject.cluster.stories for subject in new_subjects(coded, coder)]


WAYS: dict[str, Callable[[Coded, Coder], list[list[str]]]] = {"unsure stories": unsure_stories, "Discover": by_scheme}


def outcome(groups: Sequence[Sequence[str]], run: set[str]) -> tuple[bool, float, int]:
    """Whether the subject was found, the share of its stories, and the other groups.

    A group is the subject's if at least half of it, and three stories or more, are from the run.
    """
    own = [count for group in groups if (count := len(run.intersection(group))) >= max(3, len(group) / 2)]
    return bool(own), sum(own) / len(run), len(groups) - len(own)


def runs_of(subjects: Sequence[str], stories: Sequence[CodedStory]) -> Iterator[list[int]]:
    for subject in subjects:
        own = [at for at, story in enumerate(stories) if subject in story.codes]
        yield from (own[run * RUN : (run + 1) * RUN] for run in range(min(len(own) // RUN, MOST_RUNS)))


def table(folder: Path, subjects: Sequence[str]) -> Table:
    archive, later = read_stories(folder / "train.jsonl.gz"), read_stories(folder / "test.jsonl.gz")
    if not (runs := list(runs_of(subjects, later))):
        raise WirecoderError(f"none of those codes has {RUN} test stories")
    coder = Coder.fit(story for story in archive if set(subjects).isdisjoint(story.codes))
    coded = list(zip(later, coder.classify(later), strict=True))
    others = [pair for pair in coded if set(subjects).isdisjoint(pair[0].codes)]
    rows = []
    for size in WIRES:
        starts = np.linspace(0, max(len(others) - size, 0), len(runs), dtype=int)
        for name, way in WAYS.items():
            began = time.process_time()
            outcomes = [
                outcome(
                    way([*others[start : start + size - RUN], *(coded[at] for at in run)], coder),
                    {later[at].id for at in run},
                )
                for start, run in zip(starts, runs, strict=True)
            ]
            milliseconds = 1000 * (time.process_time() - began) / len(runs)
            found, share, false = np.mean(outcomes, axis=0)
            figures = [f"{found * len(runs):.0f} of {len(runs)}", f"{share:.0%}", f"{false:.1f}", f"{milliseconds:.0f}"]
            rows.append([f"{size:,}", name, *figures])
    return Table(folder.name, ["wire", "way", "runs found", "their stories", "other groups", "CPU ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.discover", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with train.jsonl.gz and test.jsonl.gz")
    parser.add_argument("subjects", nargs="+", metavar="CODE", help="the codes to withhold")
    arguments = parser.parse_args()
    try:
        print(table(arguments.corpus, arguments.subjects))
    except WirecoderError as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
