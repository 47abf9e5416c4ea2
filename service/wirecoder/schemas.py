"""Writes `schemas/` from the message types. Run `python -m wirecoder.schemas` in the project's root."""

import json
from pathlib import Path
from typing import Any

from wirecoder.domain.messages import Assignment, CodedStory, Correction, Story
from wirecoder.formats.envelopes import deriving

_TYPES = {"story": Story, "coded-story": CodedStory, "assignment": Assignment, "correction": Correction}
_DEAD_LETTER_HEADERS = ("reason", "message", "topic", "partition", "offset")
# What `Correction.__post_init__` enforces. An empty `add` and a false `confirm` count as left out.
_ONE_VERDICT = [
    {"required": ["codes"], "properties": {"codes": {"type": "array"}}},
    {"anyOf": [{"required": [name], "properties": {name: {"minItems": 1}}} for name in ("add", "remove")]},
    {"required": ["confirm"], "properties": {"confirm": {"const": True}}},
]


def schema_files() -> dict[str, str]:
    """The text of each file, by name."""
    documents = {f"{name}.schema.json": deriving.json_schema(kind) for name, kind in _TYPES.items()}
    correction = documents["correction.schema.json"]
    correction |= {"oneOf": _ONE_VERDICT}
    correction["$defs"] = correction.pop("$defs")  # Definitions come last.
    documents |= {"asyncapi.json": _asyncapi(), "assignment.avsc": deriving.avro_schema(Assignment)}
    files = {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}
    return files | {"assignment.proto": deriving.protobuf_schema(Assignment)}


def _asyncapi() -> dict[str, Any]:
    definitions = deriving.json_definitions("#/components/schemas", Story, Correction, Assignment)
    definitions["Correction"]["oneOf"] = _ONE_VERDICT
    headers = {f"wirecoder.{name}": {"type": "string"} for name in _DEAD_LETTER_HEADERS}
    dead_letter = {
        "summary": "A refused message, with its original key and value.",
        "contentType": "application/octet-stream",
        "headers": {"type": "object", "properties": headers, "required": list(headers)},
    }
    topics = {
        "stories": ("receive", _message(Story, "Also JSON, ninjs, NewsML-G2, NITF or NewsML 1.")),
        "corrections": ("receive", _message(Correction, "Also JSON.")),
        "assignments": ("send", _message(Assignment, "JSON or ninjs instead, by --output-format.")),
        "dead-letters": ("send", dead_letter),
    }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "wirecoder", "version": "1", "description": "Codes news stories from Kafka."},
        "defaultContentType": "application/vnd.msgpack",
        "channels": {
            name: {
                "address": f"{{prefix}}.{name}",
                "parameters": {"prefix": {"description": "Set by --prefix.", "default": "wirecoder"}},
                "messages": {"message": message},
            }
            for name, (_, message) in topics.items()
        },
        "operations": {
            f"{action}-{name}": {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for name, (action, _) in topics.items()
        },
        "components": {"schemas": definitions},
    }


def _message(kind: type, summary: str) -> dict[str, Any]:
    return {
        "name": kind.__name__,
        "summary": summary,
        "payload": {"$ref": f"#/components/schemas/{kind.__name__}"},
        "bindings": {"kafka": {"key": {"type": "string", "description": "The story's id."}}},
    }


if __name__ == "__main__":
    Path("schemas").mkdir(exist_ok=True)
    for file_name, text in schema_files().items():
        Path("schemas", file_name).write_text(text, encoding="utf-8")
