"""Confluent's wire format: a zero byte, the id of a schema in four bytes, and a payload."""

from functools import lru_cache

from wirecoder.domain import limits
from wirecoder.domain.registered_schema import RegisteredSchema, Registry
from wirecoder.formats.envelopes.interface import CompiledSchema
from wirecoder.formats.syntax.bounds import too_large
from wirecoder.support.errors import BadInput

_MAGIC = b"\0"
HEADER_BYTES = 5


def is_framed(value: bytes | None) -> bool:
    return value is not None and value[:1] == _MAGIC and len(value) >= HEADER_BYTES


def schema_id_of(value: bytes) -> int:
    return int.from_bytes(value[1:HEADER_BYTES])


def frame(schema_id: int, payload: bytes) -> bytes:
    return _MAGIC + schema_id.to_bytes(4) + payload


def unframe(value: bytes, registry: Registry) -> tuple[CompiledSchema, bytes]:
    """The schema and the payload. Blocks if the schema is new."""
    if len(value) > limits.MESSAGE_BYTES:
        raise too_large("the message")
    # An id is a signed number, and a registry answers a larger one as if its own address were wrong.
    if not 0 <= (schema_id := schema_id_of(value)) < 2**31:
        raise BadInput("the message begins with a zero byte, but not with the id of a schema", "malformed")
    return compiled(registry.schema(schema_id)), value[HEADER_BYTES:]


def compiled(schema: RegisteredSchema) -> CompiledSchema:
    if isinstance(found := _compiled_or_why_not(schema), str):
        raise BadInput(found, "unknown_schema")
    return found


@lru_cache(maxsize=256)
def _compiled_or_why_not(schema: RegisteredSchema) -> CompiledSchema | str:
    """An unsound schema is remembered too, or each of its messages would pay to compile it."""
    try:
        match schema.kind:
            case "AVRO":
                from wirecoder.formats.envelopes.avro import AvroSchema

                return AvroSchema(schema)
            case "PROTOBUF":
                from wirecoder.formats.envelopes.protobuf import ProtobufSchema

                return ProtobufSchema(schema)
            case "JSON":
                from wirecoder.formats.envelopes.json_schema import JsonSchema

                return JsonSchema(schema)
    except BadInput as error:
        return str(error)
    return f"the message's schema is {schema.kind:.40}, not Avro, Protobuf or JSON Schema"
