"""The fields that say where a story came from. They are only evidence, so no value of theirs gets a story refused."""

from collections.abc import Mapping
from typing import Any

from wirecoder.domain import limits
from wirecoder.domain.messages import ORIGIN_TEXTS
from wirecoder.domain.validation.values import Fields, read_codes, read_text, scalar
from wirecoder.support.errors import BadInput

_NAME_KEYS = ("name", "title", "label", "text", "value", "code", "id")


def read_origin(fields: Fields) -> dict[str, Any]:
    """Each of `ORIGIN_FIELDS`, from values of any type."""
    origin: dict[str, Any] = {name: read_name(fields.get(name)) for name in ORIGIN_TEXTS}
    return origin | {"agency_codes": read_agency_codes(fields.get("agency_codes"))}


def read_name(value: object) -> str | None:
    """One line of text: from text, a number, an object with a name, or a list of those."""
    if value is None or (type(value) is str and not value):
        return None
    if isinstance(value, list):
        text = ", ".join(filter(None, map(_name_in, value[: limits.AGENCY_CODES])))
    else:
        text = _name_in(value)
    return read_text(" ".join(text[: limits.ORIGIN_LENGTH].split()), "a name") or None


def _name_in(entry: object) -> str:
    if type(entry) is not str and isinstance(entry, Mapping):
        return next(filter(None, (scalar(entry.get(key)) for key in _NAME_KEYS)), "")
    return scalar(entry)


def read_agency_codes(value: object) -> tuple[str, ...]:
    if isinstance(value, list | tuple) and not value:
        return ()
    try:
        return tuple(read_codes(value)[: limits.AGENCY_CODES])
    except BadInput:
        return ()
