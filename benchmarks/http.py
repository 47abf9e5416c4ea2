"""32 clients that send one story a request, against the rate at which the same replica answers `/healthz`.

Needs `wrk`, which makes the load on one thread and keeps every answer to be checked afterwards. The replica has its
default settings, so it also codes what `/v1/stories` takes in: a round's CPU time runs until that is done.
"""

import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec
import psutil

from benchmarks.bench import WIRE, Bench, note
from benchmarks.corpus import Corpus, write_lines
from benchmarks.newsroom import open_newsroom
from benchmarks.processes import cost_of, scratch_folder, wirecoder
from benchmarks.replica import HOST, Replica, serving
from benchmarks.table import Table, figure, ratio
from wirecoder import Story, WirecoderError

CLIENTS, ROUNDS, SECONDS = 32, 3, 2
STORIES = 1000
HEALTH, CLASSIFY, SEND = "/healthz", "/v1/classify", "/v1/stories"
SCRIPT = Path(__file__).with_name("http_load.lua")


class Lap(NamedTuple):
    per_second: float
    per_cpu_second: float


class _Code(msgspec.Struct):
    code: str


class _Assignment(msgspec.Struct):
    story_id: str
    codes: list[_Code]


_read_assignment = msgspec.json.Decoder(_Assignment).decode


def run(bench: Bench) -> Iterator[Table]:
    if not shutil.which("wrk"):
        raise WirecoderError("needs wrk on PATH")
    corpus = bench.corpus(WIRE)
    with scratch_folder() as folder:
        yield measured("the embedded broker", corpus, folder, ["--data", folder / "data"])
    with open_newsroom() as newsroom:
        options = ["--kafka", newsroom.address, "--data", newsroom.folder / "data"]
        yield measured("Kafka, which shares the machine", corpus, newsroom.folder, options)


def measured(broker: str, corpus: Corpus, folder: Path, options: Sequence[object]) -> Table:
    note(f"HTTP on {broker}")
    cost_of(wirecoder("import", write_lines(folder / "archive.jsonl", corpus.train), *options))
    with serving(*options) as replica:
        load = Load(replica, corpus.test[:STORIES], folder)
        load.lap(SEND, 1)  # On Kafka, the coding loop must first join its group.
        rounds = [{path: load.lap(path, SECONDS) for path in (HEALTH, CLASSIFY, SEND)} for _ in range(ROUNDS)]
        load.check_stored(options)
    rates = {path: median(laps[path].per_second for laps in rounds) for path in rounds[0]}
    return Table(
        f"{corpus.name} over HTTP on {broker}: {CLIENTS} clients, one story a request",
        ["route", "requests/s", f"against `{HEALTH}`", "requests a CPU-second of the replica"],
        [
            [
                f"`{path}`",
                figure(rate),
                ratio(rate, rates[HEALTH]),
                figure(median(laps[path].per_cpu_second for laps in rounds)),
            ]
            for path, rate in rates.items()
        ],
    )


class Load:
    """Sends the stories over and over, each time under a new id."""

    def __init__(self, replica: Replica, stories: Sequence[Story], folder: Path) -> None:
        self._replica, self._folder = replica, folder
        self._process = psutil.Process(replica.process.popen.pid)
        texts = [{"headline": story.headline, "body": story.body} for story in stories]
        self._stories = write_lines(folder / "stories.jsonl", texts)
        self._right_codes = [self._codes_alone({"id": "alone", **text}) for text in texts]
        self._laps = 0
        self._acknowledged: set[str] = set()

    def lap(self, path: str, seconds: int) -> Lap:
        self._laps += 1
        file, began = self._folder / "answers", self._cpu_seconds()
        stories = [] if path == HEALTH else [self._stories, f"lap{self._laps}"]
        address = f"http://{HOST}:{self._replica.port}{path}"
        command = ["wrk", "-t1", f"-c{CLIENTS}", f"-d{seconds}", "--timeout=30", "-s", SCRIPT, address, file, *stories]
        taken, errors = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout.split()[-2:]
        answers = [line.partition(b" ") for line in file.read_bytes().splitlines()]
        expected = HTTPStatus.ACCEPTED if path == SEND else HTTPStatus.OK
        if int(errors) or {int(status) for status, _, _ in answers} != {expected}:
            raise self._replica.process.failure(f"did not answer every request to {path} with {expected}")
        if path == SEND:
            self._acknowledged.update(msgspec.json.decode(body)["accepted"][0] for _, _, body in answers)
            self._replica.process.wait_until(self._has_caught_up)
        elif path == CLASSIFY:
            self._check([_read_assignment(body) for _, _, body in answers])
        return Lap(len(answers) / float(taken), len(answers) / (self._cpu_seconds() - began))

    def check_stored(self, options: Sequence[object]) -> None:
        """Each acknowledged story has its assignment on the topic. So may a few that were sent as a lap ended."""
        count = 0
        while count != (count := int(self._replica.metric("stories_total"))):
            time.sleep(1)  # Those few may have made up the number while others were still to be coded.
        command = wirecoder("tail", "--count", count, *options)
        printed = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
        assignments = list(map(_read_assignment, printed.splitlines()))
        self._check(assignments)
        if lost := self._acknowledged.difference(each.story_id for each in assignments):
            raise self._replica.process.failure(f"acknowledged {len(lost):,} stories and never coded them")

    def _check(self, assignments: Sequence[_Assignment]) -> None:
        times = Counter(each.story_id for each in assignments)
        for each in assignments:
            right = self._right_codes[int(each.story_id.rpartition("-")[2]) % len(self._right_codes)]
            if each.codes != right or times[each.story_id] > 1:
                raise self._replica.process.failure(f"coded {each.story_id} twice, or not as it does that story alone")

    def _codes_alone(self, story: dict[str, str]) -> list[_Code]:
        with self._replica.connect() as connection:
            connection.request("POST", CLASSIFY, msgspec.json.encode(story))
            return _read_assignment(connection.getresponse().read()).codes

    def _has_caught_up(self) -> bool:
        metric = self._replica.metric
        return metric("stories_total") >= len(self._acknowledged) and not metric("lag")

    def _cpu_seconds(self) -> float:
        times = self._process.cpu_times()
        return float(times.user + times.system)
