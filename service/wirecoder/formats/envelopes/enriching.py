"""Puts codes into a message that has a schema or an envelope, and leaves all else in it as it was."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from wirecoder.domain.messages import Assignment
from wirecoder.domain.registered_schema import Incompatible, InvalidSchema, RegisteredSchema, Registry
from wirecoder.formats.envelopes import connect, debezium
from wirecoder.formats.envelopes.confluent_wire import frame, is_framed, schema_id_of, unframe
from wirecoder.formats.envelopes.interface import CODES_FIELD, Codes, WirecoderCode
from wirecoder.formats.envelopes.opening import as_message, outermost
from wirecoder.formats.syntax.json import JSON, with_member
from wirecoder.support.errors import BadInput

EnrichText = Callable[[bytes], bytes]


def enriched_envelope(
    value: bytes, assignments: Sequence[Assignment], registry: Registry | None, topic: str, enrich_text: EnrichText
) -> bytes | None:
    """The message for `topic`, or None if it has neither a schema nor an envelope. It must have been read already.

    A record gains `CODES_FIELD`. Where an envelope holds a whole message as text, such as NewsML-G2, that goes through
    `enrich_text` and back. Blocks, and may raise `Unavailable`, if a schema has to be registered.
    """
    if registry and is_framed(value):
        return _framed(value, _codes(assignments), registry, topic, enrich_text)
    if not (b'"payload"' in value or b'"op"' in value) or not JSON.recognises(value, ""):
        return None
    document = outermost(value, None)
    if debezium.is_event(document):
        return with_member(value, CODES_FIELD, msgspec.json.encode(_codes(assignments)))
    if not connect.is_envelope(document):
        return None
    if isinstance(document["payload"], dict):
        return connect.with_codes(value, document["schema"], _codes(assignments))
    if isinstance(text := connect.payload_of(document), str | bytes) and isinstance(document["payload"], str):
        return connect.with_text(value, document["schema"], enrich_text(as_message(text)))
    return value


def _framed(value: bytes, codes: Codes, registry: Registry, topic: str, enrich_text: EnrichText) -> bytes:
    schema, payload = unframe(value, registry)
    document = schema.read(payload)
    if isinstance(document, str | bytes):
        text = enrich_text(as_message(document))
        if document != payload:  # Bare bytes stay bare.
            text = schema.write(text.decode() if isinstance(document, str) else text)
        return frame(schema_id_of(value), text)
    if not isinstance(document, dict):
        return value
    extended, payload = schema.with_codes(payload, codes)
    if isinstance(found := _id_or_why_not(extended, schema_id_of(value), registry, topic), str):
        raise BadInput(found, "unknown_schema")
    return frame(found, payload)


@lru_cache(maxsize=1024)
def _id_or_why_not(schema: RegisteredSchema, source_id: int, registry: Registry, topic: str) -> int | str:
    """Refusals are remembered too, or every message would ask again, and would wait if the registry were down."""
    try:
        try:
            return registry.id_of(f"{topic}-value", schema)
        except Incompatible:
            # A topic may carry several types, or a schema's versions out of order, which one subject would refuse.
            return registry.id_of(f"{topic}-value-{source_id}", schema)
    except InvalidSchema as error:
        return str(error)


def _codes(assignments: Sequence[Assignment]) -> Codes:
    return [
        msgspec.structs.asdict(WirecoderCode(assignment.story_id, it.code, it.confidence, it.by, it.label))
        for assignment in assignments
        for it in assignment.codes
    ]
