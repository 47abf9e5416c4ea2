"""Stories and corrections from files, folders and standard input, streamed. Faults name the file, line and cause."""

from collections.abc import Callable, Iterator, Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeVar

from wirecoder import limits
from wirecoder.errors import BadInput
from wirecoder.feeds.columns import correction_rows, story_rows
from wirecoder.feeds.decoding import Syntax, decode, syntax_of, too_large
from wirecoder.feeds.documents import json_documents, msgpack_documents
from wirecoder.feeds.files import Cursor, files_in, opened
from wirecoder.feeds.items import correction_in, items_in
from wirecoder.feeds.mapping import FieldMapping
from wirecoder.feeds.native import as_coded_story, as_story
from wirecoder.feeds.times import possible_orders, read_time
from wirecoder.feeds.values import Fields
from wirecoder.messages import CodedStory, Correction, Story

T = TypeVar("T")

_TIMES = ("published", "embargo_until")
_DATE_ORDER_WITHIN = 20_000
"""How many stories may wait for a date that shows whether the file puts the day or the month first."""


def read_archive(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[CodedStory]:
    """Stories with the codes that people gave them."""
    return _read(paths, "stories", lambda stream, at: map(as_coded_story, _items(stream, at, mapping, coded=True)))


def read_story_files(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[Story]:
    return _read(paths, "stories", lambda stream, at: map(as_story, _items(stream, at, mapping, coded=False)))


def read_correction_files(paths: Sequence[Path]) -> Iterator[Correction]:
    return _read(paths, "corrections", _corrections)


def _read(paths: Sequence[Path], what: str, reader: Callable[[BufferedReader, Cursor], Iterator[T]]) -> Iterator[T]:
    for path in paths:
        empty = True
        for file in files_in(path):
            with opened(file) as (stream, cursor):
                for found in reader(stream, cursor):
                    empty = False
                    yield found
        if empty:
            raise BadInput(f"{'standard input' if str(path) == '-' else path} holds no {what}", "empty")


def _items(stream: BufferedReader, cursor: Cursor, mapping: FieldMapping | None, *, coded: bool) -> Iterator[Fields]:
    if syntax := _syntax(stream, cursor):
        items = (item for document in _documents(stream, cursor, syntax) for item in items_in(document, mapping))
        return _with_dates_settled(_with_text(items, cursor) if coded else items, cursor)
    return _with_dates_settled(story_rows(stream, cursor, mapping or FieldMapping(), coded=coded), cursor)


def _corrections(stream: BufferedReader, cursor: Cursor) -> Iterator[Correction]:
    syntax = _syntax(stream, cursor)
    return map(correction_in, _documents(stream, cursor, syntax) if syntax else correction_rows(stream, cursor))


def _syntax(stream: BufferedReader, cursor: Cursor) -> Syntax | None:
    """None for a table. A name settles only what content leaves open: a table's title may start with a bracket."""
    start, name = stream.peek(1), cursor.file.lower().removesuffix(".gz")
    syntax = syntax_of(start)
    if name.endswith((".csv", ".tsv")) and not start.startswith((b'{"', b"<?xml")):
        return None
    if syntax is None and name.endswith((".json", ".jsonl", ".ndjson")):
        return "json"
    return "xml" if syntax is None and start and name.endswith(".xml") else syntax


def _documents(stream: BufferedReader, cursor: Cursor, syntax: Syntax) -> Iterator[Any]:
    if syntax != "xml":
        return (json_documents if syntax == "json" else msgpack_documents)(stream, cursor)
    content = stream.read(limits.MESSAGE_BYTES + 1)
    if len(content) > limits.MESSAGE_BYTES:
        raise too_large("the XML file")
    return iter([decode(content)])


def _with_text(items: Iterator[Fields], cursor: Cursor) -> Iterator[Fields]:
    """An archive whose text is all under other names would teach nothing, and nothing else would say so."""
    textless = None
    for item in items:
        textless = textless is not False and item.keys().isdisjoint(("headline", "body", "status"))
        yield item
    if textless:
        cursor.number = 0
        raise BadInput("no story has a headline or body field; name one with --field body=PATH")


def _with_dates_settled(items: Iterator[Fields], cursor: Cursor) -> Iterator[Fields]:
    """Reads 01/02/2024 in the order that the file's other dates show, holding items back until one does."""
    day_first: bool | None = None
    waiting: list[tuple[int, Fields]] = []
    for item in items:
        orders = [order for field in _TIMES if (order := possible_orders(item.get(field)))]
        if not orders and not waiting:
            yield item
            continue
        waiting.append((cursor.number, item))
        if day_first is None:
            day_first = next((min(order) for order in orders if len(order) == 1), None)
        if day_first is not None or len(waiting) > _DATE_ORDER_WITHIN:
            yield from _dated(waiting, day_first, cursor)
            waiting.clear()
    yield from _dated(waiting, day_first, cursor)


def _dated(items: list[tuple[int, Fields]], day_first: bool | None, cursor: Cursor) -> Iterator[Fields]:
    for cursor.number, item in items:
        yield item | {field: read_time(item.get(field), day_first=day_first) for field in _TIMES}
