"""Streams stories and corrections from files, folders and standard input. Errors name the file, line and cause."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.domain.validation.records import as_story
from wirecoder.domain.validation.values import Fields, read_codes
from wirecoder.formats import holds, ids, registry
from wirecoder.formats.codecs.spreadsheets import correction_rows
from wirecoder.formats.dates import with_dates_parsed
from wirecoder.formats.files import Position, files_in, opened
from wirecoder.formats.interface import ENRICHED, ReadOptions, Syntax
from wirecoder.formats.items import correction_in, items_in
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.records.columns import with_cells_read
from wirecoder.formats.records.reader import RecordReader
from wirecoder.formats.repeats import in_order, with_codes_merged
from wirecoder.formats.report import Report
from wirecoder.formats.scratch import ScratchMap
from wirecoder.support import clock
from wirecoder.support.errors import BadInput

log = logging.getLogger(__name__)

T = TypeVar("T")


def read_archive(
    paths: Sequence[Path], mapping: FieldMapping | None = None, report: Report | None = None
) -> Iterator[CodedStory]:
    """Stories with the codes that people gave them. Of rows with one id and version, the last is the one to keep.

    Fills in `report`. With none, what was skipped or guessed is logged.
    """
    reader, now = _ItemReader(mapping, report, needs_codes=True), clock.now()

    def stories(file: _OpenFile, items: Iterator[Fields]) -> Iterator[CodedStory]:
        items = _without_unreviewed(items, reader.report)
        rows = (holds.checked_row(item, reader.report, now) for item in in_order(items, current))
        for first in rows:
            has_a_row_for_each_code = file.syntax.is_table or first.id.startswith(ids.DERIVED)
            yield from with_codes_merged(chain([first], rows)) if has_a_row_for_each_code else chain([first], rows)

    with ScratchMap() as current:
        for story in reader.read(paths, stories):
            reader.report.count(story)
            yield story


def read_story_files(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[Story]:
    return _ItemReader(mapping, None, needs_codes=False).read(
        paths, lambda file, items: map(holds.checked_story, items)
    )


def read_correction_files(paths: Sequence[Path]) -> Iterator[Correction]:
    return _read(paths, lambda: "corrections", _correction_records, lambda file, records: map(correction_in, records))


class _OpenFile(NamedTuple):
    documents: Iterable[Any]
    position: Position
    syntax: Syntax


def _read(
    paths: Sequence[Path],
    what: Callable[[], str],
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
                file = _OpenFile(syntax.read_file(stream, position), position, syntax)
                yield from convert(file, records(file))
        if empty:
            raise BadInput(f"{'standard input' if str(path) == '-' else path} holds no {what()}", "empty")


class _ItemReader:
    """Reads the items of one file after another, through the steps that need more than one item."""

    def __init__(self, mapping: FieldMapping | None, report: Report | None, *, needs_codes: bool) -> None:
        self.report, self._logs = report or Report(), report is None
        self._mapping, self._needs_codes = mapping or FieldMapping(), needs_codes

    def read(self, paths: Sequence[Path], convert: Callable[[_OpenFile, Iterator[Any]], Iterator[T]]) -> Iterator[T]:
        with ScratchMap() as owners:
            yield from _read(paths, self._nothing_found, lambda file: self._items(file, owners), convert)
        self._check_mapping()
        for warning in self.report.warnings() if self._logs else ():
            log.warning("%s", warning)

    def _items(self, file: _OpenFile, owners: ScratchMap) -> Iterator[Fields]:
        mapping, report, name = self._mapping, self.report, registry.FORMATS.name_of(file.syntax)
        report.position = file.position
        report.files += 1
        records = RecordReader(name, mapping, report, needs_codes=self._needs_codes)
        options = ReadOptions(mapping, self._needs_codes, report, records)
        items: Iterator[Fields] = (item for document in file.documents for item in items_in(document, options))
        items = with_dates_parsed(items, mapping.day_first, report)
        items = ids.with_shared_ids_parted(ids.with_ids(items, report), owners, report)
        if not self._needs_codes:
            return items
        items = with_cells_read(items, mapping.separator, report, name)
        return items if file.syntax.is_table else _requiring_text(items, file.position)

    def _nothing_found(self) -> str:
        return ". ".join(["stories", *(line.rstrip(".") for line in self.report.skipped.lines("Skipped"))])

    def _check_mapping(self) -> None:
        """Refuses a path that no story had. A mistyped one would silently lose its field, which may be an embargo."""
        for rule in self._mapping.rules:
            if rule.path and rule.path not in self.report.matched and (self._needs_codes or rule.field != "codes"):
                raise BadInput(
                    f"no story has {rule.path!r} to take {rule.field} from; correct that --field, or leave it out"
                )


def _correction_records(file: _OpenFile) -> Iterable[Any]:
    if file.syntax.is_table:
        return (row for table in file.documents for row in correction_rows(table))
    return file.documents


def _without_unreviewed(items: Iterator[Fields], report: Report) -> Iterator[Fields]:
    """A story with wirecoder's codes and no others has not been coded by anyone. Its status and links still count."""
    for item in items:
        if ENRICHED not in item or read_codes(item.get("codes")):
            if ENRICHED in item:
                report.note("Codes that are still marked as wirecoder's were left out, and their stories' others read.")
            yield item
            continue
        report.skip("with no codes but wirecoder's own")
        story = as_story(item)
        if story.status != "usable" or story.embargo_until or story.replaces:
            yield item | {"headline": "", "body": "", "codes": []}


def _requiring_text(items: Iterator[Fields], position: Position) -> Iterator[Fields]:
    """Refuses a file whose text is all under unknown names, which would otherwise be imported as empty stories."""
    textless = None
    for item in items:
        textless = textless is not False and item.keys().isdisjoint(("headline", "body", "status", "embargo_until"))
        yield item
    if textless:
        position.number = 0
        raise BadInput("no story has a headline or body field; name one with --field body=PATH")
