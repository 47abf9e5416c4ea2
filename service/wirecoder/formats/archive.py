"""Stories and corrections from files, folders and standard input, streamed. Faults name the file, line and cause."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeVar

from wirecoder.domain import limits
from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.domain.validation.records import as_coded_story, as_story
from wirecoder.domain.validation.times import possible_orders, read_time
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.columns import correction_rows, story_rows
from wirecoder.formats.decoding import Syntax, decode, syntax_of, too_large
from wirecoder.formats.documents import json_documents, msgpack_documents
from wirecoder.formats.files import Cursor, files_in, opened, unzipped_name
from wirecoder.formats.items import correction_in, items_in
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.repeats import Revisions, with_codes_merged
from wirecoder.support.errors import BadInput

T = TypeVar("T")

_TIMES = ("published", "embargo_until")
_DATE_ORDER_WITHIN = 20_000
"""How many stories may wait for a date that shows whether the file puts the day or the month first."""


def read_archive(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[CodedStory]:
    """Stories with the codes that people gave them. Of rows with one id and version, the last is the one to keep."""
    watched, revisions = _watched(mapping), Revisions()

    def stories(stream: BufferedReader, cursor: Cursor) -> Iterator[CodedStory]:
        is_table = _syntax(stream, cursor) is None
        items = _items(stream, cursor, watched, coded=True)
        if is_table:
            return with_codes_merged(map(as_coded_story, items))
        return map(as_coded_story, revisions.in_order(items))

    yield from _read(paths, "stories", stories)
    _check_matched(watched, coded=True)


def read_story_files(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[Story]:
    watched = _watched(mapping)
    yield from _read(paths, "stories", lambda stream, at: map(as_story, _items(stream, at, watched, coded=False)))
    _check_matched(watched, coded=False)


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
                empty = empty and not cursor.had_items
        if empty:
            raise BadInput(f"{'standard input' if str(path) == '-' else path} holds no {what}", "empty")


def _watched(mapping: FieldMapping | None) -> FieldMapping | None:
    return mapping and replace(mapping, matched=set())


def _check_matched(mapping: FieldMapping | None, *, coded: bool) -> None:
    """A mistyped path would lose its field in silence, and that may be an embargo."""
    if mapping is None:
        return
    for rule in mapping.rules:
        if rule.path and rule.path not in (mapping.matched or ()) and (coded or rule.field != "codes"):
            raise BadInput(
                f"no story has {rule.path!r} to take {rule.field} from; correct that --field, or leave it out"
            )


def _items(stream: BufferedReader, cursor: Cursor, mapping: FieldMapping | None, *, coded: bool) -> Iterator[Fields]:
    if syntax := _syntax(stream, cursor):
        items = (item for document in _documents(stream, cursor, syntax) for item in items_in(document, mapping))
        return _with_dates_settled(_with_text(items, cursor) if coded else items, cursor)
    if mapping and mapping.matched is not None:  # A table that lacks a mapped column is refused.
        mapping.matched.update(rule.path for rule in mapping.rules)
    return _with_dates_settled(story_rows(stream, cursor, mapping or FieldMapping(), coded=coded), cursor)


def _corrections(stream: BufferedReader, cursor: Cursor) -> Iterator[Correction]:
    syntax = _syntax(stream, cursor)
    return map(correction_in, _documents(stream, cursor, syntax) if syntax else correction_rows(stream, cursor))


def _syntax(stream: BufferedReader, cursor: Cursor) -> Syntax | None:
    """None for a table. A name settles only what content leaves open: a table's title may start with a bracket."""
    start, name = stream.peek(1), unzipped_name(cursor.file)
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
        cursor.had_items = True
        textless = textless is not False and item.keys().isdisjoint(("headline", "body", "status", "embargo_until"))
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
        written = [field for field in _TIMES if isinstance(item.get(field), str)]
        yield item | {field: read_time(item[field], day_first=day_first) for field in written}
