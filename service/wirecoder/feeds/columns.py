"""A table's rows as stories or corrections."""

import re
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader

from wirecoder.errors import BadInput
from wirecoder.feeds.files import Cursor
from wirecoder.feeds.mapping import FieldMapping, Rule
from wirecoder.feeds.native import native_fields
from wirecoder.feeds.tables import Row, rows_of, unguard
from wirecoder.feeds.values import Fields, field_name
from wirecoder.messages import CodedStory, Correction

_OTHER_NAMES = {
    "id": ("storyid", "guid"),
    "headline": ("title",),
    "body": ("text", "content"),
    "published": ("date",),
    "codes": ("code",),
}
_STORY_COLUMNS = {*map(field_name, CodedStory.__struct_fields__), *(n for ns in _OTHER_NAMES.values() for n in ns)}
_CORRECTION_COLUMNS = set(map(field_name, Correction.__struct_fields__))
_EXACT = ("id", "story_id", "replaces", "codes")
_WITH_A_POINT = re.compile(r"([0-9]+)\.0+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")


def story_rows(stream: BufferedReader, cursor: Cursor, mapping: FieldMapping, *, coded: bool) -> Iterator[Fields]:
    mapped = {field_name(rule.path): rule for rule in mapping.rules if rule.path}
    id_columns = {name for name, rule in mapped.items() if rule.field == "id"} or {"id", *_OTHER_NAMES["id"]}

    def score(names: set[str]) -> int:
        return len(names & (_STORY_COLUMNS | mapped.keys())) if names & id_columns else 0

    columns = None
    for row in rows_of(stream, cursor, score, "an id column (name another with --field id=COLUMN)"):
        if columns != row.keys():
            columns, layout = row.keys(), FieldMapping(_rules_for(row, mapping, coded=coded))
        fields = layout.fields_in({rule.path: read_cell(row[rule.path], rule.field) for rule in layout.rules})
        if " " in fields.get("id", "") and sum(bool(cell.strip()) for cell in row.values()) == 1:
            raise BadInput(f"the row holds only {fields['id']!r:.60}; if that is a note, take it out")
        yield fields


def correction_rows(stream: BufferedReader, cursor: Cursor) -> Iterator[Fields]:
    """An empty cell is a field left out, so "no codes at all" is written `[]`."""

    def score(names: set[str]) -> int:
        return len(names & _CORRECTION_COLUMNS) if "storyid" in names else 0

    for row in rows_of(stream, cursor, score, "a story_id column"):
        yield {field: read_cell(cell, field) for field, cell in native_fields(row).items() if cell.strip()}


def _rules_for(row: Row, mapping: FieldMapping, *, coded: bool) -> tuple[Rule, ...]:
    """The mapping's rules, and one for each other field that has a column under a usual name."""
    columns = f"the columns are {', '.join(filter(None, row)):.200}"
    rules = [replace(rule, path=field_name(rule.path)) for rule in mapping.rules if rule.path]
    for rule in rules:
        if rule.path not in row:
            raise BadInput(f"there is no column {rule.path!r} to take {rule.field} from; {columns}")
    taken = {rule.path for rule in rules}
    for field in CodedStory.__struct_fields__:
        names = [name for name in (field_name(field), *_OTHER_NAMES.get(field, ())) if name in row.keys() - taken]
        if names and all(rule.field != field for rule in mapping.rules):
            rules.append(Rule(field, names[0]))
    fields = {rule.field for rule in rules}
    if fields.isdisjoint(("headline", "body", "status")):
        raise BadInput(f"there is no headline or body column (name one with --field body=COLUMN); {columns}")
    if coded and "codes" not in fields:
        raise BadInput(f"there is no codes column (name one with --field codes=COLUMN); {columns}")
    return tuple(rule for rule in rules if coded or rule.field != "codes")


def read_cell(cell: str, field: str) -> str:
    """Space around a value is an accident of typing, except in a body. Ids and codes are never numbers."""
    if field == "body":
        return unguard(cell)
    cell = cell.strip()
    if field in _EXACT and _ROUNDED.fullmatch(cell):
        raise BadInput(f"a spreadsheet has rounded the {field} to {cell}; format the column as text and export again")
    whole = field in _EXACT and _WITH_A_POINT.fullmatch(cell)
    return whole[1] if whole else unguard(cell)
