"""Kafka Connect's and Debezium's envelopes, with and without a registry."""

import base64

import pytest

from tests.envelopes.samples import DAYS, MILLIS, NOON, TEXT, as_json, avro_story, connect, event, record, struct
from wirecoder.domain.lifecycle import ANY_VERSION
from wirecoder.domain.messages import Correction, Story
from wirecoder.formats.wire import read_correction
from wirecoder.support.errors import BadInput

STORY = Story(**TEXT)
HOLD = Story(id="a1", version=ANY_VERSION, status="withheld")
ROW = struct(id="string", headline="string", body="string")
LEFT_OUT = "__debezium_unavailable_value"


@pytest.fixture(params=["bare", "connect", "avro"])
def change(request, confluent):
    """Writes a change event as one of the converters does."""
    source = record("Source", connector="string", table="string")
    avro = record("Envelope", before=["null", avro_story()], after=["null", "cms.Story"], source=source, op="string")
    return {
        "bare": as_json,
        "connect": lambda it: connect(struct(before=ROW, after=ROW, op="string"), it),
        "avro": lambda it: confluent.avro(avro, it),
    }[request.param]


@pytest.mark.parametrize("op", ["c", "u", "r"])
def test_inserts_updates_and_snapshots_are_stories(read, change, op):
    assert read(change(event(op, TEXT | {"body": "Old."} if op == "u" else None, TEXT))) == STORY


def test_a_delete_holds_the_story_unless_it_is_to_kill(read, change):
    deleted = change(event("d", {"id": "a1", "headline": "", "body": ""}))
    assert read(deleted) == HOLD
    assert read(deleted, "deletes=kill").status == "canceled"
    with pytest.raises(BadInput, match="REPLICA IDENTITY FULL"):
        read(deleted, "id=slug")


def test_a_truncate_is_refused(read, change):
    with pytest.raises(BadInput, match="operation 't', holds no row"):
        read(change(event("t")))


def test_a_tombstone_is_a_delete_if_its_key_is_a_row(read, confluent):
    keys = [as_json({"post": "a1"}), connect(struct(post="string"), {"post": "a1"})]
    for key in [*keys, confluent.avro(record("Key", post="string"), {"post": "a1"})]:
        assert read(None, "id=post", key=key) == HOLD
    for key in (b"a1", b"{a1}", None):
        with pytest.raises(BadInput, match="empty"):
            read(None, key=key)


def test_a_delete_that_debezium_has_flattened(read):
    assert read(as_json(TEXT | {"__deleted": "true"})) == HOLD
    assert read(as_json(TEXT | {"__deleted": "false"})) == STORY


def test_text_that_postgres_left_out_is_never_coded(read):
    after = TEXT | {"body": LEFT_OUT}
    assert read(as_json(event("u", TEXT, after))) == STORY
    for value in (event("u", None, after), after, after | {"author": 3}):
        with pytest.raises(BadInput, match="REPLICA IDENTITY FULL"):
            read(as_json(value))
    assert read(as_json(event("u", None, after | {"status": "draft"}))) == Story(id="a1", status="withheld")


def test_connects_logical_types(read):
    schema = struct(
        id={"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "0"}},
        published={"type": "int32", "name": "org.apache.kafka.connect.data.Date"},
        embargo={"type": "int64", "name": "io.debezium.time.MicroTimestamp"},
        content={"type": "string", "name": "io.debezium.data.Json"},
    )
    row = {"id": base64.b64encode(b"\1\0").decode(), "published": DAYS, "embargo": MILLIS * 1000}
    story = read(connect(schema, row | {"content": '{"blocks": [{"text": "One."}]}'}), "body=content.blocks.text")
    assert story == Story(id="256", body="One.", published=NOON.replace(hour=0), embargo_until=NOON)


@pytest.mark.parametrize("field", ["published", "embargo_until"])
@pytest.mark.parametrize("number", [DAYS, MILLIS, MILLIS * 10**3, MILLIS * 10**6])
def test_with_no_schema_a_time_is_known_by_its_size(read, field, number):
    story = read(as_json(event("c", None, TEXT | {field: number})))
    assert getattr(story, field) == (NOON.replace(hour=0) if number == DAYS else NOON)


def test_a_tables_own_status_for_published_must_be_named(read):
    assert read(connect(None, TEXT | {"status": "Publish"})).status == "withheld"
    assert read(connect(None, TEXT | {"Status": "Publish"}), "usable=publish") == STORY
    assert read(connect(None, TEXT | {"status": "draft"}), "usable=publish").status == "withheld"
    assert read(as_json(event("c", None, TEXT | {"state": 2})), "status=state", "usable=2") == STORY


def test_mongodbs_documents(read):
    document = {"_id": {"$oid": "65f0"}, "title": "Cocoa", "text": "Beans.", "published": {"$date": MILLIS}}
    story = read(as_json(event("c", None, as_json(document).decode())))
    assert story == Story(id="65f0", headline="Cocoa", body="Beans.", published=NOON)
    assert read(as_json(event("d")), key=as_json({"id": '{"$oid": "a1"}'})) == HOLD


def test_a_payload_or_a_column_may_be_a_whole_message(read):
    text = as_json(TEXT).decode()
    assert read(connect({"type": "string"}, text)) == STORY
    assert read(as_json(event("c", None, {"id": 9, "document": text})), "items=document") == STORY


def test_paths_that_go_through_an_envelope_still_work(read):
    assert read(connect(ROW, TEXT), "items=payload") == STORY
    assert read(as_json(event("c", None, TEXT)), "id=after.id", "headline=after.headline", "body=after.body") == STORY
    assert read(as_json(event("u", None, TEXT)), "desk=source.table").desk == "posts"
    assert read(as_json(event("d", TEXT)), "id=after.id") == HOLD
    assert read(connect(None, event("d", TEXT)), "id=payload.after.id") == HOLD
    assert read(connect(None, {"id": "a1", "payload": {"text": "x"}}), "body=payload.text").body == "x"


def test_a_story_with_fields_of_those_names_is_no_envelope(read):
    assert read(as_json(TEXT | {"op": "d", "after": {}, "schema": {}, "payload": {}})) == STORY


def test_corrections_from_a_table():
    row = {"story_id": "a1", "add": "topic/oil"}
    assert read_correction(connect(None, event("c", None, row))) == Correction(story_id="a1", add=["topic/oil"])
    with pytest.raises(BadInput, match="does not undo it"):
        read_correction(as_json(event("d", row)))
