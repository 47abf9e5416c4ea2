"""The service with a registry, on both brokers."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from tests.brokers.driving import new_connection, read_all
from tests.envelopes.samples import JSON_STORY, array, as_json, avro_story, cms_class, event, record
from tests.newsroom import Newsroom, archive, codes_of, eventually, story
from wirecoder.brokers.connection import RegistryAccess
from wirecoder.brokers.dead_letter_queue import DeadLetterQueue
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.runtime.settings import Settings
from wirecoder.support.errors import WirecoderError

CORRECTION = record("Correction", story_id="string", add=array("string"))


@asynccontextmanager
async def serving(folder, kafka, registry, **settings):
    connection = new_connection(folder, kafka, registry=RegistryAccess(registry.url))
    named = {"enriched": f"{connection.prefix}.enriched", "final": f"{connection.prefix}.final"}
    connection = replace(connection, topics=replace(connection.topics, **named))
    async with open_broker(connection) as broker:
        await broker.create_topics()
        newsroom = Newsroom(connection, broker)
        await newsroom.import_stories(archive())
        try:
            await newsroom.start(**settings)
            yield newsroom
        finally:
            await newsroom.stop()


async def test_stories_corrections_and_final_stories_in_the_wire_format(tmp_path, address, registry, confluent):
    oil = {name: story(name, "topic/oil") for name in "abc"}
    async with serving(tmp_path, address, registry, output_format="avro") as newsroom:
        topics = newsroom.topics
        await newsroom.publish(
            topics.stories,
            confluent.avro(avro_story(), oil["a"]),
            confluent.json(JSON_STORY, oil["b"]),
            confluent.protobuf(cms_class("Story")(**oil["c"])),
        )
        assert all("topic/oil" in codes_of(assignment) for assignment in await newsroom.assignments(3))
        written = [confluent.read_avro(each.value) for each in await read_all(newsroom.broker, topics.assignments)]
        assert sorted(assignment["story_id"] for assignment in written) == ["a", "b", "c"]

        a, b, c = (each.value for each in await read_all(newsroom.broker, topics.enriched))
        for name, enriched in (("a", confluent.read_avro(a)), ("b", confluent.read_json(b))):
            codes = {(it["code"], it["by"]) for it in enriched.pop("wirecoder_codes")}
            assert ("topic/oil", "model") in codes and enriched == oil[name]
        assert confluent.read_protobuf(c, cms_class("Story")).body == oil["c"]["body"] and b"topic/oil" in c

        # The text is read again from the stories topic.
        await newsroom.correct(confluent.avro(CORRECTION, {"story_id": "c", "add": ["place/north"]}))
        assert newsroom.stored()["c"].body == oil["c"]["body"]

        saved = confluent.avro(avro_story(codes=array("string")), oil["a"] | {"codes": ["place/south", "topic/rates"]})
        await newsroom.publish(topics.final, b, saved)
        await eventually(lambda: "a" in newsroom.stored())
        assert newsroom.stored()["a"].codes == ["place/south", "topic/rates"] and "b" not in newsroom.stored()


async def test_an_outage_is_waited_out_and_an_unknown_schema_is_a_dead_letter(tmp_path, address, registry, confluent):
    async with serving(tmp_path, address, registry) as newsroom:
        topics, loops, follower = newsroom.topics, newsroom.service.activity.loops, newsroom.service.follower
        value = confluent.avro(avro_story(), story("a", "topic/oil"))
        correction = confluent.avro(CORRECTION, {"story_id": "a", "add": ["place/north"]})
        early = b"\0\0\0\0\3" + value[5:].replace(b"\2a", b"\2z", 1)
        registry.fault = 401, {}
        await newsroom.publish(topics.stories, as_json(story("b", "topic/oil")), value, early)
        await newsroom.publish(topics.corrections, correction)
        await eventually(
            lambda: registry.asked.count("/schemas/ids/1") > 2 and registry.asked.count("/schemas/ids/2") > 2
        )
        assert loops["code"].interruptions and loops["learn"].interruptions
        async with newsroom.http.post("/v1/classify", data=value) as response:
            assert response.status == 503 and "refused the login" in await response.text()
        assert await newsroom.dead_letters() == []

        registry.fault = None
        assert sorted(assignment.story_id for assignment in await newsroom.assignments(2)) == ["a", "b"]
        await eventually(lambda: "a" in newsroom.stored())
        async with newsroom.http.post("/v1/classify", data=value) as response:
            assert (await response.json())["story_id"] == "a"
        assert newsroom.service.follower is follower, "the replica did not start again"
        [letter] = await newsroom.dead_letters()
        assert letter.reason == "unknown_schema"

        registry.schemas[2:2] = registry.schemas[:1]
        await eventually(lambda: is_known(newsroom, early))
        queue = DeadLetterQueue(newsroom.broker, topics)
        await queue.replay(await queue.letters())
        assert (await newsroom.assignments(1))[0].story_id == "z"


async def is_known(newsroom, value):
    async with newsroom.http.post("/v1/classify", data=value) as response:
        return response.ok


async def test_a_deleted_row_is_held_until_it_is_inserted_again(tmp_path, registry):
    row = story("old-1", "topic/oil")
    async with serving(tmp_path, None, registry) as newsroom:

        async def change(*values):
            key = as_json({"id": "old-1"})
            await newsroom.broker.publish([Outgoing(newsroom.topics.stories, key, value) for value in values])
            return [assignment.held for assignment in await newsroom.assignments(len(values))]

        deleted = as_json(event("d", {"id": "old-1"}))
        assert await change(as_json(event("r", None, row)), deleted, None) == [False, True, True]
        await newsroom.until(lambda _: "old-1" not in newsroom.stored())
        assert (await read_all(newsroom.broker, newsroom.topics.enriched))[-1].value is None
        await asyncio.sleep(0.002)  # Messages are ordered by their timestamps.
        assert await change(as_json(event("c", None, row))) == [False]
        await newsroom.until(lambda _: "old-1" in newsroom.stored())
        assert await newsroom.dead_letters() == []


def test_a_registrys_format_needs_a_registry(tmp_path):
    with pytest.raises(WirecoderError, match="--output-format avro needs --schema-registry"):
        Settings(new_connection(tmp_path), output_format="avro")


def test_a_service_on_plain_kafka_loads_no_library_for_schemas_or_for_amazon():
    script = "import sys, wirecoder.runtime.service, wirecoder.brokers.kafka.broker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "aiokafka" in loaded and {"botocore", "grpc_tools", "google.protobuf", "fastavro"}.isdisjoint(loaded)
