"""Reads single fields of a story or a correction, in the many ways that senders write them."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from numbers import Integral
from typing import Any, Literal, get_args
from unicodedata import normalize

from wirecoder.domain import limits
from wirecoder.domain.messages import Story, Version
from wirecoder.domain.newscodes import concept_code, has_scheme, is_machine_made
from wirecoder.domain.spelling import normal_code, normal_codes
from wirecoder.support.errors import BadInput

Fields = dict[str, Any]
"""An item under the native field names, its values not yet checked. Every format is read into one."""

Status = Literal["usable", "withheld", "canceled"]

# Taken from what `Story` declares.
STATUSES = get_args(Story.__annotations__["status"])
MAX_VERSION: int = get_args(Version)[1].le
_DEFAULT_VERSION = Story(id="").version

_STATUS_BY_SPELLING: dict[str, Status] = {
    **dict.fromkeys(("", "usable", "published"), "usable"),
    **dict.fromkeys(("canceled", "cancelled", "killed", "withdrawn"), "canceled"),
}
# Postgres writes t and f, and a spreadsheet writes true and false in its own language.
_FLAGS = {
    **dict.fromkeys(
        ("", "false", "f", "no", "n", "0", "falsch", "faux", "falso", "onwaar", "nein", "non", "nee"), False
    ),
    **dict.fromkeys(
        ("true", "t", "yes", "y", "1", "x", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True
    ),
    **dict.fromkeys(("ja", "oui", "sí", "sì", "sim"), True),
}
_NULLS = frozenset({"NULL", "null", "\\N", "nan", "NaN", "NaT", "<NA>"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_LANGUAGE = re.compile(r"([a-z]{2,3})((?:-[a-z0-9]{1,8})*)")
_LONGEST_LANGUAGE = 35
_MAX_CACHED_KEYS = 100
_VERSION = re.compile(r"([0-9]{1,19})(\.0+)?")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_SPREADSHEET_ERRORS = frozenset({"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!"})


def field_name(spelling: object) -> str:
    """Folds case and separators, so that `Embargo until`, `embargoUntil` and `embargo_until` are one name."""
    return _fold(spelling) if isinstance(spelling, str) and len(spelling) <= limits.CODE_LENGTH else ""


@lru_cache(maxsize=1024)
def _fold(spelling: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", spelling).casefold()


@lru_cache(maxsize=32)
def _field_names(keys: tuple[object, ...]) -> tuple[str, ...]:
    """Cached, as a feed has few distinct sets of keys."""
    return tuple(map(field_name, keys))


def by_field_name(record: Mapping[Any, Any]) -> dict[str, Any]:
    """The record with its keys folded by `field_name`. Of two keys that fold together, the lower-case one wins."""
    keys = tuple(record)
    names = _field_names(keys) if len(keys) <= _MAX_CACHED_KEYS else tuple(map(field_name, keys))
    if names == keys:
        return dict(record)
    named = dict(zip(names, record.values(), strict=True))
    if len(named) < len(record):
        named |= {field_name(key): value for key, value in record.items() if isinstance(key, str) and key.islower()}
    return named


def is_blank(value: object) -> bool:
    # A data frame marks a blank as NaN.
    return value is None or (isinstance(value, float) and value != value)


def is_null(cell: str) -> bool:
    """Whether this is how a database or a data frame prints a blank."""
    return cell in _NULLS


def scalar(value: object) -> str:
    """A string or a whole number as trimmed text, and anything else as an empty string."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value) if isinstance(value, Integral) and not isinstance(value, bool) else ""


def read_text(value: object, name: str) -> str:
    """Half of a surrogate pair, as is left of an emoji that was cut in two, becomes U+FFFD: UTF-8 cannot hold it."""
    if not isinstance(value, str):
        if is_blank(value):
            return ""
        raise BadInput(f"{name} must be text, not {type(value).__name__}")
    try:
        value.isascii() or value.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", value)
    return str(value)


def read_id(value: object, name: str) -> str | None:
    text = value if isinstance(value, str) else scalar(value)
    if not text and not isinstance(value, str) and not is_blank(value):
        raise BadInput(f"{name} must be text or a whole number, not {type(value).__name__}")
    if len(text) > limits.ID_LENGTH:
        raise BadInput(f"{name} is longer than {limits.ID_LENGTH} characters", "too_large")
    return read_text(text, name) if text.strip() else None


def read_version(value: object) -> int:
    """From a number or its digits, such as "04"."""
    if is_blank(value) or (isinstance(value, str) and not value.strip()):
        return _DEFAULT_VERSION
    digits = _VERSION.fullmatch(scalar(value))
    if not digits or int(digits[1]) > MAX_VERSION:
        raise BadInput(f"version must be a whole number from 0 to 2^63 - 1, not {_shown(value)}")
    return int(digits[1])


def read_status(value: object) -> Status:
    """A status that we do not know may mean "not for publication", so it counts as withheld."""
    if value is None or (type(value) is str and value in _STATUS_BY_SPELLING):
        return _STATUS_BY_SPELLING[value or ""]
    text = normalize("NFKC", read_text(value, "status").strip()[: limits.CODE_LENGTH])
    return _STATUS_BY_SPELLING.get(text.lower().removeprefix("stat:").removesuffix(".") or text, "withheld")


def read_language(text: str) -> str | None:
    """A BCP 47 tag in its usual case, from `EN`, `en_US` or `IT-it`. None for what names no language."""
    return _language_tag(text) if len(text) <= _LONGEST_LANGUAGE else None


@lru_cache(maxsize=256)
def _language_tag(text: str) -> str | None:
    if not (tag := _LANGUAGE.fullmatch(text.strip().lower().replace("_", "-"))):
        return None
    cased = ({2: part.upper(), 4: part.title()}.get(len(part), part) for part in tag[2].split("-"))
    return tag[1] + "-".join(cased)


def flag_or_none(value: object) -> bool | None:
    if is_blank(value) or isinstance(value, bool):
        return value is True
    return _FLAGS.get(scalar(value).lower()) if isinstance(value, str | int) else None


def read_flag(value: object, name: str) -> bool:
    if (flag := flag_or_none(value)) is None:
        raise BadInput(f"{name} must be yes or no, not {_shown(value)}")
    return flag


def read_codes(value: object, *, machine_made: bool = False, limited: bool = True) -> list[str]:
    """The `written_codes` in their normal spelling, each once."""
    return normal_codes(written_codes(value, machine_made=machine_made, limited=limited))


def written_codes(value: object, *, machine_made: bool = False, limited: bool = True) -> list[str]:
    """Each spelling once, in order, from a list, a string of several, or lists by scheme.

    Codes marked as a machine's are left out unless `machine_made`. Stored codes are not `limited`: others are
    refused if there are too many, or if one is a spreadsheet's error.
    """
    codes: dict[str, None] = {}
    found = [_code(entry, machine_made) for entry in value] if type(value) is list else _codes_in(value, machine_made)
    for code in found:
        if len(code) > limits.CODE_LENGTH:
            raise BadInput(f"a code is longer than {limits.CODE_LENGTH} characters", "too_large")
        if code in _SPREADSHEET_ERRORS and limited:
            raise BadInput(f"the spreadsheet error {code} stands in place of a code")
        if code:
            codes[read_text(code, "a code")] = None
        if len(codes) > limits.CODES_PER_STORY and limited:
            raise BadInput(f"there are more than {limits.CODES_PER_STORY} codes", "too_large")
    return list(codes)


def split_codes(cell: str) -> list[str]:
    """The codes in one cell. Commas and spaces separate codes only where that does not cut a name in two."""
    cell = cell.strip()
    if len(cell) > limits.CODES_PER_STORY * limits.CODE_LENGTH:
        raise BadInput(f"there are more than {limits.CODES_PER_STORY} codes", "too_large")
    if cell[:1] + cell[-1:] == "[]" or cell[:2] + cell[-1:] in ("(')", "{'}"):
        return _printed_list(cell)
    if cell.startswith("{") and cell.endswith("}"):
        return _sql_array(cell)
    parts = re.split(r"[;|\r\n]", cell)
    if len(parts) == 1 and not has_scheme(cell.strip(", ").partition(",")[0]):
        parts = cell.split(",")
    return [code for part in parts for code in _split_at_schemes(part) if not is_null(code)]


def _split_at_schemes(text: str) -> Iterator[str]:
    """Splits at a comma before a scheme or between numbers, and at spaces if all words have schemes or are numbers."""
    names: list[list[str]] = []
    for piece in text.split(","):
        if names and not has_scheme(piece.strip()) and not (piece.strip().isdigit() and names[-1][0].strip().isdigit()):
            names[-1].append(piece)
        else:
            names.append([piece])
    for pieces in names:
        name = ",".join(pieces).strip().strip(",").strip()
        words = name.split()
        yield from words if all(map(has_scheme, words)) or all(map(str.isdigit, words)) else [name]


def _sql_array(cell: str) -> list[str]:
    """A cell in braces: a Postgres array, or a JSON object with a list of codes for each scheme."""
    try:
        by_scheme = json.loads(cell)
    except (ValueError, RecursionError):
        try:
            entries = next(csv.reader([cell[1:-1]], escapechar="\\", skipinitialspace=True))
        except csv.Error:
            raise BadInput(f"cannot read {_shown(cell)} as a list of codes") from None
        return [entry.strip() for entry in entries if not is_null(entry.strip())]
    return list(_codes_in(by_scheme, machine_made=False))


def _printed_list(cell: str) -> list[str]:
    """A list as JSON writes it, or as Python prints it."""
    try:
        entries = json.loads(cell)
    except (ValueError, RecursionError):
        quoted = [single or double for single, double in _QUOTED.findall(cell)]
        return quoted or split_codes(cell.strip("[](){} \t\r\n").replace("[", ""))
    return [_code(entry, machine_made=False) for entry in entries]


def _codes_in(value: object, machine_made: bool) -> Iterator[str]:
    if isinstance(value, Mapping):
        for scheme, codes in value.items():
            yield from (with_scheme(str(scheme), code) for code in _listed(codes, machine_made) if code)
    else:
        yield from _listed(value, machine_made)


def _listed(value: object, machine_made: bool) -> Iterator[str]:
    if isinstance(value, str):
        yield from split_codes(value)
    elif isinstance(value, list | tuple):
        yield from (_code(entry, machine_made) for entry in value)
    elif isinstance(value, set | frozenset):
        yield from sorted(_code(entry, machine_made) for entry in value)
    elif hasattr(value, "tolist"):  # A numpy array, which is how a data frame holds a list.
        yield from _listed(value.tolist(), machine_made)
    else:
        yield _code(value, machine_made)


def _code(entry: object, machine_made: bool) -> str:
    if isinstance(entry, str):
        return entry.strip()
    if isinstance(entry, Mapping):
        if not machine_made and was_given_by_machine(entry):
            return ""
        identifier = next(filter(None, (scalar(entry.get(key)) for key in ("code", "qcode", "uri", "literal"))), "")
        scheme, name = scalar(entry.get("scheme")), scalar(entry.get("name"))
        code = concept_code("subject", identifier, scheme, name) if scheme or not identifier else identifier
    else:
        code = scalar(entry)
    if not code and not is_blank(entry):
        raise BadInput(f"a code must be text, or an object with a `code`, not {_shown(entry)}")
    return code


def with_scheme(scheme: str, code: str) -> str:
    scheme, code = normal_code(scheme), normal_code(code)
    return code if not code or code.startswith((f"{scheme}/", f"{scheme}:")) else concept_code("subject", code, scheme)


def was_given_by_machine(concept: Mapping[str, Any]) -> bool:
    """Whether a code object, from our own assignments or from ninjs and its relatives, is marked as a machine's."""
    rels = concept.get("rels")
    why = [concept.get(key) for key in ("creator", "how", "why", "rel")]
    if isinstance(rels, list) and "direct" not in rels:
        why += rels
    return scalar(concept.get("by")) in ("model", "derived", "rule") or is_machine_made(*map(scalar, why))


def _shown(value: object) -> str:
    return f"{value!r:.40}" if isinstance(value, str | int | float) else f"this {type(value).__name__}"
