"""A vocabulary kept in a spreadsheet, one code a row."""

import re
from collections.abc import Iterator
from io import BufferedReader

from wirecoder.domain.newscodes import to_qcode
from wirecoder.domain.validation.values import read_codes, read_flag, with_scheme
from wirecoder.domain.vocabulary import Concept
from wirecoder.formats.codecs.spreadsheets import read_cell, table_in
from wirecoder.formats.files import Position
from wirecoder.formats.syntax.table import Row, rows_of
from wirecoder.support.errors import BadInput

_COLUMNS = {
    "code": ("code", "qcode", "id", "uri"),
    "scheme": ("scheme",),
    "label": ("label", "labels", "name", "preflabel"),
    "synonyms": ("synonyms", "altlabel", "altlabels"),
    "parents": ("parent", "parents", "broader"),
    "retired": ("retired", "deprecated"),
    "replaced_by": ("replacedby", "replacement", "successor"),
    "blocked": ("blocked",),
    "aliases": ("alias", "aliases"),
    "status": ("status",),
}
_NAMES = {name for names in _COLUMNS.values() for name in names}
_STATUSES = ("", "active", "live", "current", "retired", "deprecated", "blocked")
_YEAR = re.compile("[0-9]{4}")


def read_table(stream: BufferedReader, position: Position) -> Iterator[Concept]:
    def score(names: set[str]) -> int:
        return 0 if names.isdisjoint(_COLUMNS["code"]) else len(names & _NAMES)

    return map(_concept, rows_of(table_in(stream, position), score, "a code column"))


def _concept(row: Row) -> Concept:
    cells = {column: next((row[name] for name in names if name in row), "") for column, names in _COLUMNS.items()}
    scheme, status = cells["scheme"].strip(), cells["status"].strip().lower()

    def codes_in(column: str) -> list[str]:
        cell = read_cell(cells[column], "codes")
        codes = read_codes([cell] if column in ("code", "replaced_by") else cell)
        return [to_qcode(with_scheme(scheme, code) if scheme and column != "aliases" else code) for code in codes]

    if not codes_in("code"):
        raise BadInput("the row has no code")
    if status not in _STATUSES:
        raise BadInput(f"status must be active, retired or blocked, not {status!r:.40}")
    labels = [read_cell(cells["label"], "label"), *re.split(r"[;|\n]", cells["synonyms"])]
    successor = next(iter(codes_in("replaced_by")), None)
    # `retired` holds a yes, or the date on which it happened.
    retired = bool(_YEAR.search(cells["retired"])) or read_flag(cells["retired"], "retired")
    return Concept(
        codes_in("code")[0],
        labels=tuple(dict.fromkeys(filter(None, map(str.strip, labels)))),
        parents=tuple(codes_in("parents")),
        retired=retired or status in ("retired", "deprecated"),
        replaced_by=successor,
        blocked=read_flag(cells["blocked"], "blocked") or status == "blocked",
        aliases=tuple(codes_in("aliases")),
    )
