"""One cell of codes, where the cell itself shows how it is to be read."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from wirecoder.domain import limits
from wirecoder.domain.validation.values import flag_or_none, is_null, read_codes, split_codes
from wirecoder.formats.code_lists.marks import is_ours

FASTTEXT_PREFIX = "__label__"

_NOTHING = frozenset({"", "None", "N/A", "n/a", "-", "()", "set()", "frozenset()", "character(0)", "logical(0)"})
_FLAGS = {"✓": True, "✔": True} | dict.fromkeys(("-", "NA", "N/A", "n/a"), False)
_NUMBER = re.compile(r"\d(?:\.\d{1,20}|,0{1,20})?(?:[eE]\+?0{1,3})?")
_BARS = str.maketrans(dict.fromkeys("；؛｜\t", "|"))
_SURE_SEPARATOR = re.compile(r"[;|；؛｜\t\r\n]")
_R_VECTOR = re.compile(r"(?:c|list)\((.*)\)", re.DOTALL)
_R_ENTRY = re.compile(r'"((?:[^"\\]|\\.)*)"|\'([^\']*)\'|([^\s,]+)')
_PHP_ARRAY = re.compile(r'a:[0-9]+:\{(?:i:[0-9]+;s:[0-9]+:"[^"]*+";)*+\}')
_PHP_STRING = re.compile(r':"([^"]*)";')
_PYTHON_CALL = re.compile(r"(?:array|frozenset|set)\(([\[{].*[\]}])(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_NUMBERS_IN_BRACKETS = re.compile(r"\([0-9]+,[0-9, ]*\)")
_QUOTED_LIST = re.compile(r"""(?:"[^"]+"|'[^']+')(?:\s*,\s*(?:"[^"]+"|'[^']+'))+""")
_NO_COMMA = re.compile(r"""['"]\s+['"]""")
_MARKED_WORD = re.compile(rf"<([a-z]+:[^<>\s]+)>|{FASTTEXT_PREFIX}(\S+)")
_CONCEPT_KEYS = ("code", "qcode", "uri", "literal", "name")
_LABEL_KEYS = ("label", "term", "title", "slug")


class Cell(NamedTuple):
    """`column` is the heading or key as written. `scheme` is put before each of its codes."""

    column: str
    scheme: str
    value: object


class Cells(NamedTuple):
    """An item's `codes`, until the rest of its file has been seen."""

    cells: list[Cell]

    others: Sequence[Cell] = ()
    """The record's unused fields, where they may be one column for each code."""


def flag_in(value: object) -> bool | None:
    """A cell of a column for one code. None if it is neither a yes nor a no."""
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value.replace(",", "."))
    if isinstance(value, float) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and (value in _FLAGS or is_null(value)):
        return _FLAGS.get(value, False)
    return flag_or_none(value)


def listed_codes(cell: str) -> list[str] | None:
    """The codes of a blank, a printed list or a cell with a sure separator. None if it takes the column to tell."""
    if cell in _NOTHING or is_null(cell):
        return []
    if len(cell) > limits.CODES_PER_STORY * limits.CODE_LENGTH:
        return split_codes(cell)
    if _PHP_ARRAY.fullmatch(cell):
        return _PHP_STRING.findall(cell)
    if vector := _R_VECTOR.fullmatch(cell):
        entries = _R_ENTRY.findall(vector[1])
        return [re.sub(r"\\(.)", r"\1", double) or single or bare for double, single, bare in entries if bare != "NA"]
    if _NUMBERS_IN_BRACKETS.fullmatch(cell):
        return split_codes(cell[1:-1])
    if call := _PYTHON_CALL.fullmatch(cell):
        cell = call[1]
    if (printed := _printed(cell)) is not None:
        return codes_in(printed)
    if cell.startswith(("<", FASTTEXT_PREFIX)) and not _MARKED_WORD.sub("", cell).strip(" ,;|\r\n"):
        return [uri or label for uri, label in _MARKED_WORD.findall(cell)]
    if cell[0] + cell[-1] in ("[]", "{}"):
        return split_codes(cell)
    return split_codes(cell.translate(_BARS)) if _SURE_SEPARATOR.search(cell) else None


def codes_in(value: Any) -> list[str]:
    """The codes in parsed JSON: what a message may hold, and what labelling tools write."""
    if isinstance(value, list | tuple):
        tools_own = [entry for entry in value if _is_label_studios(entry)]
        entries = [_label(entry) for entry in value if not _is_label_studios(entry)]
        return read_codes(entries + [code for entry in tools_own for code in codes_in(entry)])
    if not isinstance(value, dict):
        return read_codes(value)
    if _is_label_studios(value):
        entries = value.get("choices") or value.get("taxonomy") or []
        return read_codes(["/".join(map(str, each)) if isinstance(each, list) else each for each in entries])
    if isinstance(value.get("nodes"), list):  # GraphQL's form of a list.
        return codes_in(value["nodes"])
    if any(isinstance(value.get(key), str) for key in _CONCEPT_KEYS) or ("id" in value and _label(value) is not value):
        return codes_in([value])
    if value and all(isinstance(term, dict) and term.get("name") == name for name, term in value.items()):
        return read_codes(list(value.values()))  # WordPress.com keys each term by its name.
    if all(flag in (0, 1) and (len(value) > 1 or type(flag) is not int) for flag in value.values()):
        return read_codes([code for code, flag in value.items() if flag])
    return read_codes(value)


def _is_label_studios(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in ("choices", "taxonomy"))


def _label(entry: object) -> object:
    if is_ours(entry):
        return None
    if isinstance(entry, dict) and entry.keys().isdisjoint(_CONCEPT_KEYS):
        return next((entry[key] for key in _LABEL_KEYS if isinstance(entry.get(key), str)), entry)
    return entry


def _printed(cell: str) -> Any:
    """The value that JSON or Python printed, or None. A list of plain strings is left to `split_codes`."""
    if _QUOTED_LIST.fullmatch(cell):
        cell = f"({cell})"
    if not cell.startswith(("{", "(", "[")) or ("'" not in cell and '"' not in cell):
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        # numpy prints ['a' 'b'], which Python would read as one string.
        if cell.startswith("[") and "{" not in cell and ("\\" not in cell or _NO_COMMA.search(cell)):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    return sorted(value, key=str) if isinstance(value, set) else [value] if isinstance(value, str) else value
