"""Every other way in, on a small input and on one ten times larger. Neither time nor memory should grow faster."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import islice

import msgspec

from benchmarks.bench import Bench, note
from benchmarks.corpus import write_lines
from benchmarks.newsroom import as_fields
from benchmarks.processes import Cost, cost_of, scratch_folder, wirecoder
from benchmarks.replica import Replica, serving
from benchmarks.table import Table, figure, megabytes, ratio
from benchmarks.timing import seconds_for
from wirecoder import CodedStory

SMALL, WORDS = 1500, 150
POST_EVERY = 10


def run(bench: Bench) -> Iterator[Table]:
    sizes = bench.scaled(SMALL), 10 * bench.scaled(SMALL)
    small, large = (dict(costs(bench, size)) for size in sizes)
    yield Table(
        f"{sizes[0]:,} and {sizes[1]:,} stories of {WORDS} words; commands include their start-up",
        ["interface", "small, s", "large, s", "growth", "small, MB", "large, MB"],
        [
            [
                name,
                *(figure(each[name].seconds) for each in (small, large)),
                ratio(large[name].seconds, small[name].seconds),
                *(megabytes(each[name].peak_memory) for each in (small, large)),
            ]
            for name in small
        ],
    )


def costs(bench: Bench, size: int) -> Iterator[tuple[str, Cost]]:
    old, new = (list(islice(bench.generator.stories(name, WORDS), size)) for name in ("old", "new"))
    with scratch_folder() as folder:
        archive, wire = write_lines(folder / "archive.jsonl", old), write_lines(folder / "wire.jsonl", new)
        verdicts = ({"story_id": story.id, "codes": story.codes} for story in new)
        corrections = write_lines(folder / "corrections.jsonl", verdicts)
        data, query = ["--data", folder / "data"], new[0].headline
        commands = {
            "fit": [archive, "--output", folder / "model"],
            "classify": ["--model", folder / "model", wire],
            "evaluate": [archive, "--json"],
            "search": ["--archive", archive, "--", query],
            "cluster": [wire, "--clusters", 20, "--json"],
            "import": [archive, *data],
            "export": data,
        }
        for name, words in commands.items():
            note(f"{name}, {size:,} stories")
            yield f"`wirecoder {name}`", cost_of(wirecoder(name, *words))

        with serving(*data) as replica:
            yield "`POST /v1/classify`, a tenth of the stories", posting(replica, "/v1/classify", new)

            def through_the_broker() -> None:
                cost_of(wirecoder("send", wire, *data))
                cost_of(wirecoder("tail", "--count", size, *data))

            def learning() -> None:
                cost_of(wirecoder("correct", corrections, *data))
                replica.process.wait_until(lambda: replica.metric("index_stories") >= 2 * size)

            yield (
                "embedded broker: `send`, code, `tail`",
                Cost(seconds_for(through_the_broker), replica.process.memory(children=False)),
            )
            yield "`POST /v1/stories`, a tenth of the stories", posting(replica, "/v1/stories", old)
            yield (
                "embedded broker: `correct`, learn, index",
                Cost(seconds_for(learning), replica.process.memory(children=False)),
            )


def posting(replica: Replica, path: str, stories: Sequence[CodedStory]) -> Cost:
    """One story a request, one request at a time, over one connection, once the replica has no earlier work left."""
    replica.process.wait_until(lambda: not replica.metric("lag"))
    bodies = [msgspec.json.encode(as_fields(story, story.id)) for story in stories[::POST_EVERY]]

    def post() -> None:
        with replica.connect() as connection:
            for body in bodies:
                connection.request("POST", path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                answer = response.read()
                if response.status >= HTTPStatus.BAD_REQUEST:
                    raise replica.process.failure(f"answered {path} with {response.status} {answer!r}")

    return Cost(seconds_for(post), replica.process.memory(children=False))
