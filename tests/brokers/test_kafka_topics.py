"""Topics that other programs make, write, compact and delete."""

import asyncio
import random
from contextlib import aclosing, suppress
from dataclasses import replace

import pytest
from aiokafka import AIOKafkaClient
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c

from tests.brokers.driving import Echo, coded_ids, eventually, new_connection, numbered, read_all, running
from tests.brokers.outsider import Outsider, wait_until
from tests.kafka import new_cluster
from wirecoder.brokers.assignments import ASSIGNMENT_HEADER
from wirecoder.brokers.dead_letters import dead_letter, read_dead_letter, source_of
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.kafka.internals import requests
from wirecoder.brokers.kafka.internals.network import NetworkClient
from wirecoder.brokers.opening import open_broker
from wirecoder.domain import limits
from wirecoder.support.errors import BadInput, Unavailable, WirecoderError

EAGER_COMPACTION = {"cleanup_policy": "compact", "segment_ms": 100, "min_cleanable_dirty_ratio": 0.01}


async def test_topics_are_made_in_the_shape_that_the_service_needs(broker, topics, outsider):
    await broker.create_topics()
    for topic in (topics.stories, topics.assignments, topics.corrections, topics.dead_letters):
        assert len(outsider.partitions(topic)) == 6
        assert outsider.setting(topic, "max.message.bytes") == str(limits.RECORD_BYTES)
    assert outsider.partitions(topics.training) == [0]
    assert outsider.setting(topics.training, "cleanup.policy") == "compact"
    assert int(outsider.setting(topics.training, "max.compaction.lag.ms")) <= 24 * 3600 * 1000


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({}, "would expire"),
        ({"cleanup_policy": "compact,delete"}, "would expire"),
        ({"retention_ms": -1, "retention_bytes": 10**9}, "would expire"),
    ],
)
async def test_a_training_topic_that_could_lose_facts_is_refused(broker, topics, outsider, settings, complaint):
    outsider.create(topics.training, **settings)
    with pytest.raises(WirecoderError, match=complaint):
        await broker.create_topics()


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"cleanup_policy": "compact"}, "set its max.compaction.lag.ms"),
        ({"retention_ms": -1, "max_compaction_lag_ms": 1000}, "set its cleanup.policy to compact"),
        ({"cleanup_policy": "compact", "max_compaction_lag_ms": 10**9}, None),
    ],
)
async def test_a_training_topic_that_may_keep_erased_text_gets_one_warning(
    broker, topics, outsider, caplog, settings, remedy
):
    outsider.create(topics.training, **settings)
    await broker.create_topics()
    await broker.create_topics()
    warnings = [message for message in caplog.messages if topics.training in message]
    assert [remedy in warning for warning in warnings] == ([True] if remedy else [])


async def test_a_training_topic_with_added_partitions_gets_one_warning_and_only_its_first_is_written(
    broker, topics, outsider, caplog
):
    await broker.create_topics()
    outsider.widen(topics.training, 4)
    for _ in range(2):
        await broker.create_topics()
    await broker.publish([*numbered(topics.training, range(20)), Outgoing(topics.training, b"heartbeat", None)])
    assert await broker.end_offsets(topics.training) == {0: 21, 1: 0, 2: 0, 3: 0}
    assert ["has 4 partitions" in message for message in caplog.messages if topics.training in message] == [True]


async def test_a_deleted_training_topic_is_made_again_and_written_at_once(broker, topics, outsider):
    outsider.create(topics.training, cleanup_policy="compact", max_message_bytes=1000)
    for n in range(3):
        await broker.publish(numbered(topics.training, [n]))
    outsider.delete(topics.training)
    await broker.create_topics()
    for n in (7, 8):
        await broker.publish(numbered(topics.training, [n], size=5000))
    assert [(each.offset(), each.key()) for each in outsider.read(topics.training)] == [(0, b"7"), (1, b"8")]


async def test_only_another_client_brings_a_training_topic_back_with_the_clusters_defaults(tmp_path):
    cluster = new_cluster(tmp_path)
    cluster.nodes[0].settings["auto.create.topics.enable"] = "true"
    connection = new_connection(tmp_path, cluster.address)
    topic = connection.topics.training
    with cluster:
        outsider = Outsider(cluster.address)
        async with open_broker(connection) as broker:
            await broker.publish(numbered(topic, [1]))
            outsider.delete(topic)
            writing = asyncio.create_task(broker.publish(numbered(topic, [2])))
            await asyncio.wait([writing], timeout=2)
            assert not outsider.partitions(topic)

            outsider.producer().list_topics(topic)
            wait_until(lambda: outsider.partitions(topic), "the cluster to make the topic")
            with pytest.raises(WirecoderError, match="would expire"):
                await broker.create_topics()
            with suppress(Unavailable):
                await writing


async def test_the_segment_age_follows_the_topics_settings(broker, topics, outsider):
    outsider.create(topics.training, retention_ms=-1, segment_ms=9000, max_compaction_lag_ms=5000)
    assert await broker.segment_ms(topics.training) == 9000
    outsider.alter(topics.training, cleanup_policy="compact")
    assert await broker.segment_ms(topics.training) == 5000
    outsider.alter(topics.training, segment_ms=2000)
    assert await broker.segment_ms(topics.training) == 2000


async def test_a_tombstone_appended_after_the_segment_age_gets_a_quiet_topic_compacted(broker, topics, outsider):
    # With a dirty ratio of 1, only the deadline can make the cleaner run.
    outsider.create(topics.training, cleanup_policy="compact", max_compaction_lag_ms=3000, min_cleanable_dirty_ratio=1)
    await broker.publish([Outgoing(topics.training, b"story", value) for value in (b"text", b"erased")])
    await asyncio.sleep(await broker.segment_ms(topics.training) / 1000 + 0.1)
    await broker.publish([Outgoing(topics.training, b"heartbeat", None)])
    async with asyncio.timeout(60):
        while await broker.fetch(topics.training, 0, [0]):
            await asyncio.sleep(0.1)
    assert [message.value() for message in outsider.read(topics.training)] == [b"erased", None]


async def test_keys_go_to_the_partitions_that_javas_clients_choose(broker, topics, outsider):
    await broker.publish(numbered(topics.stories, range(50)))
    producer = outsider.producer(partitioner="murmur2")
    for n in range(50):
        producer.produce(topics.stories, b"", b"%d" % n)
    producer.flush()
    assert len({(message.key(), message.partition()) for message in outsider.read(topics.stories)}) == 50


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
async def test_every_codec_is_read(broker, topics, outsider, codec):
    outsider.create(topics.stories)
    producer = outsider.producer(compression_type=codec)
    for n in range(200):
        producer.produce(topics.stories, b"cocoa " * n, headers=[("empty", None)])
    producer.flush()
    records = await read_all(broker, topics.stories, {0: 50})
    assert [(r.value, r.headers) for r in records] == [(b"cocoa " * n, [("empty", b"")]) for n in range(50, 200)]


@pytest.mark.parametrize(("number", "codec"), list(enumerate(["none", "gzip", "snappy", "lz4", "zstd"])))
async def test_every_codec_is_written(connection, topics, outsider, number, codec):
    outsider.create(topics.stories)
    values = [b"cocoa " * 10_000, random.Random(0).randbytes(1_000_000)]
    async with open_broker(replace(connection, compression=codec)) as broker:
        await broker.publish([Outgoing(topics.stories, None, value) for value in values])
        fetched = await broker._client.send("fetch", requests.fetch(topics.stories, {0: 0}, 1, 0))
    attributes_at = 22
    assert fetched.partitions[0].data[attributes_at] & 7 == number
    assert [message.value() for message in outsider.read(topics.stories)] == values


async def test_topics_are_created_by_the_controller(broker, monkeypatch):
    send, destinations = NetworkClient.send, set()

    async def noting(self, request, node, **options):
        destinations.add((type(request.message).__name__, node))
        return await send(self, request, node, **options)

    monkeypatch.setattr(NetworkClient, "send", noting)
    await broker.create_topics()
    assert {node for name, node in destinations if name == "CreateTopicRequest"} == {0}


async def test_a_replication_factor_is_asked_for(connection, monkeypatch):
    monkeypatch.setattr("wirecoder.brokers.kafka.failures.REQUEST_SECONDS", 0)
    async with open_broker(replace(connection, replication_factor=3)) as broker:
        with pytest.raises(WirecoderError, match=r"3 time.*only 1 broker.*--replication-factor"):
            await broker.create_topics()


def leave_open(producer, topic, keys):
    producer.begin_transaction()
    for key in keys:
        producer.produce(topic, b"text", key)
    producer.flush()


async def test_only_committed_input_is_read_from_any_position(broker, topics, outsider):
    outsider.create(topics.stories)
    producers = [outsider.producer(transactional_id=f"{topics.stories}.{n}", retry_backoff_ms=5) for n in range(2)]
    for producer in producers:
        producer.init_transactions()
    chance = random.Random(1)
    for turn in range(6):
        for n, producer in enumerate(producers):
            leave_open(producer, topics.stories, [b"%d %d %d" % (turn, n, item) for item in range(2)])
        for producer in chance.sample(producers, 2):
            chance.choice([producer.commit_transaction, producer.abort_transaction])()
    await read_all(broker, topics.stories)
    committed = {message.offset(): message.key() for message in outsider.read(topics.stories)}
    assert 0 < len(committed) < 24
    for start in range(0, 30, 3):
        records = await read_all(broker, topics.stories, {0: start})
        assert {r.offset: r.key for r in records} == {at: key for at, key in committed.items() if at >= start}
    assert (await broker.fetch(topics.stories, 0, range(40))).keys() == committed.keys()


async def test_the_end_includes_a_commit_behind_an_open_transaction(broker, topics, outsider):
    outsider.create(topics.assignments)
    slow = outsider.producer(transactional_id=topics.assignments)
    slow.init_transactions()
    leave_open(slow, topics.assignments, [b"open"])
    await broker.publish(numbered(topics.assignments, [1]))
    assert await broker.end_offsets(topics.assignments) == {0: 2}
    slow.abort_transaction()
    assert [record.key for record in await read_all(broker, topics.assignments)] == [b"1"]


async def test_a_header_name_that_is_not_text_does_not_block_its_partition(broker, kafka, topics, outsider):
    outsider.create(topics.stories)
    builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 1000)
    builder.append(0, None, b"1", b"text", [("name", b"")])
    batch = builder.build().replace(b"name", b"n\xe4me")
    batch[17:21] = calc_crc32c(bytes(batch[21:])).to_bytes(4)
    client = AIOKafkaClient(bootstrap_servers=kafka)
    await client.bootstrap()
    await client.send(0, ProduceRequest(None, 1, 10_000, [(topics.stories, [(0, bytes(batch))])]))
    await client.close()
    await broker.publish([Outgoing(topics.stories, b"2", b"text")])
    assert [(r.offset, r.value) for r in await read_all(broker, topics.stories)] == [(0, None), (1, b"text")]


async def test_compaction_keeps_the_first_record_and_leaves_gaps_that_are_read_through(broker, topics, outsider):
    outsider.create(topics.training, **EAGER_COMPACTION)
    await broker.publish([Outgoing(topics.training, key, b"text") for key in (b"stamp", b"story")])
    async with asyncio.timeout(60):
        while await broker.fetch(topics.training, 0, [1]):
            await broker.publish([Outgoing(topics.training, b"story", b"erased")])
            await asyncio.sleep(0.15)
    first, *rest = await read_all(broker, topics.training)
    assert (first.offset, first.key, {record.value for record in rest}) == (0, b"stamp", {b"erased"})


async def test_a_transaction_marker_emptied_by_compaction_is_read_through(broker, topics, outsider):
    outsider.create(topics.stories, delete_retention_ms=1, **EAGER_COMPACTION)
    producer = outsider.producer(transactional_id=topics.stories)
    producer.init_transactions()
    leave_open(producer, topics.stories, [b"1"])
    outsider.producer(transactional_id=topics.stories).init_transactions()
    # The cleaner empties the marker of a fenced producer in three passes: the record, a grace period, the marker.
    for _ in range(15):
        await broker.publish(numbered(topics.stories, [1]))
        await asyncio.sleep(0.15)
    await broker.publish(numbered(topics.stories, [2]))
    records = await read_all(broker, topics.stories)
    assert (records[0].offset > 1, records[-1].key) == (True, b"2")


async def test_following_outlasts_a_topic_that_is_made_again_and_one_that_grows(broker, topics, outsider):
    await broker.publish(numbered(topics.training, range(5)))
    async with asyncio.timeout(60), aclosing(broker.follow(topics.training, {})) as pages:
        assert (await anext(pages)).positions == {0: 5}
        outsider.delete(topics.training)
        outsider.create(topics.training)
        await broker.publish(numbered(topics.training, [8]))
        page = await anext(page async for page in pages if page.records)
        assert [(record.offset, record.key) for record in page.records] == [(0, b"8")]
        outsider.widen(topics.training, 2)
        producer = outsider.producer()
        producer.produce(topics.training, b"text", b"9", partition=1)
        producer.flush()
        assert (await anext(page async for page in pages if page.records)).positions == {0: 1, 1: 1}


async def test_records_that_have_aged_out_are_left_out(broker, topics, outsider):
    outsider.create(topics.stories)
    await broker.publish(numbered(topics.stories, range(10)))
    outsider.age_out(topics.stories, 0, before=6)
    assert sorted(await broker.fetch(topics.stories, 0, [2, 5, 6, 9, 10, 99])) == [6, 9]
    assert [record.offset for record in await read_all(broker, topics.stories, {0: 3})] == [6, 7, 8, 9]


class Refuser(Echo):
    def result_of(self, record):
        return dead_letter(self.topics.dead_letters, BadInput("no"), source_of(record), record.key, record.value)


async def test_dead_letters_are_cut_to_fit_a_small_topic(broker, topics, outsider):
    outsider.create(topics.dead_letters, max_message_bytes=20_000)
    noise = random.Random(0).randbytes(1_000_000)
    await broker.publish([Outgoing(topics.stories, b"k", noise[:size]) for size in (15_000, 15_000, 10**6, 10)])
    refuser = Refuser(topics)
    async with running(broker.transform, refuser):
        await eventually(lambda: refuser.committed == 4)
    await broker.publish([refuser.result_of((await read_all(broker, topics.stories))[2])])
    letters = [read_dead_letter(record) for record in await read_all(broker, topics.dead_letters)]
    assert [(letter.source.offset, letter.cut) for letter in letters] == [(n, n == 2) for n in (0, 1, 2, 3, 2)]
    assert all(letter.key == b"k" and noise.startswith(letter.value) for letter in letters)


async def test_an_oversized_assignment_becomes_a_dead_letter_and_the_stream_goes_on(broker, topics, outsider):
    class Verbose(Echo):
        def result_of(self, record):
            plain = super().result_of(record)
            value = bytes(2_000_000 if record.key == b"1" else 10)
            return Outgoing(plain.topic, plain.key, value, [(ASSIGNMENT_HEADER, plain.value)])

    outsider.create(topics.stories)
    outsider.create(topics.assignments)
    await broker.publish(numbered(topics.stories, range(3)))
    verbose = Verbose(topics)
    async with running(broker.transform, verbose):
        await eventually(lambda: verbose.committed == 3)
    [letter] = map(read_dead_letter, await read_all(broker, topics.dead_letters))
    assert (await coded_ids(broker, topics), letter.reason, letter.value) == ([0, 2], "too_large", b"story 1")
