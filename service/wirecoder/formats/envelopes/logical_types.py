"""Times, decimals and the like, which Avro and Kafka Connect write as numbers or bytes and name in the schema."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from wirecoder.formats.syntax.bounds import check_depth
from wirecoder.support import clock

Reader = Callable[[Any, Mapping[str, Any]], object]
"""Takes a value and its schema. A value that is not of the expected type is returned as it is."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_DECIMAL = 64


def time_at(microseconds: int) -> datetime:
    """A database's "infinity" lies outside the calendar, and becomes its last or first day."""
    try:
        return _EPOCH + timedelta(microseconds=microseconds)
    except OverflowError:
        return clock.moment(clock.LATEST) if microseconds > 0 else datetime.min.replace(tzinfo=UTC)


def _time_in(nanoseconds: int) -> Reader:
    return lambda count, _: time_at(count * nanoseconds // 1000) if type(count) is int else count


_days, _milliseconds, _microseconds, _nanoseconds = map(_time_in, (86_400 * 10**9, 10**6, 10**3, 1))


def number_of(unscaled: bytes, scale: int) -> int | float | None:
    """Whole if it can be, since Oracle's and MySQL's ids are decimals. None for what no column holds."""
    if len(unscaled) > _LONGEST_DECIMAL or abs(scale) > _LONGEST_DECIMAL:
        return None
    digits, unit = int.from_bytes(unscaled, signed=True) * 10 ** max(0, -scale), 10 ** max(0, scale)
    return float(digits / unit) if digits % unit else int(digits // unit)


def _decimal(value: Any, schema: Mapping[str, Any]) -> object:
    scale = schema.get("scale") or (schema.get("parameters") or {}).get("scale") or 0
    return number_of(value, int(scale)) if isinstance(value, bytes) else value


def _decimal_with_its_scale(value: Any, _: Mapping[str, Any]) -> object:
    return _decimal(value.get("value"), value) if isinstance(value, dict) else value


def _json(value: Any, _: Mapping[str, Any]) -> object:
    with suppress(TypeError, ValueError, RecursionError):
        return check_depth(json.loads(value))
    return value


def _uuid(value: Any, _: Mapping[str, Any]) -> object:
    return str(UUID(bytes=value)) if isinstance(value, bytes) and len(value) == 16 else value


def text_or_bytes(value: Any, _: object = None) -> Any:
    """Some feeds keep a story's text as bytes. What is not UTF-8 stays as it is."""
    with suppress(UnicodeDecodeError):
        return value.decode() if isinstance(value, bytes) else value
    return value


READERS: dict[str, Reader] = {
    "date": _days,
    "timestamp-millis": _milliseconds,
    "timestamp-micros": _microseconds,
    "timestamp-nanos": _nanoseconds,
    "local-timestamp-millis": _milliseconds,
    "local-timestamp-micros": _microseconds,
    "local-timestamp-nanos": _nanoseconds,
    "decimal": _decimal,
    "uuid": _uuid,
    "bytes": text_or_bytes,
    "org.apache.kafka.connect.data.Date": _days,
    "org.apache.kafka.connect.data.Timestamp": _milliseconds,
    "org.apache.kafka.connect.data.Decimal": _decimal,
    "io.debezium.time.Date": _days,
    "io.debezium.time.Timestamp": _milliseconds,
    "io.debezium.time.MicroTimestamp": _microseconds,
    "io.debezium.time.NanoTimestamp": _nanoseconds,
    "io.debezium.data.VariableScaleDecimal": _decimal_with_its_scale,
    "io.debezium.data.Json": _json,
}
"""By Avro's name for the type, or by Connect's."""


def name_among(*names: object) -> str | None:
    """The first that has a reader."""
    return next((name for name in names if isinstance(name, str) and name in READERS), None)
