"""Reads what Confluent's serialisers write."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from tests.envelopes.samples import (
    CMS_PROTO,
    COMMON_PROTO,
    DAYS,
    JSON_STORY,
    MILLIS,
    NOON,
    SAVED_FIELDS,
    TEXT,
    array,
    avro_story,
    cms_class,
    record,
)
from wirecoder.domain.messages import Correction, Story
from wirecoder.formats.wire import read_correction, read_stories
from wirecoder.support.errors import BadInput

STORY = Story(**TEXT)
MIDNIGHT = NOON.replace(hour=0)


def refusal(read, value):
    with pytest.raises(BadInput) as raised:
        read(value)
    return raised.value.reason, str(raised.value)


def test_each_format_gives_the_same_story(confluent, read):
    assert read(confluent.avro(avro_story(), TEXT)) == STORY
    assert read(confluent.json(JSON_STORY, TEXT)) == STORY
    assert read(confluent.protobuf(cms_class("Story")(**TEXT))) == STORY


def test_versions_of_a_schema_share_a_topic_and_each_is_fetched_once(confluent, read, registry):
    old = confluent.avro(avro_story(), TEXT)
    new = confluent.avro(avro_story(language=["null", "string"], words="int"), TEXT | {"language": "fr", "words": 2})
    registry.asked.clear()
    assert [read(value).language for value in (new, old, new, old)] == ["fr", None, "fr", None]
    assert len(registry.asked) == 2


def test_nested_avro_fields_through_unions_and_references(confluent, read):
    confluent.register("text", "AVRO", record("common.Text", title="string", paragraphs=array("string")))
    status = {"type": "enum", "name": "Status", "symbols": ["USABLE", "WITHHELD"]}
    schema = record("cms.Saved", id=["long", "string"], text=["null", "common.Text"], status=status)
    saved = {"id": 7, "text": {"title": "Cocoa", "paragraphs": ["One.", "Two."]}, "status": "WITHHELD"}
    story = read(confluent.avro(schema, saved, ("common.Text", "text")), *SAVED_FIELDS)
    assert story == Story(id="7", headline="Cocoa", body="One.\nTwo.", status="withheld")


@pytest.mark.parametrize(
    ("kind", "value", "moment"),
    [
        ({"type": "long", "logicalType": "timestamp-millis"}, NOON, NOON),
        ({"type": "long", "logicalType": "timestamp-micros"}, NOON, NOON),
        ({"type": "long", "logicalType": "local-timestamp-micros"}, MILLIS * 1000, NOON),
        ({"type": "long", "logicalType": "timestamp-nanos"}, MILLIS * 10**6, NOON),
        ({"type": "int", "logicalType": "date"}, NOON.date(), MIDNIGHT),
        ({"type": "int", "connect.name": "io.debezium.time.Date"}, DAYS, MIDNIGHT),
        ({"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}, MILLIS * 1000, NOON),
        ({"type": "string", "connect.name": "io.debezium.time.ZonedTimestamp"}, "2031-03-04T13:00:00+01:00", NOON),
    ],
)
def test_avro_times(confluent, read, kind, value, moment):
    schema = avro_story(embargo_until=["null", kind])
    assert read(confluent.avro(schema, TEXT | {"embargo_until": value})).embargo_until == moment


def test_an_embargo_until_infinity_holds(confluent, read):
    schema = avro_story(embargo_until={"type": "long", "logicalType": "timestamp-micros"})
    assert read(confluent.avro(schema, TEXT | {"embargo_until": 2**63 - 1})).embargo_until.year == 9999


@pytest.mark.parametrize(
    ("kind", "value", "story_id"),
    [
        ({"type": "string", "logicalType": "uuid"}, UUID(int=5), str(UUID(int=5))),
        ({"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"}, UUID(int=5).bytes, str(UUID(int=5))),
        ({"type": "bytes", "logicalType": "decimal", "precision": 30}, Decimal(10**25 + 1), str(10**25 + 1)),
        ("bytes", "é1".encode(), "é1"),
    ],
)
def test_avro_ids(confluent, read, kind, value, story_id):
    assert read(confluent.avro(record("Story", id=kind, body="string"), {"id": value, "body": "x"})).id == story_id


@pytest.mark.parametrize("kind", ["string", "bytes"])
def test_an_avro_string_may_be_a_whole_message(confluent, read, kind):
    nitf = '<?xml version="1.0" encoding="%s"?><nitf><head><title>Café</title><docdata><doc-id id-string="n1"/></docdata></head></nitf>'  # fmt: skip  # noqa: E501
    value = nitf % "ISO-8859-1" if kind == "string" else (nitf % "ISO-8859-1").encode("latin-1")
    assert read(confluent.avro({"type": kind}, value)).headline == "Café"
    if kind == "bytes":  # As Java writes it.
        assert read(confluent.register("bare", "AVRO", "bytes") + value).headline == "Café"


@pytest.mark.parametrize("served_as", ["descriptor", "text"])
def test_a_nested_protobuf_message_with_imports_and_well_known_types(confluent, read, served_as):
    saved = cms_class("Events.Saved")(
        id=2**60,
        text={"title": "Cocoa", "paragraphs": ["One.", "Two."]},
        status="PUB_STATUS_PUBLISHED",
        embargo_until={"seconds": MILLIS // 1000},
        published={"year": 2031, "month": 3, "day": 4},
        version={"value": 0},
        labels={"lang": "fr"},
    )
    saved.extra.update({"was": ["a0"]})
    saved.attached.Pack(cms_class("Events.Saved")(uri="markets"))
    value = confluent.protobuf(saved)
    if served_as == "text":
        confluent.register("common", "PROTOBUF", COMMON_PROTO)
        value = confluent.register("saved", "PROTOBUF", CMS_PROTO, ("common.proto", "common")) + value[5:]
    assert read(value, *SAVED_FIELDS, "language=labels.lang", "replaces=extra.was.0", "desk=attached.uri") == Story(
        id=str(2**60),
        version=0,
        headline="Cocoa",
        body="One.\nTwo.",
        embargo_until=NOON,
        published=MIDNIGHT,
        language="fr",
        replaces="a0",
        desk="markets",
    )


def test_a_protobuf_status_that_is_not_sent_or_not_known_is_no_release(confluent, read):
    saved = cms_class("Events.Saved")
    statuses = [read(confluent.protobuf(saved(id=1, status=number))).status for number in range(4)]
    assert statuses == ["withheld", "usable", "canceled", "withheld"]


def test_protobuf_as_connects_converter_declares_it(confluent, read):
    header = confluent.register(
        "rows",
        "PROTOBUF",
        """syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
        enum Status { STATUS_UNSPECIFIED = 0; }
        message Value {
          confluent.type.Decimal id = 1 [(confluent.field_meta) = {params: [{key: "scale", value: "0"}]}];
          string body = 2;
          Status status = 3;
        }""",
    )
    assert read(header + b"\0" + b"\x0a\x03\x0a\x01\x2a" + b"\x12\x01x") == Story(id="42", body="x")


def test_json_schema_carries_ninjs_and_connects_dates(confluent, read):
    ninjs = {"uri": "urn:a1", "headline": "Cocoa", "pubstatus": "canceled"}
    assert read(confluent.json({"type": "object"}, ninjs)).status == "canceled"
    day = {"type": "integer", "title": "org.apache.kafka.connect.data.Date", "connect.type": "int32"}
    schema = {"properties": {"embargo": {"oneOf": [{"type": "null"}, day]}}}
    assert read(confluent.json(schema, TEXT | {"embargo": DAYS})).embargo_until == MIDNIGHT


def test_corrections(confluent, registry):
    schema = record("Correction", story_id="string", codes=array("string"), add=array("string"))

    def correction(**fields):
        value = confluent.avro(schema, {"story_id": "a1", "codes": [], "add": []} | fields)
        return read_correction(value, registry.client())

    assert correction(add=["topic/oil"]) == Correction(story_id="a1", add=["topic/oil"])
    assert correction() == Correction(story_id="a1", codes=[])


def test_with_no_registry_the_refusal_says_what_is_missing(confluent):
    reason, message = refusal(read_stories, confluent.avro(avro_story(), TEXT))
    assert reason == "malformed" and message.endswith("with the schema 1, give --schema-registry")


@pytest.mark.parametrize(
    ("kind", "schema", "references", "complaint"),
    [
        ("AVRO", record("Story", id="Missing"), (), "not valid Avro"),
        ("AVRO", record("Story", id=array(record("Nothing", none="null"))), (), "items that hold nothing"),
        ("AVRO", avro_story(), [("Text", "absent")], "no version 1 of absent"),
        ("PROTOBUF", "message Story { strng id = 1; }", (), "not valid Protobuf: at 1:17"),
        ("PROTOBUF", 'import "../x.proto";', [("../x.proto", "x")], "it imports '../x.proto'"),
        ("XSD", {}, (), "not Avro, Protobuf or JSON Schema"),
    ],
)
def test_an_unsound_schema_is_refused(confluent, read, kind, schema, references, complaint):
    confluent.register("x", "PROTOBUF", COMMON_PROTO)
    reason, message = refusal(read, confluent.register("bad", kind, schema, *references) + b"\0")
    assert reason == "unknown_schema" and complaint in message


def test_messages_that_would_fill_the_stack_or_the_memory_are_refused(confluent, read):
    chain = confluent.register("chain", "AVRO", record("Link", next=["null", "Link"]))
    assert refusal(read, chain + b"\2" * 200_000 + b"\0")[0] == "too_large"
    many = confluent.register("many", "AVRO", array(record("Flag", up="boolean")))
    assert refusal(read, many + b"\x80\x80\x80\x02" + b"\0" * (2**21 + 1))[0] == "too_large"
    assert refusal(read, many + b"\0" * 2**22)[0] == "too_large"


def test_a_damaged_message_is_read_or_refused_and_never_crashes(confluent, read):
    times = {"published": date(2031, 3, 4), "embargo_until": datetime(2031, 3, 4, tzinfo=UTC)}
    kinds = {"type": "int", "logicalType": "date"}, ["null", {"type": "long", "logicalType": "timestamp-millis"}]
    saved = cms_class("Events.Saved")(uri="a", text={"title": "Cocoa"}, published={"year": 2031}, labels={"a": "b"})
    sound = [
        confluent.avro(avro_story(**dict(zip(times, kinds, strict=True))), TEXT | times),
        confluent.json(JSON_STORY, TEXT),
        confluent.protobuf(saved),
    ]
    chance, reasons = random.Random(1), set()
    for value in sound * 700:
        at = chance.randrange(5, len(value))
        damage = chance.choice([chance.randbytes(chance.randrange(3)), b"\xfe" * chance.randrange(12) + b"\x01"])
        try:
            read(value[:at] + damage + value[at + chance.choice([0, 1, 2, 999]) :])
        except BadInput as error:
            reasons.add(error.reason)
    assert reasons == {"malformed", "invalid"}
