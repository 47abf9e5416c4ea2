"""A table's rows as stories or corrections."""

import re
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader

from wirecoder.domain.messages import CodedStory, Correction
from wirecoder.domain.validation.publication import EMBARGO_NAMES, STATUS_NAMES, holds_in
from wirecoder.domain.validation.records import OTHER_HOLD_NAMES, TEXT_NAMES, native_fields
from wirecoder.domain.validation.values import Fields, field_name, is_null
from wirecoder.formats.files import Cursor
from wirecoder.formats.mapping import FieldMapping, Rule
from wirecoder.formats.tables import Row, rows_of, unguard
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
_EXACT = ("id", "story_id", "replaces", "codes")
_AS_WRITTEN = ("id", "headline", "label", "language", "codes")
_WITH_A_POINT = re.compile(r"([0-9]+)\.0+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")


def story_rows(stream: BufferedReader, cursor: Cursor, mapping: FieldMapping, *, coded: bool) -> Iterator[Fields]:
    mapped = {field_name(rule.path): rule for rule in mapping.rules if rule.path}
    id_columns = {name for name, rule in mapped.items() if rule.field == "id"} or {"id", *_OTHER_NAMES["id"]}

    def score(names: set[str]) -> int:
        return len(names & (_STORY_COLUMNS | mapped.keys())) if names & id_columns else 0

    bodies = {name for name, rule in mapped.items() if rule.field == "body"} or {"body", *TEXT_NAMES["body"]}
    columns = None
    for row in rows_of(stream, cursor, score, "an id column (name another with --field id=COLUMN)", bodies):
        if columns != row.keys():
            columns, layout = row.keys(), FieldMapping(_rules_for(row, mapping, coded=coded))
            holds = _hold_columns(row, mapping)
        fields = layout.fields_in({rule.path: read_cell(row[rule.path], rule.field) for rule in layout.rules})
        if holds:
            fields |= holds_in({name: read_cell(row[name], name) for name in holds})
        if " " in fields.get("id", "") and sum(bool(cell.strip()) for cell in row.values()) == 1:
            raise BadInput(f"the row holds only {fields['id']!r:.60}; if that is a note, take it out")
        yield fields


def correction_rows(stream: BufferedReader, cursor: Cursor) -> Iterator[Fields]:
    """An empty cell is a field left out, so "no codes at all" is written `[]`."""

    def score(names: set[str]) -> int:
        return len(names & _CORRECTION_COLUMNS) if "storyid" in names else 0

    for row in rows_of(stream, cursor, score, "a story_id column"):
        cells = {field: cell.strip() for field, cell in native_fields(row).items()}
        yield {field: read_cell(cell, field) for field, cell in cells.items() if cell and not is_null(cell)}


def _hold_columns(row: Row, mapping: FieldMapping) -> list[str]:
    """The unmapped columns that give a status or an embargo, if any of them has a name other than the native one."""
    free = row.keys() - {field_name(rule.path) for rule in mapping.rules}
    unruled = {"status", "embargo_until"} - {rule.field for rule in mapping.rules}
    names = [name for field in unruled for name in _OTHER_NAMES[field] if name in free]
    return [] if OTHER_HOLD_NAMES.isdisjoint(names) else names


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
    """Space around a value is an accident of typing, except in a body. Ids and codes are never numbers."""
    if field == "body":
        return unguard(cell)
    cell = cell.strip()
    if is_null(cell) and field not in _AS_WRITTEN:
        return ""
    if field in _EXACT and _ROUNDED.fullmatch(cell):
        raise BadInput(f"a spreadsheet has rounded the {field} to {cell}; format the column as text and export again")
    whole = field in _EXACT and _WITH_A_POINT.fullmatch(cell)
    return whole[1] if whole else unguard(cell)
