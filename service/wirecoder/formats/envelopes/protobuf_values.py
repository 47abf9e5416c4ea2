"""A Protobuf message as plain values, with the well-known types as what they stand for."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from wirecoder.domain import limits
from wirecoder.formats.envelopes.logical_types import number_of, text_or_bytes, time_at
from wirecoder.formats.syntax.bounds import check_parts, too_deep

_WRAPPERS = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")


def plain_message(message: Any) -> object:
    """A field that is not set is left out. So is a zero, or an empty list, which proto3 cannot tell from one."""
    return _Reader().message(message, 1)


class _Reader:
    def __init__(self) -> None:
        self._parts = 0

    def message(self, message: Any, depth: int) -> object:
        self._parts += 1
        check_parts(self._parts)
        if depth > limits.NESTING:
            raise too_deep()
        kind = message.DESCRIPTOR
        if kind.full_name == "google.protobuf.Any" and (packed := _unpacked(message)) is not None:
            return self.message(packed, depth + 1)
        fields = {field.name: self._field(field, value, depth) for field, value in message.ListFields()}
        if well_known := _WELL_KNOWN.get(kind.full_name):
            try:
                return well_known(message, fields)
            except (ValueError, LookupError, OverflowError, OSError):
                return fields
        return _enum_defaults(kind) | fields

    def _field(self, field: Any, value: Any, depth: int) -> object:
        if not field.is_repeated:
            return self._value(field, value, depth)
        if field.message_type and field.message_type.GetOptions().map_entry:
            values = field.message_type.fields_by_name["value"]
            return {str(key): self._value(values, value[key], depth + 1) for key in sorted(value)}
        return [self._value(field, each, depth + 1) for each in value]

    def _value(self, field: Any, value: Any, depth: int) -> object:
        if field.message_type:
            return self.message(value, depth + 1)
        return _enum_names(field.enum_type).get(value, str(value)) if field.enum_type else text_or_bytes(value)


@lru_cache(maxsize=1024)
def _enum_names(enum: Any) -> dict[int, str | None]:
    """Protobuf's style puts the enum's name before each value's, and keeps UNSPECIFIED for no value."""
    prefix = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", enum.name).upper() + "_"
    return {
        value.number: None if value.name.endswith(("UNSPECIFIED", "NULL_VALUE")) else value.name.removeprefix(prefix)
        for value in reversed(enum.values)
    }


@lru_cache(maxsize=1024)
def _enum_defaults(kind: Any) -> dict[str, object]:
    """An enum's first value is not sent, and it may well be DRAFT."""
    enums = (it for it in kind.fields if it.enum_type and not it.is_repeated)
    implied = (it for it in enums if not it.has_presence or it.has_default_value)
    return {it.name: name for it in implied if (name := _enum_names(it.enum_type).get(it.default_value))}


def _unpacked(packed: Any) -> Any:
    """None unless the schema imports the type."""
    try:
        kind = packed.DESCRIPTOR.file.pool.FindMessageTypeByName(packed.type_url.rpartition("/")[2])
        return GetMessageClass(kind).FromString(packed.value)
    except (KeyError, DecodeError):
        return None


def _date_and_time(it: Any, _: object) -> datetime:
    offset = timezone(timedelta(seconds=it.utc_offset.seconds))
    zone = ZoneInfo(it.time_zone.id) if it.HasField("time_zone") else offset
    return datetime(it.year, it.month, it.day, it.hours, it.minutes, it.seconds, it.nanos // 1000, zone)


_WELL_KNOWN: dict[str, Callable[[Any, dict[str, Any]], object]] = {
    **{f"google.protobuf.{name}Value": lambda it, _: text_or_bytes(it.value) for name in _WRAPPERS},
    "google.protobuf.Timestamp": lambda it, _: time_at(it.seconds * 10**6 + it.nanos // 1000),
    "google.protobuf.Struct": lambda _, fields: fields.get("fields", {}),
    "google.protobuf.ListValue": lambda _, fields: fields.get("values", []),
    "google.protobuf.Value": lambda _, fields: next(iter(fields.values()), None),
    "google.type.Date": lambda it, _: date(it.year, it.month, it.day),
    "google.type.DateTime": _date_and_time,
    "confluent.type.Decimal": lambda it, _: number_of(it.value, it.scale),
}
"""Each is given the message, and its fields as plain values."""
