"""Streams stories and corrections from files, folders and standard input. Errors name the file, line and cause."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.domain.validation.records import as_coded_story, as_story
from wirecoder.domain.validation.times import possible_orders, read_time
from wirecoder.domain.validation.values import Fields
from wirecoder.formats import registry
from wirecoder.formats.codecs.spreadsheets import correction_rows
from wirecoder.formats.files import Position, files_in, opened
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.items import correction_in, items_in
from wirecoder.formats.mapping import FieldMapping, has_path
from wirecoder.formats.repeats import Revisions, with_codes_merged
from wirecoder.support.errors import BadInput

T = TypeVar("T")

_TIMES = ("published", "embargo_until")
_DATE_ORDER_WITHIN = 20_000
"""How many stories may wait for a date that shows whether the file puts the day or the month first."""


def read_archive(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[CodedStory]:
    """Stories with the codes that people gave them. Of rows with one id and version, the last is the one to keep."""
    reader, revisions = _ItemReader(mapping, needs_codes=True), Revisions()

    def stories(file: _OpenFile, items: Iterator[Fields]) -> Iterator[CodedStory]:
        if file.is_table:
            return with_codes_merged(map(as_coded_story, items))
        return map(as_coded_story, revisions.in_order(items))

    yield from _read(paths, "stories", reader.items, stories)
    reader.check_mapping()


def read_story_files(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[Story]:
    reader = _ItemReader(mapping, needs_codes=False)
    yield from _read(paths, "stories", reader.items, lambda file, items: map(as_story, items))
    reader.check_mapping()


def read_correction_files(paths: Sequence[Path]) -> Iterator[Correction]:
    return _read(paths, "corrections", _correction_records, lambda file, records: map(correction_in, records))


class _OpenFile(NamedTuple):
    documents: Iterable[Any]
    position: Position
    is_table: bool


def _read(
    paths: Sequence[Path],
    what: str,
    records_in: Callable[[_OpenFile], Iterable[Any]],
    convert: Callable[[_OpenFile, Iterator[Any]], Iterator[T]],
) -> Iterator[T]:
    """Converts the records of every file. A path with no records is refused, but not one whose records are outdated."""
    empty = True

    def records(file: _OpenFile) -> Iterator[Any]:
        nonlocal empty
        for record in records_in(file):
            empty = False
            yield record

    for path in paths:
        empty = True
        for name in files_in(path, registry.FORMATS.suffixes, registry.FORMATS.signatures):
            with opened(name) as (stream, position):
                syntax = registry.FORMATS.syntax_of_file(stream.peek(1), position.file)
                file = _OpenFile(syntax.read_file(stream, position), position, syntax.is_table)
                yield from convert(file, records(file))
        if empty:
            raise BadInput(f"{'standard input' if str(path) == '-' else path} holds no {what}", "empty")


class _ItemReader:
    """Reads the items of one file after another, and notes which of the mapping's paths no story has had."""

    def __init__(self, mapping: FieldMapping | None, *, needs_codes: bool) -> None:
        mapping = mapping or FieldMapping()
        self._unmatched = [rule for rule in mapping.rules if rule.path and (needs_codes or rule.field != "codes")]
        self._options = ReadOptions(mapping, needs_codes, self._note_matches if self._unmatched else None)

    def items(self, file: _OpenFile) -> Iterator[Fields]:
        items: Iterator[Fields] = (item for document in file.documents for item in items_in(document, self._options))
        if file.is_table:
            self._unmatched = []  # A table that lacks a mapped column is refused as it is read.
        elif self._options.needs_codes:
            items = _requiring_text(items, file.position)
        return _with_dates_parsed(items, file.position)

    def check_mapping(self) -> None:
        """Refuses a path that no story had. A mistyped one would silently lose its field, which may be an embargo."""
        for rule in self._unmatched:
            raise BadInput(
                f"no story has {rule.path!r} to take {rule.field} from; correct that --field, or leave it out"
            )

    def _note_matches(self, record: dict[str, Any]) -> None:
        self._unmatched = [rule for rule in self._unmatched if not has_path(record, rule.path)]


def _correction_records(file: _OpenFile) -> Iterable[Any]:
    return (row for table in file.documents for row in correction_rows(table)) if file.is_table else file.documents


def _requiring_text(items: Iterator[Fields], position: Position) -> Iterator[Fields]:
    """Refuses a file whose text is all under unknown names, which would otherwise be imported as empty stories."""
    textless = None
    for item in items:
        textless = textless is not False and item.keys().isdisjoint(("headline", "body", "status", "embargo_until"))
        yield item
    if textless:
        position.number = 0
        raise BadInput("no story has a headline or body field; name one with --field body=PATH")


def _with_dates_parsed(items: Iterator[Fields], position: Position) -> Iterator[Fields]:
    """Reads 01/02/2024 in the order that the file's other dates show, buffering items until one does."""
    day_first: bool | None = None
    waiting: list[tuple[int, Fields]] = []
    for item in items:
        orders = [order for field in _TIMES if (order := possible_orders(item.get(field)))]
        if not orders and not waiting:
            yield item
            continue
        waiting.append((position.number, item))
        if day_first is None:
            day_first = next((min(order) for order in orders if len(order) == 1), None)
        if day_first is not None or len(waiting) > _DATE_ORDER_WITHIN:
            yield from _parse_dates(waiting, day_first, position)
            waiting.clear()
    yield from _parse_dates(waiting, day_first, position)


def _parse_dates(items: list[tuple[int, Fields]], day_first: bool | None, position: Position) -> Iterator[Fields]:
    for position.number, item in items:
        written = [field for field in _TIMES if isinstance(item.get(field), str)]
        yield item | {field: read_time(item[field], day_first=day_first) for field in written}
