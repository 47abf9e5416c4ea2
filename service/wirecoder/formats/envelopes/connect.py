"""Kafka Connect's JSON, in which each message carries its own schema: `{"schema": ..., "payload": ...}`."""

import base64
import json
from typing import Any

import msgspec

from wirecoder.formats.envelopes import logical_types
from wirecoder.formats.envelopes.interface import CODES_FIELD, Codes
from wirecoder.formats.syntax.json import members_of, with_member
from wirecoder.support.errors import BadInput

_CODE_FIELDS = {"story_id": "string", "code": "string", "confidence": "double", "by": "string", "label": "string"}
_CODES_SCHEMA = {
    "field": CODES_FIELD,
    "type": "array",
    "optional": True,
    "items": {
        "type": "struct",
        "name": "wirecoder.WirecoderCode",
        "optional": False,
        "fields": [{"field": name, "type": kind, "optional": name == "label"} for name, kind in _CODE_FIELDS.items()],
    },
}


def is_envelope(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    return document.keys() == {"schema", "payload"} and isinstance(document["schema"], dict | None)


def payload_of(envelope: dict[str, Any]) -> object:
    try:
        return _typed(envelope["payload"], envelope["schema"])
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise BadInput("the message's payload does not fit the Kafka Connect schema beside it", "malformed") from None


def _typed(value: Any, schema: dict[str, Any] | None) -> object:
    if schema is None or value is None:
        return value
    if isinstance(value, dict):
        fields = {field["field"]: field for field in schema.get("fields", ())}
        value = {key: _typed(each, fields.get(key, schema.get("values"))) for key, each in value.items()}
    elif isinstance(value, list):
        value = [_typed(each, schema.get("items")) for each in value]
    elif isinstance(value, str) and schema.get("type") == "bytes":
        value = base64.b64decode(value)
    name = logical_types.name_among(schema.get("name"), schema.get("type"))
    return logical_types.READERS[name](value, schema) if name else value


def with_codes(value: bytes, schema: dict[str, Any] | None, codes: Codes) -> bytes:
    """Connect drops a field that the schema lacks, so both gain it."""
    payload = with_member(members_of(value)["payload"], CODES_FIELD, msgspec.json.encode(codes))
    if schema and "fields" in schema:
        fields = [*(field for field in schema["fields"] if field["field"] != CODES_FIELD), _CODES_SCHEMA]
        value = with_member(value, "schema", json.dumps(schema | {"fields": fields}).encode())
    return with_member(value, "payload", payload)


def with_text(value: bytes, schema: dict[str, Any] | None, text: bytes) -> bytes:
    is_bytes = schema and schema.get("type") == "bytes"
    return with_member(value, "payload", msgspec.json.encode(text if is_bytes else text.decode()))
