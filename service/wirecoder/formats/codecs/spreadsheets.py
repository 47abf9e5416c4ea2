"""Stories and corrections in a table, CSV or xlsx: one a row, with a column for each field."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from io import BufferedReader
from typing import TextIO

from wirecoder.domain.messages import ORIGIN_FIELDS, CodedStory, Correction
from wirecoder.domain.validation.records import TEXT_NAMES, native_fields
from wirecoder.domain.validation.times import write_time
from wirecoder.domain.validation.values import Fields, field_name, is_null, split_codes
from wirecoder.formats import cms
from wirecoder.formats.files import Position
from wirecoder.formats.interface import Codec, ReadOptions
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.records.cells import flag_in
from wirecoder.formats.records.layout import NAMES, Layout, known_names
from wirecoder.formats.records.reader import RecordReader
from wirecoder.formats.report import counted, listed
from wirecoder.formats.syntax import delimited, xlsx
from wirecoder.formats.syntax.table import SheetRow, Table, escape_cell, refuse_uncomputed, rows_of, unescape_cell
from wirecoder.support.errors import BadInput

_EXPORTED = sorted(CodedStory.__struct_fields__, key=ORIGIN_FIELDS.__contains__)
"""The origin comes last, so that the other columns keep their places."""
_TEXT_COLUMNS = {*NAMES["headline"], *NAMES["body"]}
_CORRECTION_COLUMNS = set(map(field_name, Correction.__struct_fields__))
_IDENTIFIERS = ("id", "story_id", "replaces", "codes")
_NEVER_NULL = ("id", "headline", "label", "language", "codes")
_NOT_APPLICABLE = ("NA", "N/A", "n/a", "None", "-", "–")
_MAY_NOT_APPLY = ("version", "published", "embargo_until", "replaces", "password", "draft")
_WHOLE_NUMBER_WITH_POINT = re.compile(r"([0-9]+)\.0+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")


def table_in(stream: BufferedReader, position: Position) -> Table:
    """For a file that is known to be a table, such as a vocabulary or a judge's verdicts."""
    syntax = XLSX.syntax if XLSX.syntax.recognises(stream.peek(4), "") else CSV.syntax
    table: Table = next(iter(syntax.read_file(stream, position)))
    return table


def _story_rows(table: Table, options: ReadOptions) -> Iterator[Fields]:
    mapping, report = options.mapping, options.report
    records = options.records or RecordReader("csv", mapping, report, needs_codes=options.needs_codes)
    bodies = {field_name(rule.path) for rule in mapping.rules if rule.field == "body"} or set(NAMES["body"])
    needed = "an id or a text column (name yours with --field id=COLUMN or --field body=COLUMN)"
    header = None
    for row in _whole(rows_of(table, partial(_header_score, mapping), needed, bodies), table, options):
        if header is None or header.headings is not row.headings:
            header = _Header(row, records, options)
        yield from header.read(row)


def _header_score(mapping: FieldMapping, names: set[str]) -> int:
    mapped = {field_name(rule.path): rule.field for rule in mapping.rules if rule.path}
    ids = {name for name, field in mapped.items() if field == "id"}
    texts = names & (_TEXT_COLUMNS | {name for name, field in mapped.items() if field in TEXT_NAMES})
    has_id = not names.isdisjoint(ids or NAMES["id"])
    if not (has_id or texts) or (ids and not has_id):
        return 0
    known = known_names(names - mapped.keys()) + len(names & mapped.keys())
    # "Title, Our archive" is more likely a line above the header.
    return known if has_id or known > 1 or len(names - {""}) > 2 or texts != {"title"} else 0


def _whole(rows: Iterable[SheetRow], table: Table, options: ReadOptions) -> Iterator[SheetRow]:
    """Refuses a CSV that stops in mid-row. Rows may leave off empty cells, so the last is compared with the others."""
    last, most_missing = None, 0
    for row in rows:
        most_missing = max(most_missing, last.missing if last else 0)
        yield (last := row)
    if last and table.needs_quotes and last.missing > most_missing:
        if table.lacks_line_end():
            raise BadInput(
                f"the file seems to be cut off: its last row is {counted(last.missing, 'cell')} short; "
                "copy it again, or if the row is whole, end it with a line break",
                "malformed",
            )
        options.report.note(f"The last row of {table.position.file} is the shortest. Check that it is not cut off.")


class _Header:
    """Reads the rows under one header."""

    def __init__(self, first: SheetRow, records: RecordReader, options: ReadOptions) -> None:
        self.headings = first.headings
        self._records, self._options = records, options
        self._layout = records.layout(first.headings)
        mapping = options.mapping
        rules = [rule for rule in mapping.rules if rule.path and (options.needs_codes or rule.field != "codes")]
        for rule in rules:
            if field_name(rule.path) not in first:
                raise self._lacking(f"column {rule.path!r} to take {rule.field} from")
            options.report.matched.add(rule.path)
            options.report.found(records.format_name, {rule.field: [first.headings[field_name(rule.path)]]})
        self._mapped = FieldMapping(tuple(replace(it, path=first.headings[field_name(it.path)]) for it in rules))
        self._check(self._layout, first)
        # In our own export a cell's separator is known, and what looks like a blank or a list is a code.
        is_export = list(first.headings.values()) in (_EXPORTED, _EXPORTED[: -len(ORIGIN_FIELDS)])
        self._is_export = is_export and not mapping.rules and mapping.separator is None

    def read(self, row: SheetRow) -> Iterator[Fields]:
        def cell(name: str, field: str) -> str:
            return read_cell(row[name], field)

        for fields in self._records.read(self._layout, cell, dates=("published", "date")):
            if self._mapped.rules:
                fields |= self._mapped_fields(row)
            if self._is_export and self._options.needs_codes:
                fields["codes"] = split_codes(cell("codes", "codes"))
            if " " in fields.get("id", "") and sum(bool(cell.strip()) for cell in row.values()) == 1:
                raise BadInput(f"the row holds only {fields['id']!r:.60}; if that is a note, take it out")
            yield fields

    def _mapped_fields(self, row: SheetRow) -> Fields:
        cells = {rule.path: read_cell(row[field_name(rule.path)], rule.field) for rule in self._mapped.rules}
        fields = self._mapped.fields_in(cells, as_cells=True)
        if "status" in fields:
            fields["status"] = cms.status_of(fields["status"], self._options.mapping)
        return fields

    def _check(self, layout: Layout, first: SheetRow) -> None:
        fields = layout.names.keys() | {rule.field for rule in self._mapped.rules}
        only_notices = fields.isdisjoint(TEXT_NAMES)
        if only_notices and fields.isdisjoint(("status", "embargo_until")):
            raise self._lacking("headline or body column (name one with --field body=COLUMN)")
        if only_notices or "codes" in fields or not self._options.needs_codes:
            return
        if sum(flag_in(read_cell(first[name], "cell")) is not None for name in layout.may_be_codes()) < 2:
            raise self._lacking("codes column (name one with --field codes=COLUMN)")

    def _lacking(self, what: str) -> BadInput:
        return BadInput(f"there is no {what}; the columns are {listed(list(filter(None, self.headings.values())), 20)}")


def correction_rows(table: Table) -> Iterator[Fields]:
    """An empty cell is a field left out, so "no codes at all" is written `[]`."""

    def score(names: set[str]) -> int:
        return len(names & _CORRECTION_COLUMNS) if "storyid" in names else 0

    for row in rows_of(table, score, "a story_id column"):
        cells = {field: cell.strip() for field, cell in native_fields(row).items()}
        yield {field: read_cell(cell, field) for field, cell in cells.items() if cell and not is_null(cell)}


def read_cell(cell: str, field: str) -> str:
    """Trims all but a body. An id or a code that a spreadsheet wrote as 17.0 is restored, and a rounded one refused."""
    if field != "unused":
        refuse_uncomputed(cell, field)
    if field == "body":
        return unescape_cell(cell)
    cell = cell.strip()
    if (is_null(cell) and field not in _NEVER_NULL) or (cell in _NOT_APPLICABLE and field in _MAY_NOT_APPLY):
        return ""
    if field in _IDENTIFIERS and _ROUNDED.fullmatch(cell):
        raise BadInput(f"a spreadsheet has rounded the {field} to {cell}; format the column as text and export again")
    whole = field in _IDENTIFIERS and _WHOLE_NUMBER_WITH_POINT.fullmatch(cell)
    return whole[1] if whole else unescape_cell(cell)


def _write_csv(stories: Iterable[CodedStory], file: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    # Every cell is quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of one.
    writer = csv.DictWriter(file, _EXPORTED, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for story in stories:
        cells = {
            "id": story.id,
            "version": str(story.version),
            "headline": story.headline,
            "body": story.body,
            "published": write_time(story.published),
            "language": story.language,
            "status": story.status,
            "embargo_until": write_time(story.embargo_until),
            "replaces": story.replaces,
            "codes": codes_cell(story.codes),
            **story.origin,
            "agency_codes": codes_cell(list(story.agency_codes)),
        }
        writer.writerow({column: escape_cell(cell or "") for column, cell in cells.items()})


def codes_cell(codes: list[str]) -> str:
    """Joins codes with bars, at which no spreadsheet splits, or writes a JSON list if they would not read back."""
    joined = "|".join(codes)
    return joined if split_codes(joined) == codes else json.dumps(codes, ensure_ascii=False)


def _is_table(document: object) -> bool:
    return type(document) is Table


CSV = Codec(
    name="csv",
    syntax=delimited.DELIMITED,
    recognises=_is_table,
    read=_story_rows,
    suffixes=delimited.SUFFIXES,
    signature=re.compile(rb'(?i)(?:\xef\xbb\xbf)?\s*"?id"?[,;\t|].*\b(?:headline|title|body|text)\b'),
    write_stories=_write_csv,
)
XLSX = Codec(name="xlsx", syntax=xlsx.WORKBOOK, recognises=_is_table, read=_story_rows, suffixes=(".xlsx",))
