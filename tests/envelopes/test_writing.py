"""What wirecoder writes, as Confluent's deserialisers read it."""

import json
from pathlib import Path

import msgspec
import pytest

from tests.envelopes.samples import (
    JSON_STORY,
    NOON,
    SAVED_FIELDS,
    TEXT,
    array,
    as_json,
    avro_story,
    cms_class,
    connect,
    event,
    record,
    struct,
)
from tests.schema_registry import message_class
from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.interface import Record
from wirecoder.domain.messages import AssignedCode, Assignment, Neighbour, Source, Story
from wirecoder.formats.envelopes.enriching import enriched_envelope
from wirecoder.formats.envelopes.opening import outermost
from wirecoder.runtime.output import message_writer
from wirecoder.support.errors import BadInput, Unavailable

SCHEMAS = Path(__file__).parents[2] / "schemas"
COCOA = AssignedCode("topic/cocoa", 0.9, "model", ["beans"], ["old-1"], "Cocoa")
CODED = Assignment("1-0-5-0", "a1", 2**63 - 1, "coded", None, True, [COCOA], [Neighbour("old-1", 0.5)], "audit")
CODED.source = Source("stories", 0, 5)
WITHDRAWN = Assignment("1-0-6-0", "a1", 0, "withdrawn", None, False, [], [])
CODES = [{"story_id": "a1", "code": "topic/cocoa", "confidence": 0.9, "by": "model", "label": "Cocoa"}]


def fields_of(message, kind):
    """A Protobuf message as the type that its schema was made from."""

    def plain(it):
        if hasattr(it, "DESCRIPTOR"):
            present = (field for field in it.DESCRIPTOR.fields if not field.has_presence or it.HasField(field.name))
            return {"reason": None} | {field.name: plain(getattr(it, field.name)) for field in present}
        return it if isinstance(it, str | int | float) else list(map(plain, it))

    return msgspec.convert(plain(message), kind)


@pytest.mark.parametrize("format_name", ["avro", "protobuf", "json-schema"])
def test_assignments_are_read_whole_with_the_published_schemas_and_by_wirecoder(registry, confluent, format_name):
    write = message_writer("assignments", format_name, registry.client())
    for assignment in (CODED, WITHDRAWN):
        message = write(assignment, Story(**TEXT))
        if format_name == "protobuf":
            kind = message_class("wirecoder.Assignment", (SCHEMAS / "assignment.proto").read_text())
            found = fields_of(confluent.read_protobuf(message.value, kind), Assignment)
        elif format_name == "avro":
            schema = json.loads((SCHEMAS / "assignment.avsc").read_text())
            found = msgspec.convert(confluent.read_avro(message.value, schema), Assignment)
        else:
            found = msgspec.convert(confluent.read_json(message.value), Assignment)
        assert found == assignment
        assert read_assignment(Record("assignments", 0, 0, 0, message.key, message.value, message.headers)) == found
    assert list(registry.subjects) == ["assignments-value"]


def test_protobufs_published_field_numbers_stay():
    """They follow the order of the types' fields, so a new field goes last."""
    published = {
        "Assignment": "assignment_id story_id story_version status reason held codes neighbours review replaces "
        "index_version model_version source suggested removed",
        "AssignedCode": "code confidence by terms neighbours label provisional rule",
        "Neighbour": "id similarity",
        "Source": "topic partition offset item",
    }
    file = message_class("wirecoder.Assignment", (SCHEMAS / "assignment.proto").read_text()).DESCRIPTOR.file
    for name, fields in published.items():
        numbers = {field.name: field.number for field in file.message_types_by_name[name].fields}
        assert [numbers[field] for field in fields.split()] == list(range(1, len(fields.split()) + 1))


def test_a_subject_that_refuses_the_schema_is_an_outage(registry, confluent):
    confluent.register("assignments-value", "AVRO", "string")
    registry.frozen.add("assignments-value")
    with pytest.raises(Unavailable, match="refuses our schema for assignments-value: incompatible"):
        message_writer("assignments", "avro", registry.client())(CODED, Story(**TEXT))


@pytest.fixture
def enrich(registry):
    client = registry.client()
    return lambda value, assignment=CODED: enriched_envelope(value, [assignment], client, "out", bytes.upper)


def test_a_schema_under_a_subject_of_its_own_outlasts_an_outage(registry, confluent, enrich):
    confluent.register("out-value", "AVRO", "string")
    registry.frozen.add("out-value")
    before = enrich(value := confluent.avro(avro_story(), TEXT))
    registry.fault = 503, {}
    assert enrich(value) == before and len(registry.subjects["out-value-2"]) == 1


def test_a_schema_that_the_registry_finds_invalid_with_our_field_is_no_outage(registry, confluent):
    value, client = confluent.avro(avro_story(), TEXT), registry.client()
    client.schema(1)
    for registry.fault in (422, {"error_code": 42201, "message": "Invalid default"}), (503, {}):
        with pytest.raises(BadInput, match="Invalid default"):
            enriched_envelope(value, [CODED], client, "out", bytes.upper)


def test_an_enriched_avro_story_keeps_all_else(confluent, enrich, read):
    confluent.register("person", "AVRO", record("common.Person", name="string"))
    schema = avro_story(
        sent={"type": "long", "logicalType": "timestamp-micros"},
        by=["null", "common.Person", record("Agency", name="string")],
        related=array("cms.Story"),
    )
    inner = TEXT | {"sent": NOON, "by": None, "related": []}
    sent = inner | {"by": ("cms.Agency", {"name": "Wire"}), "related": [inner]}
    value = confluent.avro(schema, sent, ("common.Person", "person"))
    related = [inner | {"wirecoder_codes": []}]
    assert confluent.read_avro(enrich(value)) == confluent.read_avro(value) | {
        "related": related,
        "wirecoder_codes": CODES,
    }
    assert b"\x04\x08Wire" in enrich(value), "the union's third branch"
    assert read(enrich(value)) == read(value)


def test_an_old_avro_consumer_reads_an_enriched_story_and_enriching_again_replaces_the_codes(confluent, enrich):
    once = enrich(confluent.avro(avro_story(), TEXT))
    assert confluent.read_avro(once, avro_story()) == TEXT
    assert confluent.read_avro(enrich(once, WITHDRAWN)) == TEXT | {"wirecoder_codes": []}
    assert enrich(once) == once


def test_a_topic_of_several_avro_types(confluent, enrich):
    confluent.register("story", "AVRO", avro_story())
    confluent.register("kill", "AVRO", record("cms.Kill", id="string"))
    value = confluent.avro(["cms.Kill", "cms.Story"], TEXT, ("cms.Story", "story"), ("cms.Kill", "kill"))
    assert confluent.read_avro(enrich(value)) == TEXT | {"wirecoder_codes": CODES}


def test_an_enriched_protobuf_story_keeps_all_else(confluent, enrich, read, registry):
    kind = cms_class("Events.Saved")
    saved = kind(id=7, text={"title": "Cocoa"}, labels={"a": "b"}, embargo_until={"seconds": 5, "nanos": 1})
    value = confluent.protobuf(saved)
    enriched = enrich(enrich(value))
    found = confluent.read_protobuf(enriched, kind)
    found.DiscardUnknownFields()
    assert found == saved
    assert outermost(enriched, registry.client())["wirecoder_codes"] == CODES
    assert read(enriched, *SAVED_FIELDS) == read(value, *SAVED_FIELDS)


@pytest.mark.parametrize(
    "schema",
    [JSON_STORY, {"$ref": "#/$defs/Story", "$defs": {"Story": JSON_STORY}}, {"oneOf": [JSON_STORY, {"type": "null"}]}],
)
def test_an_enriched_story_is_valid_though_its_json_schema_allowed_no_more_fields(confluent, enrich, schema):
    assert confluent.read_json(enrich(confluent.json(schema, TEXT))) == TEXT | {"wirecoder_codes": CODES}


def test_an_enriched_story_is_valid_though_its_record_is_in_another_json_schema(confluent, enrich):
    confluent.register("story", "JSON", JSON_STORY)
    value = confluent.register("outer", "JSON", {"$ref": "story.json"}, ("story.json", "story")) + as_json(TEXT)
    assert confluent.read_json(enrich(value)) == TEXT | {"wirecoder_codes": CODES}


def test_schemas_that_one_subject_would_refuse_get_their_own(confluent, enrich, registry):
    registry.frozen.add("out-value")
    for value in (confluent.avro(avro_story(), TEXT), confluent.json(JSON_STORY, TEXT)):
        enrich(value)
    assert [subject for subject in registry.subjects if subject.startswith("out")] == ["out-value", "out-value-2"]


def test_connects_schema_and_payload_both_gain_the_field(enrich):
    value = connect(struct(id="string", price="double"), {"id": "a1", "price": 1.5}).replace(b"1.5", b"1.50")
    enriched = enrich(enrich(value))
    assert b"1.50" in enriched
    schema, payload = json.loads(enriched).values()
    assert payload == {"id": "a1", "price": 1.5, "wirecoder_codes": CODES}
    assert [field["field"] for field in schema["fields"]] == list(payload)
    assert [field["field"] for field in schema["fields"][-1]["items"]["fields"]] == list(CODES[0])


def test_a_change_event_gains_the_field_beside_its_row(enrich):
    sent = event("c", None, TEXT | {"body": 'Half an "emoji": \ud83d', "rank": float("inf")})
    value = b"\xef\xbb\xbf" + json.dumps(sent, indent=2, separators=(",", " : ")).encode()
    assert json.loads(enrich(value)) == sent | {"wirecoder_codes": CODES}


def test_text_in_an_envelope_is_enriched_as_text_and_a_plain_message_is_left_to_its_codec(confluent, enrich):
    assert json.loads(enrich(connect({"type": "string"}, "<nitf/>")))["payload"] == "<NITF/>"
    assert confluent.read_avro(enrich(confluent.avro({"type": "string"}, "<nitf/>"))) == "<NITF/>"
    assert enrich(as_json(TEXT | {"op": "x", "payload": 1})) is None
