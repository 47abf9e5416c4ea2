"""JSON Schema. A message is not validated: its producer did that, and a story is checked in any case."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from wirecoder.domain.registered_schema import RegisteredSchema
from wirecoder.formats.envelopes import logical_types
from wirecoder.formats.envelopes.deriving import json_definitions
from wirecoder.formats.envelopes.interface import CODES_FIELD, Codes, WirecoderCode, schema_errors
from wirecoder.formats.syntax.json import parse_json, with_member

_ANY_OBJECT = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
_COMBINATIONS = ("oneOf", "anyOf", "allOf")


class JsonSchema:
    def __init__(self, registered: RegisteredSchema) -> None:
        self._registered = registered
        with schema_errors("JSON"):
            self._source = json.loads(registered.text)
        self._is_from_connect = '"connect.' in registered.text

    def read(self, payload: bytes) -> object:
        document = parse_json(payload)
        if not self._is_from_connect:
            return document
        with schema_errors("JSON"):
            return _typed(document, self._source)

    def write(self, document: Any) -> bytes:
        return msgspec.json.encode(document)

    def with_codes(self, payload: bytes, codes: Codes) -> tuple[RegisteredSchema, bytes]:
        with schema_errors("JSON"):
            extended = self._extended
        return extended, with_member(payload, CODES_FIELD, msgspec.json.encode(codes))

    @cached_property
    def _extended(self) -> RegisteredSchema:
        root = json.loads(self._registered.text)
        codes = {"type": "array", "items": json_definitions("", WirecoderCode)[WirecoderCode.__name__]}
        parts = list(_outermost(root, root, set()))
        if not parts or any(not part.get("$ref", "#").startswith("#") for part in parts):
            # The record is described in another schema, which may forbid more fields. Only ours is then described.
            return RegisteredSchema("JSON", json.dumps(_ANY_OBJECT | {"properties": {CODES_FIELD: codes}}))
        for part in parts:
            if "properties" in part or part.keys().isdisjoint(("$ref", *_COMBINATIONS)):
                part["properties"] = part.get("properties", {}) | {CODES_FIELD: codes}
        return self._registered._replace(text=json.dumps(root))


def _outermost(schema: Any, root: Any, seen: set[int]) -> Iterator[dict[str, Any]]:
    """The schemas that apply to the message itself."""
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    yield schema
    parts = [part for name in _COMBINATIONS for part in schema.get(name, ())]
    if schema.get("$ref", "").startswith("#/"):
        target = root
        for key in schema["$ref"].split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        parts.append(target)
    for part in parts:
        yield from _outermost(part, root, seen)


def _typed(value: Any, schema: Any) -> object:
    """Connect's converter gives a logical type as the `title`, and an optional field as one of null and another."""
    if not isinstance(schema, dict) or value is None:
        return value
    if branches := schema.get("oneOf"):
        present = [each for each in branches if each != {"type": "null"}]
        return _typed(value, present[0]) if len(present) == 1 else value
    if name := logical_types.name_among(schema.get("title")):
        return logical_types.READERS[name](value, schema)
    if isinstance(value, dict):
        return {key: _typed(each, schema.get("properties", {}).get(key)) for key, each in value.items()}
    return [_typed(each, schema.get("items")) for each in value] if isinstance(value, list) else value
