"""How long the requests of the keeper of the vocabulary take on a large store."""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from aiohttp import ClientSession

from benchmarks.corpus import read_stories
from benchmarks.generate import Generator
from benchmarks.table import Table
from wirecoder import CodedStory, Recipe
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.opening import open_broker
from wirecoder.domain.messages import Correction
from wirecoder.runtime.settings import Role, Settings
from wirecoder.store.facts import Corrected, Judged
from wirecoder.store.importing import CheckedArchive, import_archive
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock
from wirecoder.web.process import open_service

CODES, WORDS = 3000, 100
JUDGED_SHARE = 0.1
ROUNDS = 5


def judgements(stories: Sequence[CodedStory]) -> Iterator[Corrected]:
    """Spread over 30 days. Each removes one code that the model gave."""
    chance, now = random.Random(0), clock.now()
    for offset, story in enumerate(chance.sample(stories, round(JUDGED_SHARE * len(stories)))):
        wrong = chance.choice(stories).codes[0]
        judged = Judged("benchmark", sorted({*story.codes, wrong}), [], [], False)
        order = now - chance.randrange(30 * clock.DAY), 0, offset
        yield Corrected(story.id, order, Correction(story_id=story.id, remove=[wrong]), 1, judged)


async def fill(connection: Connection, stories: Sequence[CodedStory]) -> None:
    async with open_broker(connection) as broker, open_training_store(broker, connection) as store:
        await store.catch_up()
        with CheckedArchive(stories) as checked:
            await import_archive(store, checked)
        await store.write(judgements(stories))


async def timings(http: ClientSession) -> list[list[str]]:
    rows = []

    async def timed(name: str, path: str, body: object = None, **query: str) -> Any:
        """A read is repeated, and its median taken."""
        taken = []
        for _ in range(1 if body else ROUNDS):
            began, cpu = time.perf_counter(), time.process_time()
            async with http.request("POST" if body else "GET", f"/v1/desk/{path}", json=body, params=query) as reply:
                await reply.read()
                taken.append((time.perf_counter() - began, time.process_time() - cpu))
                answer = await reply.json()
            assert reply.ok, answer
        rows.append([name, *(f"{1000 * median(column):,.0f}" for column in zip(*taken, strict=True))])
        return answer

    codes = sorted(await timed("the list of codes", "vocabulary"), key=lambda row: -row["stories"])
    largest, second = codes[0], codes[1]["code"]
    page = await timed(f"a page of {largest['stories']:,} stories", "vocabulary/code", code=largest["code"])
    merge = {"id": "merge", "code": largest["code"], "revision": page["revision"], "into": second}
    await timed("a merge", "vocabulary/merge", merge)
    await timed("the list, after it", "vocabulary")
    page = await timed("the page of the merged code", "vocabulary/code", code=second)
    parts = [{"code": second}, {"code": "topic/part", "words": ["profit"]}]
    proposal = await timed("a split's proposal", "vocabulary/split/proposal", {"code": second, "parts": parts})
    stories = [{name: each[name] for name in ("id", "revision", "codes")} for each in proposal["stories"]]
    split = {"id": "split", "code": second, "revision": page["revision"], "parts": proposal["parts"]}
    await timed(f"the split of {len(stories):,}", "vocabulary/split", split | {"stories": stories})
    await timed("the history", "vocabulary/history")
    await timed("undoing the split", "vocabulary/undo", {"id": "undo", "undoes": "split"})
    return rows


async def table(archive: Sequence[CodedStory], size: int) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        connection = Connection(Path(folder), None, "keeper", Topics.under("keeper"))
        await fill(connection, list(islice(Generator(archive).stories("keeper", WORDS, CODES), size)))
        settings = Settings(connection, Recipe("knn"), roles=frozenset({Role.DESK}), port=0)
        async with open_service(settings) as (service, address), ClientSession(address) as http:
            running = asyncio.create_task(service.run())
            while service.not_ready and not running.done():
                await asyncio.wait([running], timeout=0.1)
            try:
                return Table(f"{size:,} generated stories", ["request", "ms", "CPU ms"], await timings(http))
            finally:
                service.stop()
                await running


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.keeper", description=__doc__)
    parser.add_argument("archive", type=Path, help="coded stories, from which the store's are generated")
    parser.add_argument("--stories", type=int, default=200_000, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()
    print(asyncio.run(table(read_stories(arguments.archive), arguments.stories)))


if __name__ == "__main__":
    main()
