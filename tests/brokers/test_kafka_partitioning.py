"""Which partition an assignment or a dead letter goes to, however its story was keyed."""

import random
from collections import defaultdict

import msgspec
import pytest
from aiokafka.partitioner import DefaultPartitioner

from tests.brokers.driving import eventually, read_all, running
from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import dead_letter, read_dead_letter, source_of
from wirecoder.brokers.interface import Outcome, Outgoing, Record
from wirecoder.brokers.kafka.batching import ResultPartitioner, split_into_batches
from wirecoder.brokers.kafka.topics import TopicInfo
from wirecoder.domain.messages import Assignment
from wirecoder.support.errors import BadInput


def results_of(record, topics):
    """A message's value lists the ids of its stories. An empty one is refused."""
    source = source_of(record)
    assignments = [
        Assignment("a", n.decode(), 1, "coded", None, False, [], [], source=source) for n in record.value.split()
    ]
    messages = [Outgoing(topics.assignments, a.story_id.encode(), msgspec.msgpack.encode(a)) for a in assignments]
    return messages or [dead_letter(topics.dead_letters, BadInput("empty"), source, record.key, record.value)]


def javas_partition(key, count=6):
    return DefaultPartitioner()(key, range(count), [])


async def code(broker, topics, outsider, messages):
    """Send (partition, key, value) for each message, and run the transform until all are committed."""
    committed = []

    async def work(records):
        results = [result for record in records for result in results_of(record, topics)]
        return Outcome(results, lambda: committed.extend(records))

    await broker.create_topics()
    producer = outsider.producer()
    for partition, key, value in messages:
        producer.produce(topics.stories, value, key, partition=partition)
    producer.flush()
    async with running(broker.transform, work):
        await eventually(lambda: len(committed) >= len(messages))


@pytest.mark.parametrize("key", [None, b"agency"])
async def test_a_story_not_keyed_by_its_id_has_all_its_assignments_in_one_partition(broker, topics, outsider, key):
    ids = [b"story-%d" % n for n in range(20)]
    await code(broker, topics, outsider, [(partition, key, story_id) for story_id in ids for partition in range(6)])
    found = sorted((message.key(), message.partition()) for message in outsider.read(topics.assignments))
    assert found == sorted([(story_id, javas_partition(story_id)) for story_id in ids] * 6)


async def test_only_results_that_have_their_sources_key_keep_its_partition(broker, topics, outsider):
    keyed, unkeyed, second = b"keyed", b"unkeyed", b"second"
    source = min(set(range(6)) - set(map(javas_partition, (keyed, unkeyed, second, b"bad"))))
    messages = [(keyed, keyed), (None, b""), (None, unkeyed), (b"bad", b""), (keyed, b"keyed second")]
    await code(broker, topics, outsider, [(source, *message) for message in messages])
    assert {(message.key(), message.partition()) for message in outsider.read(topics.assignments)} == {
        (keyed, source),
        (unkeyed, javas_partition(unkeyed)),
        (second, javas_partition(second)),
    }
    letters = outsider.read(topics.dead_letters)
    assert [(letter.key(), letter.partition()) for letter in letters] == [(None, source), (b"bad", source)]


async def test_unkeyed_stories_are_not_coded_again_after_the_offsets_expire(broker, connection, topics, outsider):
    def messages(numbers):
        return [(n % 6, None, b"story-%d" % n if n % 7 else b"") for n in numbers]

    await code(broker, topics, outsider, messages(range(60)))
    outsider.expire_offsets(connection.code_group)
    await code(broker, topics, outsider, messages(range(60, 120)))
    results = [read_assignment(record) for record in await read_all(broker, topics.assignments)]
    results += [read_dead_letter(record) for record in await read_all(broker, topics.dead_letters)]
    sources = sorted((result.source.offset, result.source.partition) for result in results)
    assert sources == [divmod(n, 6) for n in range(120)]


@pytest.mark.parametrize("count", [1, 4, 6])
def test_the_shortcuts_agree_with_deciding_for_each_result(count):
    topics, chance, ids, source = Topics.under("t"), random.Random(count), [b"a", b"b", b"c"], 5
    layouts = dict.fromkeys((topics.assignments, topics.dead_letters), TopicInfo(count, 10**6))
    for _ in range(3000):
        records, results, expected = [], [], defaultdict(list)
        for offset in range(chance.randrange(5)):
            value = b" ".join(chance.sample(ids, chance.choice([0, 1, 1, 1, 2])))
            key = chance.choice([value[:1], value[:1], None, *ids])
            records.append(record := Record(topics.stories, source, offset, 0, key, value, ()))
            for result in results_of(record, topics):
                stays = result.key is None or (result.key == key and count == 6)
                expected[result.topic, source % count if stays else javas_partition(result.key, count)].append(result)
                results.append(result)
        partitioner = ResultPartitioner(topics, layouts, source, story_partitions=6)
        partitioner.add(records, sorted(results, key=lambda result: result.topic))
        assert {place: found for place, found in partitioner.by_partition.items() if found} == expected


def test_batches_are_as_full_as_their_topic_allows_and_a_larger_message_goes_alone():
    messages = [Outgoing("t", None, b"v" * (size - 64)) for size in (500, 500, 100, 2000, 900, 101, 100)]
    batches = list(split_into_batches({("t", 3): messages, ("t", 4): []}, {"t": TopicInfo(6, 1000)}))
    assert batches == [("t", 3, messages[start:end]) for start, end in ((0, 2), (2, 3), (3, 4), (4, 5), (5, 7))]
