"""CSV, TSV and xlsx as people save them: any usual separator, titles above the header, empty rows between."""

import csv
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from io import BufferedReader
from itertools import chain, islice

from wirecoder.domain import limits
from wirecoder.domain.validation.values import field_name
from wirecoder.formats.decoding import too_large
from wirecoder.formats.files import Cursor, lines_of
from wirecoder.formats.workbooks import is_workbook, sheets_of
from wirecoder.support.errors import BadInput

log = logging.getLogger(__name__)

Row = dict[str, str]
"""Cells by the `field_name` of their column. Columns of one name are joined, a line each."""

HeaderScore = Callable[[set[str]], int]
"""How many of these column names the caller has a use for."""

_Numbered = tuple[int, list[str]]

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_COLUMNS = 16_384
_NO_ROW = re.compile(r"(```\w*)?")
"""Nothing, or the fence around a table that was copied from a chat."""

_NUMBERED_CODES = re.compile(r"codes?[0-9]+")
_AS_TEXT_FORMULA = re.compile(r'="([^"]*)"')
# What a spreadsheet would run as a formula, and what our own reading of a cell would trim or take for a number.
_NEEDS_GUARD = re.compile(r"'*(?:[=+\-@＝＋－＠\s]|[0-9]+\.0+\Z|[0-9.,]+E\+[0-9]+\Z)|'+[0-9]+\Z")


def guard(text: str) -> str:
    """Text as a cell that a spreadsheet will not run, and that `unguard` gives back."""
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguard(cell: str) -> str:
    """Also takes off what people add to keep a number's leading zeros: `'0400` and `="0400"`."""
    if cell.startswith("'") and (_NEEDS_GUARD.match(cell, 1) or (cell.isascii() and cell[1:].isdigit())):
        return cell[1:]
    formula = cell.startswith("=") and _AS_TEXT_FORMULA.fullmatch(cell)
    return formula[1] if formula else cell


def rows_of(
    stream: BufferedReader, cursor: Cursor, score: HeaderScore, needed: str, prose: Collection[str] = ()
) -> Iterator[Row]:
    """The rows below the header, which is the row near the top that scores best.

    `needed` says what a header has, and `prose` names the columns whose text may have line breaks.
    """
    if is_workbook(stream):
        tables: Iterable[Iterator[_Numbered]] = sheets_of(stream, cursor)
        prose = ()
    else:
        tables = [_delimited(lines_of(stream, cursor), cursor, score)]
    columns: set[str] = set()
    headless: dict[str, list[_Numbered]] = {}
    for rows in tables:
        filled = ((number, cells) for number, cells in rows if not _NO_ROW.fullmatch("".join(cells).strip()))
        top = list(islice(filled, _HEADER_WITHIN))
        scores = [score(set(_names(cells))) for _, cells in top]
        if any(scores):
            at = scores.index(max(scores))
            columns.update(filter(None, _names(top[at][1])))
            yield from _under(top[at][1], chain(top[at + 1 :], filled), cursor, score, prose)
        elif top:
            headless[cursor.unit] = top
    if headless and not columns:
        cursor.number = 0
        widest = max((cells for top in headless.values() for _, cells in top), key=len)
        raise BadInput(f"found no header row with {needed}; the columns seem to be {', '.join(widest)!r:.200}")
    for cursor.unit, top in headless.items():
        for cursor.number, cells in top:
            if len(columns.intersection(_names(cells))) > 1:
                raise BadInput(f"this header lacks {needed}; head the sheet as the others are, or hide it")
        log.warning("Passed over %s, %s: it has no header.", cursor.file, cursor.unit.removesuffix(", row"))


def _names(header: list[str]) -> list[str]:
    return ["codes" if _NUMBERED_CODES.fullmatch(name) else name for name in map(field_name, header)]


def _under(
    header: list[str], rows: Iterable[_Numbered], cursor: Cursor, score: HeaderScore, prose: Collection[str]
) -> Iterator[Row]:
    names = _names(header)
    headings = {*header, *names, *map(str.title, names), "\ufeff" + header[0]} - {""}
    unfinished = 0  # The cells of the row above, if it stopped in the midst of prose.
    for cursor.number, cells in rows:
        # Files joined end to end each bring their own header.
        if not headings.isdisjoint(cells) and (_names(cells) == names or score(set(_names(cells))) > 1):
            names, unfinished = _names(cells), 0
            continue
        if len(names) > _COLUMNS:
            raise BadInput(f"the table has more than {_COLUMNS:,} columns", "too_large")
        if unfinished and (len(cells) == 1 or unfinished + len(cells) - 1 == len(names)):
            raise BadInput(
                "this seems to be the rest of the row above; text with a line break needs quotes", "malformed"
            )
        unfinished = len(cells) if len(cells) <= len(names) and names[len(cells) - 1] in prose else 0
        if "".join(cells[len(names) :]).strip():
            raise BadInput(
                f"the row has {len(cells)} cells and the header {len(names)}; text with a separator needs quotes",
                "malformed",
            )
        row = dict.fromkeys(names, "")
        for name, cell in zip(names, cells, strict=False):
            row[name] = f"{row[name]}\n{cell}" if row[name] and cell and cell != row[name] else row[name] or cell
        yield row


def _delimited(lines: Iterator[str], cursor: Cursor, score: HeaderScore) -> Iterator[_Numbered]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MESSAGE_BYTES))
    top = list(islice(map(_within_size, lines), _HEADER_WITHIN))
    separator = max(_SEPARATORS, key=lambda separator: _fit(top, separator, score))
    record: list[str] = []

    def recording() -> Iterator[str]:
        size = 0
        for line in chain(top, lines):
            size = len(line) + (size if record else 0)
            if size > limits.MESSAGE_BYTES:
                raise BadInput(f"{too_large('the row')}; is a quote left open?", "too_large")
            record.append(line)
            yield line

    reader = csv.reader(recording(), delimiter=separator, skipinitialspace=True, strict=True)
    width = 0
    while True:
        record.clear()
        number = cursor.number = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A file with no quoting at all, in which a headline starts with a quotation.
            cells = record[0].rstrip("\r\n").split(separator)
            if len(record) > 1 or any(cell.count('"') % 2 for cell in cells):
                raise BadInput("a quote is left open, or is not doubled within a quoted cell", "malformed") from None
        if separator in "\t|" and _are_whole_rows(record, separator, width):
            raise BadInput("a quote is left open, and would swallow the rows below; quote the cell", "malformed")
        width = max(width, len(cells))
        yield number, cells


def _are_whole_rows(record: list[str], separator: str, width: int) -> bool:
    """Whether what was read as one row, with line breaks in quotes, is rows with a stray quotation mark."""
    lines = [line for line in record if line.strip()] if len(record) > 1 else []
    return len(lines) > 1 and width > 1 and all(line.count(separator) == width - 1 for line in lines)


def _within_size(line: str) -> str:
    if len(line) > limits.MESSAGE_BYTES:
        raise too_large("a row")
    return line


def _fit(lines: list[str], separator: str, score: HeaderScore) -> tuple[int, int]:
    """The right separator is the one that yields a header; failing that, the most columns."""
    best = (0, 0)
    for line in lines:
        with suppress(csv.Error):
            cells = next(csv.reader([line[: 1 << 16]], delimiter=separator, skipinitialspace=True), [])
            best = max(best, (score(set(_names(cells))), len(cells)))
    return best
