"""Stories and corrections in a table, CSV or xlsx: one a row, with a column for each field."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BufferedReader
from typing import TextIO

from wirecoder.domain.messages import CodedStory, Correction
from wirecoder.domain.validation.publication import EMBARGO_NAMES, STATUS_NAMES, status_and_embargo
from wirecoder.domain.validation.records import STATUS_AND_EMBARGO_ALIASES, TEXT_NAMES, native_fields
from wirecoder.domain.validation.times import write_time
from wirecoder.domain.validation.values import Fields, field_name, is_null, split_codes
from wirecoder.formats.files import Position
from wirecoder.formats.interface import Codec, ReadOptions
from wirecoder.formats.mapping import FieldMapping, Rule
from wirecoder.formats.syntax import delimited, xlsx
from wirecoder.formats.syntax.table import Row, Table, escape_cell, rows_of, unescape_cell
from wirecoder.support.errors import BadInput

_OTHER_NAMES = {
    "id": ("storyid", "guid"),
    **TEXT_NAMES,
    "status": STATUS_NAMES,
    "embargo_until": EMBARGO_NAMES,
    "published": ("date",),
    "codes": ("code",),
}
_STORY_COLUMNS = {*map(field_name, CodedStory.__struct_fields__), *(n for ns in _OTHER_NAMES.values() for n in ns)}
_CORRECTION_COLUMNS = set(map(field_name, Correction.__struct_fields__))
_IDENTIFIERS = ("id", "story_id", "replaces", "codes")
_NEVER_NULL = ("id", "headline", "label", "language", "codes")
_WHOLE_NUMBER_WITH_POINT = re.compile(r"([0-9]+)\.0+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")


def table_in(stream: BufferedReader, position: Position) -> Table:
    """For a file that is known to be a table, such as a vocabulary or a judge's verdicts."""
    syntax = XLSX.syntax if XLSX.syntax.recognises(stream.peek(4), "") else CSV.syntax
    table: Table = next(iter(syntax.read_file(stream, position)))
    return table


def _story_rows(table: Table, options: ReadOptions) -> Iterator[Fields]:
    mapping, coded = options.mapping, options.needs_codes
    mapped = {field_name(rule.path): rule for rule in mapping.rules if rule.path}
    id_columns = {name for name, rule in mapped.items() if rule.field == "id"} or {"id", *_OTHER_NAMES["id"]}

    def score(names: set[str]) -> int:
        return len(names & (_STORY_COLUMNS | mapped.keys())) if names & id_columns else 0

    bodies = {name for name, rule in mapped.items() if rule.field == "body"} or {"body", *TEXT_NAMES["body"]}
    columns = None
    for row in rows_of(table, score, "an id column (name another with --field id=COLUMN)", bodies):
        if columns != row.keys():
            columns, layout = row.keys(), FieldMapping(_rules_for(row, mapping, coded=coded))
            holds = _status_and_embargo_columns(row, mapping)
        fields = layout.fields_in({rule.path: read_cell(row[rule.path], rule.field) for rule in layout.rules})
        if holds:
            fields |= status_and_embargo({name: read_cell(row[name], name) for name in holds})
        if " " in fields.get("id", "") and sum(bool(cell.strip()) for cell in row.values()) == 1:
            raise BadInput(f"the row holds only {fields['id']!r:.60}; if that is a note, take it out")
        yield fields


def correction_rows(table: Table) -> Iterator[Fields]:
    """An empty cell is a field left out, so "no codes at all" is written `[]`."""

    def score(names: set[str]) -> int:
        return len(names & _CORRECTION_COLUMNS) if "storyid" in names else 0

    for row in rows_of(table, score, "a story_id column"):
        cells = {field: cell.strip() for field, cell in native_fields(row).items()}
        yield {field: read_cell(cell, field) for field, cell in cells.items() if cell and not is_null(cell)}


def _status_and_embargo_columns(row: Row, mapping: FieldMapping) -> list[str]:
    """The unmapped status and embargo columns, to be read together. Empty if they all have their native names."""
    free = row.keys() - {field_name(rule.path) for rule in mapping.rules}
    unmapped_fields = {"status", "embargo_until"} - {rule.field for rule in mapping.rules}
    names = [name for field in unmapped_fields for name in _OTHER_NAMES[field] if name in free]
    return [] if STATUS_AND_EMBARGO_ALIASES.isdisjoint(names) else names


def _rules_for(row: Row, mapping: FieldMapping, *, coded: bool) -> tuple[Rule, ...]:
    """The mapping's rules, and one for each other field that has a column under a usual name."""
    columns = f"the columns are {', '.join(filter(None, row)):.200}"
    rules = [replace(rule, path=field_name(rule.path)) for rule in mapping.rules if rule.path]
    for rule in rules:
        if rule.path not in row and (coded or rule.field != "codes"):
            raise BadInput(f"there is no column {rule.path!r} to take {rule.field} from; {columns}")
    taken = {rule.path for rule in rules}
    for field in CodedStory.__struct_fields__:
        names = [name for name in (field_name(field), *_OTHER_NAMES.get(field, ())) if name in row.keys() - taken]
        if names and all(rule.field != field for rule in mapping.rules):
            rules.append(Rule(field, names[0]))
    fields = {rule.field for rule in rules}
    only_notices = fields.isdisjoint(TEXT_NAMES)
    if only_notices and fields.isdisjoint(("status", "embargo_until")):
        raise BadInput(f"there is no headline or body column (name one with --field body=COLUMN); {columns}")
    if coded and "codes" not in fields and not only_notices:
        raise BadInput(f"there is no codes column (name one with --field codes=COLUMN); {columns}")
    return tuple(rule for rule in rules if coded or rule.field != "codes")


def read_cell(cell: str, field: str) -> str:
    """Trims all but a body. An id or a code that a spreadsheet wrote as 17.0 is restored, and a rounded one refused."""
    if field == "body":
        return unescape_cell(cell)
    cell = cell.strip()
    if is_null(cell) and field not in _NEVER_NULL:
        return ""
    if field in _IDENTIFIERS and _ROUNDED.fullmatch(cell):
        raise BadInput(f"a spreadsheet has rounded the {field} to {cell}; format the column as text and export again")
    whole = field in _IDENTIFIERS and _WHOLE_NUMBER_WITH_POINT.fullmatch(cell)
    return whole[1] if whole else unescape_cell(cell)


def _write_csv(stories: Iterable[CodedStory], file: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    # Every cell is quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of one.
    writer = csv.DictWriter(file, CodedStory.__struct_fields__, quoting=csv.QUOTE_ALL)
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
