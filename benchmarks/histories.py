"""Stories with long histories, on the embedded broker. Ten times the history should cost at most ten times the time."""

from collections.abc import Iterator
from itertools import islice, pairwise

from benchmarks.bench import Bench
from benchmarks.corpus import write_lines
from benchmarks.processes import cost_of, scratch_folder, wirecoder
from benchmarks.replica import serving
from benchmarks.table import Table, figure, ratio
from benchmarks.timing import seconds_for

VERSIONS, LINKS = 5000, 500
ARCHIVE, WORDS = 1000, 150


def run(bench: Bench) -> Iterator[Table]:
    versions, links = bench.scaled(VERSIONS), bench.scaled(LINKS)
    small, large = seconds(bench, versions // 10, links // 10), seconds(bench, versions, links)
    names = f"a desk request after {versions:,} versions", f"a kill behind {links:,} `replaces`, to the index"
    yield Table(
        "Long histories",
        ["case", "a tenth, s", "whole, s", "growth"],
        [[name, figure(a), figure(b), ratio(b, a)] for name, a, b in zip(names, small, large, strict=True)],
    )


def seconds(bench: Bench, versions: int, links: int) -> tuple[float, float]:
    archive = list(islice(bench.generator.stories("old", WORDS), ARCHIVE))
    ids, body = [archive[0].id, *(f"link-{number}" for number in range(links))], archive[0].body
    wire = [{"id": "running", "version": version, "body": body} for version in range(versions)]
    wire += [{"id": new, "replaces": old, "body": body} for old, new in pairwise(ids)]
    with scratch_folder() as folder:
        data = ["--data", folder / "data"]
        cost_of(wirecoder("import", write_lines(folder / "archive.jsonl", archive), *data))
        with serving(*data) as replica, replica.connect() as connection:

            def request(method: str, path: str, content: str | None = None) -> None:
                connection.request(method, path, content)
                response = connection.getresponse()
                if (answer := response.read()) and response.status >= 400:
                    raise replica.process.failure(f"answered {path} with {response.status} {answer!r}")

            def kill() -> None:
                request("POST", "/v1/stories", f'{{"id": "{ids[-1]}", "status": "canceled"}}')
                replica.process.wait_until(lambda: replica.metric("index_stories") < ARCHIVE)

            cost_of(wirecoder("send", write_lines(folder / "wire.jsonl", wire), *data))
            cost_of(wirecoder("tail", "--count", len(wire), *data))
            request("GET", "/v1/desk/history")  # Waits for the ledger to catch up.
            return seconds_for(lambda: request("GET", "/v1/desk/wire")), seconds_for(kill)
