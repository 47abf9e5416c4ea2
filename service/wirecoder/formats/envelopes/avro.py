"""Avro. Each message is read with the schema that wrote it, and fields go by name, so a schema may evolve freely."""

import json
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from typing import Any

import fastavro
from fastavro import _read_py
from fastavro.read import LOGICAL_READERS

from wirecoder.domain.registered_schema import RegisteredSchema
from wirecoder.formats.envelopes import logical_types
from wirecoder.formats.envelopes.avro_types import AvroTypes
from wirecoder.formats.envelopes.deriving import avro_schema
from wirecoder.formats.envelopes.interface import CODES_FIELD, Codes, WirecoderCode, schema_errors
from wirecoder.formats.syntax.bounds import PARTS, check_depth, check_parts, too_deep
from wirecoder.support.errors import BadInput

_OURS = "wirecoder"
"""Marks a type for `logical_types`. fastavro's own readers fail on "infinity", and know none of Connect's types."""


def _read_logical(value: object, schema: Any, _: object) -> object:
    return logical_types.READERS[schema[_OURS]](value, schema)


for _base in ("int", "long", "string", "bytes", "fixed", "record"):
    LOGICAL_READERS[f"{_base}-{_OURS}"] = _read_logical


class AvroSchema:
    def __init__(self, registered: RegisteredSchema) -> None:
        self._registered = registered
        with schema_errors("Avro"):
            types = AvroTypes(registered)
            self._logical = fastavro.parse_schema(types.schema(_marked))
            self._literal = fastavro.parse_schema(types.schema(_unmarked))
            is_recursive = types.is_recursive()
        # On a schema that holds itself, a message could nest deeply enough to overflow the compiled reader's stack.
        self._reader: Any = (_read_py if is_recursive else fastavro).schemaless_reader
        self._is_bytes = types.root == {"type": "bytes"}

    def read(self, payload: bytes) -> object:
        if not self._is_bytes:
            return check_depth(self._decode(payload, self._logical))
        with suppress(BadInput):
            return self._decode(payload, self._literal)
        return payload  # Confluent's serialiser for Java puts no length before such a value.

    def write(self, document: Any) -> bytes:
        stream = BytesIO()
        fastavro.schemaless_writer(stream, self._literal, document)
        return stream.getvalue()

    def with_codes(self, payload: bytes, codes: Codes) -> tuple[RegisteredSchema, bytes]:
        # With their names, the values of unions go back into the branches that they came from.
        document = self._decode(payload, self._literal, return_named_type=True)
        name, record = document if isinstance(document, tuple) else (None, document)
        if isinstance(record, dict):
            record[CODES_FIELD] = codes
        return self._extended._registered, self._extended.write((name, record) if name else record)

    @cached_property
    def _extended(self) -> "AvroSchema":
        """It has no references: the union of a topic's several types names records that must gain the field too."""
        types = AvroTypes(self._registered)
        types.add_field(
            {"name": CODES_FIELD, "type": {"type": "array", "items": avro_schema(WirecoderCode)}, "default": []}
        )
        return AvroSchema(RegisteredSchema("AVRO", json.dumps(types.schema())))

    def _decode(self, payload: bytes, schema: Any, **options: bool) -> Any:
        stream = _CountedReads(payload) if len(payload) > PARTS else BytesIO(payload)
        try:
            document = self._reader(stream, schema, None, **options)
        except BadInput:
            raise
        except RecursionError:
            raise too_deep() from None
        except (ValueError, EOFError, LookupError, TypeError, ArithmeticError):
            raise BadInput("not valid Avro: the message does not fit its schema", "malformed") from None
        if stream.tell() < len(payload):
            raise BadInput("not valid Avro: the message is longer than its schema says", "malformed")
        return document


def _marked(node: dict[str, Any]) -> dict[str, Any]:
    name = logical_types.name_among(node.get("logicalType"), node.get("connect.name"), node["type"])
    return node | {"logicalType": _OURS, _OURS: name} if name else _unmarked(node)


def _unmarked(node: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in node.items() if key != "logicalType"}


class _CountedReads(BytesIO):
    """Size alone is no bound on memory, as one byte can stand for a whole record."""

    _reads = 0

    def read(self, size: int | None = -1) -> bytes:
        self._reads += 1
        check_parts(self._reads // 4)
        return super().read(size)
