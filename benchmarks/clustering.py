"""Clustering: against scikit-learn's KMeans on stories of known topic, and on a large file."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.bench import Bench
from benchmarks.corpus import write_lines
from benchmarks.processes import cost_of, scratch_folder, wirecoder
from benchmarks.table import Table, figure, megabytes, ratio
from benchmarks.timing import on_cores, race
from wirecoder import Story
from wirecoder.discover.clusters import cluster

MODAPTE = "reuters-modapte"
ROUNDS = 3
OURS = "wirecoder"


def run(bench: Bench) -> Iterator[Table]:
    if bench.present(MODAPTE):
        yield _against_scikit_learn(bench)
    yield _at_size(bench)


def _ours(stories: Sequence[Story], clusters: int, seed: int) -> list[int]:
    """It takes no seed: the same stories always give the same clusters."""
    label = {id: number for number, found in enumerate(cluster(stories, clusters)) for id in found.stories}
    return [label[story.id] for story in stories]


def _theirs(stories: Sequence[Story], clusters: int, seed: int) -> Any:
    vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english", dtype=np.float32)
    vectors = vectorizer.fit_transform(f"{story.headline} {story.body}" for story in stories)
    return KMeans(clusters, n_init=1, random_state=seed).fit_predict(vectors)


def _against_scikit_learn(bench: Bench) -> Table:
    corpus = bench.corpus(MODAPTE)
    stories = [story for story in (*corpus.train, *corpus.test) if len(story.codes) == 1]
    topics = [story.codes[0] for story in stories]
    systems = {OURS: _ours, "scikit-learn TF-IDF + KMeans": _theirs}
    cluster(stories[:100])  # Loads the kernels.
    rows = []
    for clusters in (8, 20, len(set(topics))):
        runs: dict[str, list[Any]] = {name: [] for name in systems}
        with on_cores(1):
            seconds = race(
                {name: _keeping(runs[name], partial(systems[name], stories, clusters)) for name in runs}, ROUNDS
            )
        for name in systems:
            information = fmean(normalized_mutual_info_score(topics, labels) for labels in runs[name])
            against = "" if name == OURS else ratio(seconds[OURS], seconds[name])
            rows.append([str(clusters), name, f"{information:.3f}", figure(seconds[name]), against])
    columns = ["clusters", "system", "normalised mutual information", "seconds", "our time against it"]
    return Table(f"{MODAPTE}, {len(stories):,} single-topic stories, from text to clusters, one core", columns, rows)


def _keeping(runs: list[Any], work: Callable[[int], Any]) -> Callable[[], None]:
    """Each call has the next seed."""
    return lambda: runs.append(work(len(runs)))


def _at_size(bench: Bench) -> Table:
    size = bench.scaled(200_000)
    with scratch_folder() as folder:
        file = write_lines(folder / "stories.jsonl", islice(bench.generator.stories("clustering", words=250), size))
        cost = cost_of(wirecoder("cluster", file, "--json"))
    row = [f"{size:,}", figure(cost.seconds), megabytes(cost.peak_memory)]
    return Table("`wirecoder cluster` on generated stories of 250 words", ["stories", "seconds", "peak MB"], [row])
