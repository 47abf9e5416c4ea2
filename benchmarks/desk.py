"""How long each request of the desk's views takes on a large store, with a live wire."""

import argparse
import json
import shutil
import time
from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import urlencode

import psutil
from platformdirs import user_cache_path

from benchmarks import desk_store
from benchmarks.corpus import read_stories
from benchmarks.generate import Generator
from benchmarks.processes import scratch_folder
from benchmarks.replica import READY_WITHIN_SECONDS, Replica, serving
from benchmarks.table import Table

ROUNDS = 3
NEW_STORIES = 20
"""So many arrive in each change, and one of them is corrected."""

COLUMNS = ["view", "request", "first", "after a change", "repeated", "CPU, first", "after a change", "repeated"]


class Request(NamedTuple):
    """A POST if it has a body."""

    path: str
    body: object = None


class Answer(NamedTuple):
    """`cpu` is the replica's, whatever it did meanwhile. Linux counts it in steps of 10 ms."""

    status: int
    body: Any
    seconds: float
    cpu: float


def get(path: str, **query: object) -> Request:
    return Request(f"{path}?{urlencode(query)}")


class Visitor:
    """Makes requests of a replica, and keeps a row of timings for each."""

    def __init__(self, replica: Replica, wire: Iterator[dict[str, Any]]) -> None:
        self.rows: list[list[str]] = []
        self._replica, self._wire = replica, wire
        self._process = psutil.Process(replica.process.popen.pid)

    def ask(self, request: Request, *, may_fail: bool = False) -> Answer:
        body = None if request.body is None else json.dumps(request.body)
        path = request.path if request.path.startswith("/") else f"/v1/desk/{request.path}"
        with self._replica.connect() as connection:
            began, cpu = time.perf_counter(), self._cpu()
            connection.request("POST" if body else "GET", path, body)
            response = connection.getresponse()
            content = response.read()
            seconds, cpu = time.perf_counter() - began, self._cpu() - cpu
        if response.status >= HTTPStatus.BAD_REQUEST and not may_fail:
            raise self._replica.process.failure(f"answered {path} with {content[:500]!r}")
        return Answer(response.status, json.loads(content), seconds, cpu)

    def read(self, view: str, name: str, request: Request) -> None:
        """Once as things are, then the medians of several rounds: just after a change, and again with none."""
        first, changed, repeated = self.ask(request), [], []
        for _ in range(ROUNDS):
            self.change()
            changed.append(self.ask(request))
            repeated.append(self.ask(request))
        self._note(view, name, [first], changed, repeated)

    def write(self, view: str, name: str, request: Request) -> Any:
        answer = self.ask(request)
        self._note(view, name, [answer], [], [])
        return answer.body

    def change(self) -> str:
        """Returns the id of the corrected story, once the index has it."""
        stories, learnt = list(islice(self._wire, NEW_STORIES)), self._replica.metric("index_stories")
        for story in stories:
            self.ask(Request("/v1/stories", story))
        last: str = stories[-1]["id"]
        self.wait_for(get("story", id=last))
        self.ask(Request("corrections", [{"story_id": last, "confirm": True, "editor": desk_store.EDITORS[0]}]))
        self._replica.process.wait_until(lambda: self._replica.metric("index_stories") > learnt)
        return last

    def wait_for(self, request: Request) -> None:
        self._replica.process.wait_until(
            lambda: self.ask(request, may_fail=True).status == HTTPStatus.OK, READY_WITHIN_SECONDS
        )

    def _cpu(self) -> float:
        return float(sum(self._process.cpu_times()[:2]))

    def _note(self, view: str, name: str, *columns: list[Answer]) -> None:
        times = [[getattr(each, kind) for each in column] for kind in ("seconds", "cpu") for column in columns]
        self.rows.append([view, name, *(f"{1000 * median(each):,.0f}" if each else "" for each in times)])


def reads(visitor: Visitor, size: int, common: str, rare: str) -> Iterator[tuple[str, str, Request]]:
    """As the page makes them. `common` and `rare` are codes."""
    cards = visitor.ask(get("wire", limit=500)).body
    card, queued = visitor.ask(get("story", id=cards[1]["id"])).body, visitor.ask(get("review")).body[0]["id"]
    yield "any", "what has been held or killed", Request("gone", [each["id"] for each in cards[:100]])
    yield "Wire", "the newest 50", get("wire")
    yield "Wire", "the newest 500", get("wire", limit=500)
    yield "Wire", "a story", get("story", id=card["id"])
    yield "Wire", "a story of the archive", get("story", id="archive-7")
    yield "Wire", "completing a code", get("codes", q="co")
    yield "Wire", "a misspelt code", get("codes", q="cofefe")
    yield "Wire", "checking a code", get("code", code=rare, new="true")
    yield "Review", "the queue", get("review")
    yield "Review", "a story", get("review/story", id=queued)

    always, month = {"start": "2019-01-01T00:00:00Z"}, {"start": "2020-01-01T00:00:00Z", "end": "2020-02-01T00:00:00Z"}
    middle = visitor.ask(get("story", id=f"archive-{size // 2}")).body["published"]
    searches: dict[str, dict[str, object]] = {
        "a word": {"q": "cocoa"},
        "common words": {"q": "the company said it would"},
        "a code": {"codes": [common]},
        "two codes": {"codes": [common, rare]},
        "a month": month,
        "all dates": always,
        "words and a code": {"q": "net profit", "codes": [common]},
        "words and a month": {"q": "net profit", **month},
        "words and all dates": {"q": "net profit", **always},
        "words and half the dates": {"q": "net profit", "end": middle},
        "a code and a month": {"codes": [common], **month},
        "words, a code and all dates": {"q": "net profit", "codes": [common], **always},
        "similar stories": {"like": card["id"]},
        "similar stories, with a code": {"like": card["id"], "codes": [common]},
    }
    for name, asked in searches.items():
        yield "Search", name, Request("find", asked | {"limit": 50})
    yield "Discover", "new subjects", get("clusters")
    yield "Discover", "k-means", get("clusters", method="kmeans")
    yield "Discover", "linking", get("clusters", method="linking")
    yield "Try it", "a story", Request("try", {"headline": card["headline"], "body": card["body"]})
    yield "Quality", "all codes", get("quality")
    yield "Quality", "a scheme", get("quality", scheme="topic")
    yield "Quality", "a code", get("quality", code=common)
    yield "Quality", "a code's errors", get("quality/errors", code=common)

    newest = visitor.ask(get("history", limit=500)).body
    yield "History", "the newest 100", get("history")
    yield "History", "an older page", get("history", before=newest[-1]["place"])
    yield "History", "by a misspelt editor", get("history", by="nigth-world")
    yield "History", "by nobody known", get("history", by="zzz")
    yield "History", "by a story's id", get("history", story=newest[0]["correction"]["story_id"])
    yield "History", "by part of an id", get("history", story="archive")
    yield "History", "by words of a headline", get("history", story="net profit")
    yield "History", "since a time", get("history", since="2020-01-01T00:00:00Z")
    yield "Codes", "the list", get("vocabulary")
    yield "Codes", "the largest code's page", get("vocabulary/code", code=common)
    yield "Codes", "past edits", get("vocabulary/history")
    yield "Rules", "those in force", get("rules")


def correct(visitor: Visitor, code: str) -> None:
    card = visitor.ask(get("story", id=visitor.change())).body
    named = {"story_id": card["id"], "correction_id": "timed"}
    said = {**named, "assignment_id": card["assignment_id"], "add": [code]}
    seen = [edit["correction_id"] for edit in card["edits"]]
    visitor.write("Wire", "a save", Request("save", {"correction": said, "seen": seen}))
    visitor.change()
    visitor.write("History", "an undo", Request("history/undo", {"corrections": [named]}))
    visitor.write("History", "a redo", Request("history/redo", {"corrections": [named]}))


def edit(visitor: Visitor, code: str, into: str) -> None:
    """These start a refit, so they come last."""

    def named(code: str) -> dict[str, str]:
        return {"code": code, "revision": visitor.ask(get("vocabulary/code", code=code)).body["revision"]}

    visitor.write("Codes", "a merge", Request("vocabulary/merge", {"id": "merge", "into": into, **named(code)}))
    parts = [{"code": into}, {"code": "topic/part", "words": ["profit"]}]
    proposing = Request("vocabulary/split/proposal", {"code": into, "parts": parts})
    proposal = visitor.write("Codes", "a split's proposal", proposing)
    stories = [{name: each[name] for name in ("id", "revision", "codes")} for each in proposal["stories"]]
    split = {"id": "split", **named(into), "parts": proposal["parts"], "stories": stories}
    visitor.write("Codes", f"the split of {len(stories):,} stories", Request("vocabulary/split", split))
    visitor.write("Codes", "undoing it", Request("vocabulary/undo", {"id": "undo", "undoes": "split"}))


def table(visitor: Visitor, size: int, views: list[str] | None) -> Table:
    codes = [row["code"] for row in sorted(visitor.ask(get("vocabulary")).body, key=lambda row: -row["stories"])]
    visitor.change()
    for view, name, request in reads(visitor, size, codes[0], codes[len(codes) // 10]):
        if views is None or view in views:
            visitor.read(view, name, request)
    title = "Milliseconds"
    if views is None or "Wire" in views:
        correct(visitor, codes[-1])
    if views is None or "Suspects" in views:
        began, queue = time.perf_counter(), get("suspects/queue", limit=50)
        visitor.write("Suspects", "before there is a list", queue)
        visitor.wait_for(get("suspects", limit=1))
        title += f". The first list of suspects took {time.perf_counter() - began:,.0f} seconds"
        visitor.read("Suspects", "the likeliest 50", queue)
        visitor.read("Suspects", "the likeliest 500", get("suspects"))
    if views is None or "Codes" in views:
        edit(visitor, codes[0], codes[1])
    return Table(title, COLUMNS, visitor.rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.desk", description=__doc__)
    parser.add_argument("archive", type=Path, help="coded stories, from which the store's are generated")
    parser.add_argument("--stories", type=int, default=200_000, metavar="N", help="default: %(default)s")
    parser.add_argument("--view", action="append", metavar="NAME", help="only this view, as the table names it")
    cache = user_cache_path("wirecoder") / "benchmarks"
    parser.add_argument("--cache", type=Path, default=cache, help="keeps the store. Default: %(default)s")
    arguments = parser.parse_args()
    generator = Generator(read_stories(arguments.archive))
    store = desk_store.kept_store(arguments.cache, generator, arguments.stories)
    # A run corrects stories and edits codes, so it works on a copy.
    with scratch_folder() as scratch, serving(*desk_store.options(shutil.copytree(store, scratch / "data"))) as replica:
        print(table(Visitor(replica, desk_store.wire(generator, "live")), arguments.stories, arguments.view))


if __name__ == "__main__":
    main()
