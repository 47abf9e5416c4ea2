"""A CMS's schemas, and its database's change events."""

import json
from datetime import UTC, datetime
from functools import cache

from tests.schema_registry import message_class

NOON = datetime(2031, 3, 4, 12, tzinfo=UTC)
MILLIS = int(NOON.timestamp()) * 1000
DAYS = MILLIS // 86_400_000
TEXT = {"id": "a1", "headline": "Cocoa", "body": "Beans arrive."}


def record(name, /, **fields):
    """An Avro record. A field whose type is a union with null is optional."""
    listed = [
        {"name": key, "type": kind} | ({"default": None} if isinstance(kind, list) and kind[0] == "null" else {})
        for key, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": listed}


def array(items):
    return {"type": "array", "items": items}


def avro_story(**more):
    return record("cms.Story", id="string", headline="string", body="string", **more)


JSON_STORY = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in TEXT},
    "additionalProperties": False,
}

COMMON_PROTO = 'syntax = "proto3"; package common; message Text { string title = 1; repeated string paragraphs = 2; }'
CMS_PROTO = """
syntax = "proto3";
package cms;
import "common.proto";
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/type/date.proto";

message Story { string id = 1; string headline = 2; string body = 3; }
message Events {
  message Opened { string by = 1; }
  message Saved {
    enum PubStatus { PUB_STATUS_DRAFT = 0; PUB_STATUS_PUBLISHED = 1; PUB_STATUS_KILLED = 2; }
    oneof identity { int64 id = 1; string uri = 2; }
    common.Text text = 3;
    PubStatus status = 4;
    google.protobuf.Timestamp embargo_until = 5;
    google.type.Date published = 6;
    google.protobuf.Int32Value version = 7;
    map<string, string> labels = 8;
    google.protobuf.Struct extra = 9;
    google.protobuf.Any attached = 10;
  }
}
"""
SAVED_FIELDS = ("headline=text.title", "body=text.paragraphs")


@cache
def cms_class(name):
    return message_class(f"cms.{name}", CMS_PROTO, common=COMMON_PROTO)


def event(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"connector": "postgresql", "table": "posts"}, "op": op}


def struct(**fields):
    """A Kafka Connect schema. A field is a type's name, or a whole schema."""
    schemas = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in fields.items()}
    return {"type": "struct", "fields": [{"field": name, "optional": True} | it for name, it in schemas.items()]}


def connect(schema, payload):
    return as_json({"schema": schema, "payload": payload})


def as_json(document):
    return json.dumps(document).encode()
