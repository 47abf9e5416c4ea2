"""Writes assignments in Confluent's wire format, with the schemas that are in `schemas/`."""

import json
from collections.abc import Callable
from functools import cache

import msgspec

from wirecoder.domain.messages import Assignment
from wirecoder.domain.registered_schema import RegisteredSchema, Registry
from wirecoder.formats.envelopes import deriving
from wirecoder.formats.envelopes.confluent_wire import compiled, frame


def _protobuf() -> RegisteredSchema:
    from wirecoder.formats.envelopes.protoc import as_text, compile_schema

    files = compile_schema(RegisteredSchema("PROTOBUF", deriving.protobuf_schema(Assignment)))
    return RegisteredSchema("PROTOBUF", as_text(files[-1]))


SCHEMAS: dict[str, Callable[[], RegisteredSchema]] = {
    "avro": lambda: RegisteredSchema("AVRO", json.dumps(deriving.avro_schema(Assignment))),
    "protobuf": _protobuf,
    "json-schema": lambda: RegisteredSchema("JSON", json.dumps(deriving.json_schema(Assignment))),
}
"""By the name that `--output-format` takes."""


def assignment_encoder(format_name: str, registry: Registry, topic: str) -> Callable[[Assignment], bytes]:
    """Its first call registers the schema, and so blocks and may raise `Unavailable`."""
    schema = cache(SCHEMAS[format_name])

    def encode(assignment: Assignment) -> bytes:
        payload = compiled(schema()).write(msgspec.to_builtins(assignment))
        return frame(registry.id_of(f"{topic}-value", schema()), payload)

    return encode
