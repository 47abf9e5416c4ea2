"""Exactly once when requests go astray, writes are refused, and offsets or stories disappear."""

import asyncio
import gc
import os
import random
from dataclasses import replace
from functools import partial

import msgspec
import pytest
from aiokafka import AIOKafkaProducer
from confluent_kafka import TopicPartition

from tests.brokers.driving import Echo, coded_ids, eventually, numbered, read_all, running
from tests.brokers.proxy import END_TXN, TXN_OFFSET_COMMIT, open_proxy
from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.dead_letters import dead_letter, source_of
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.kafka import producer
from wirecoder.brokers.kafka.failures import kafka_call, with_retries
from wirecoder.brokers.opening import open_broker
from wirecoder.support.errors import BadInput, Unavailable


@pytest.fixture
def echo(topics):
    return Echo(topics)


@pytest.fixture
async def proxy(kafka_cluster):
    async with open_proxy(*kafka_cluster.proxied) as proxy:
        yield proxy


@pytest.fixture
async def proxied(connection, proxy, outsider):
    """The broker as seen through the proxy, with one partition of stories."""
    outsider.create(connection.topics.stories)
    async with open_broker(replace(connection, kafka=proxy.address)) as broker:
        yield broker


class Picky(Echo):
    def result_of(self, record):
        if int(record.key) % 2:
            return dead_letter(self.topics.dead_letters, BadInput("odd"), source_of(record), record.key, record.value)
        return super().result_of(record)


async def feed(broker, echo, numbers):
    await broker.publish(numbered(echo.topics.stories, numbers))
    await eventually(lambda: echo.committed > numbers[-1])


async def test_a_commit_whose_reply_is_lost_counts_once(broker, topics, echo, proxy, proxied):
    async with running(proxied.transform, echo):
        proxy.lose_replies(END_TXN)
        await feed(broker, echo, range(5))
        await feed(broker, echo, range(5, 10))
    assert proxy.has_played()
    assert (echo.committed, await coded_ids(broker, topics)) == (10, list(range(10)))


async def test_a_commit_that_seemed_to_fail_but_landed_counts_once(broker, topics, echo, proxied, monkeypatch):
    commit, outages = producer.Producer.commit, [Unavailable("no reply")]

    async def commit_and_time_out(*arguments):
        await commit(*arguments)
        if outages:
            raise outages.pop()

    monkeypatch.setattr(producer.Producer, "commit", commit_and_time_out)
    async with running(proxied.transform, echo) as notes:
        await feed(broker, echo, range(5))
        await feed(broker, echo, range(5, 10))
    assert "no reply" in notes.causes
    assert (echo.committed, await coded_ids(broker, topics)) == (10, list(range(10)))


async def test_a_commit_that_is_never_answered_is_given_up_and_done_again(
    broker, topics, echo, proxy, proxied, monkeypatch
):
    async with running(proxied.transform, echo) as notes:
        await feed(broker, echo, range(5))
        with monkeypatch.context() as patch:
            patch.setattr(producer, "kafka_call", lambda doing: kafka_call(doing, 1 if "commit" in doing else 60))
            proxy.lose_replies(TXN_OFFSET_COMMIT, 100_000)
            await broker.publish(numbered(topics.stories, range(5, 10)))
            await eventually(lambda: any("did not answer in time" in cause for cause in notes.causes))
        proxy.lose_replies(TXN_OFFSET_COMMIT, 0)
        await eventually(lambda: echo.committed == 10)
    assert await coded_ids(broker, topics) == list(range(10))


@pytest.mark.parametrize(("late", "during"), [(END_TXN, TXN_OFFSET_COMMIT), (TXN_OFFSET_COMMIT, END_TXN)])
async def test_a_request_delivered_late_cannot_touch_the_next_transaction(
    broker, topics, echo, proxy, proxied, late, during
):
    async with running(proxied.transform, echo):
        proxy.hold(late)
        await feed(broker, echo, range(5))
        proxy.before(during, proxy.deliver_late)
        await feed(broker, echo, range(5, 10))
    async with running(proxied.transform, echo):
        await feed(broker, echo, range(10, 15))
    assert proxy.has_played()
    assert await coded_ids(broker, topics) == list(range(15))


@pytest.mark.parametrize("error_code", [14, 16, 0])
async def test_a_coordinators_error_is_not_taken_for_a_missing_offset(
    broker, topics, echo, proxy, proxied, outsider, error_code
):
    async with running(proxied.transform, echo):
        await feed(broker, echo, range(5))
    for partition in outsider.partitions(topics.assignments):
        outsider.age_out(topics.assignments, partition, before=-1)
    proxy.refuse_offset_reads(error_code, count=3)
    async with running(proxied.transform, echo):
        await feed(broker, echo, range(5, 10))
    assert proxy.has_played()
    assert await coded_ids(broker, topics) == list(range(5, 10))


async def test_an_offset_is_not_read_while_a_commit_of_it_is_unsettled(broker, connection, topics, outsider):
    await broker.create_topics()
    previous_owner = outsider.producer(transactional_id=f"{connection.prefix}-unsettled")
    group = outsider.consumer(group_id=connection.code_group)
    previous_owner.init_transactions()
    previous_owner.begin_transaction()
    previous_owner.send_offsets_to_transaction([TopicPartition(topics.stories, 0, 6)], group.consumer_group_metadata())
    group.close()

    read = partial(broker._client.committed_offset, connection.code_group, topics.stories, 0)
    with pytest.raises(Unavailable, match="still under way"):
        await read()
    previous_owner.commit_transaction()
    assert (await with_retries(read))[0] == 6


async def test_the_previous_owners_final_commit_is_seen_by_the_next(
    broker, connection, topics, echo, outsider, monkeypatch
):
    async def start_after_a_last_commit(successor):
        monkeypatch.undo()
        previous_owner = outsider.producer(transactional_id=f"{connection.code_group}.{topics.stories}.0")
        group = outsider.consumer(group_id=connection.code_group)
        previous_owner.init_transactions()
        previous_owner.begin_transaction()
        result = echo.result_of((await broker.fetch(topics.stories, 0, [5]))[5])
        previous_owner.produce(result.topic, result.value, result.key)
        previous_owner.send_offsets_to_transaction(
            [TopicPartition(topics.stories, 0, 6)], group.consumer_group_metadata()
        )
        previous_owner.commit_transaction()
        group.close()
        await successor.start()

    outsider.create(topics.stories)
    async with running(broker.transform, echo):
        await feed(broker, echo, range(5))
    await broker.publish(numbered(topics.stories, [5, 6]))
    monkeypatch.setattr(producer.Producer, "start", start_after_a_last_commit)
    async with running(broker.transform, echo):
        await eventually(lambda: echo.committed > 5)
    assert await coded_ids(broker, topics) == list(range(7))


async def test_being_fenced_between_two_sends_is_routine(broker, connection, topics, outsider, monkeypatch):
    async def slow_lookup(producer, topic):
        await asyncio.sleep(0.2)
        return await look_up(producer, topic)

    look_up, picky = AIOKafkaProducer.partitions_for, Picky(topics)
    monkeypatch.setattr(AIOKafkaProducer, "partitions_for", slow_lookup)
    outsider.create(topics.stories)
    async with running(broker.transform, picky) as notes:
        await feed(broker, picky, range(2))
        outsider.producer(transactional_id=f"{connection.code_group}.{topics.stories}.0").init_transactions()
        await feed(broker, picky, range(2, 6))
    assert notes.causes
    assert await coded_ids(broker, topics) == [0, 2, 4]


async def test_refused_writes_move_no_offset_and_make_no_dead_letter(broker, connection, topics, echo, outsider):
    outsider.create(topics.stories)
    async with running(broker.transform, echo) as notes:
        await feed(broker, echo, range(5))
        outsider.alter(topics.assignments, max_message_bytes=100)
        await broker.publish(numbered(topics.stories, range(5, 50)))
        await eventually(lambda: echo.committed > 5 or any("max.message.bytes" in cause for cause in notes.causes))
        assert outsider.stored_offsets(connection.code_group) == {0: 5}
        outsider.alter(topics.assignments, max_message_bytes=10**6)
        await feed(broker, echo, range(50, 60))
    assert await coded_ids(broker, topics) == list(range(60))
    assert await read_all(broker, topics.dead_letters) == []


async def test_publishing_recovers_after_a_refused_write(broker, topics, outsider):
    await broker.publish(numbered(topics.training, [0]))
    outsider.alter(topics.training, max_message_bytes=1000)
    with pytest.raises(Unavailable, match="MessageSizeTooLarge"):
        await broker.publish([Outgoing(topics.training, b"1", random.Random(0).randbytes(5000))])
    await broker.publish(numbered(topics.training, [2]))
    assert [record.key for record in await read_all(broker, topics.training)] == [b"0", b"2"]


@pytest.mark.parametrize("assignment_partitions", [6, 4])
async def test_with_its_offsets_expired_work_resumes_after_the_newest_result(
    broker, connection, topics, outsider, assignment_partitions
):
    outsider.create(topics.assignments, assignment_partitions)
    picky = Picky(topics)
    async with running(broker.transform, picky):
        await feed(broker, picky, range(100))
    outsider.expire_offsets(connection.code_group)
    async with running(broker.transform, picky):
        await feed(broker, picky, range(100, 200))
    assert await coded_ids(broker, topics) == list(range(0, 200, 2))
    assert len(await read_all(broker, topics.dead_letters)) == 100


async def test_rows_whose_ids_are_binary_are_not_coded_again_after_the_offsets_expire(broker, connection, outsider):
    class Rows(Echo):
        def result_of(self, record):
            assignment = read_assignment(super().result_of(record))
            assignment.assignment_id = f"{record.timestamp}-{record.partition}-{record.offset}-0"
            return Outgoing(self.topics.assignments, b"row-" + record.key, msgspec.msgpack.encode(assignment))

    rows = Rows(connection.topics)
    outsider.create(connection.topics.stories)
    for numbers in (range(5), range(5, 10)):
        async with running(broker.transform, rows):
            await feed(broker, rows, numbers)
        outsider.expire_offsets(connection.code_group)
    assert await coded_ids(broker, connection.topics) == list(range(10))


async def test_a_stories_topic_made_again_is_coded_from_its_start(broker, topics, echo, outsider):
    outsider.create(topics.stories)
    async with running(broker.transform, echo):
        await feed(broker, echo, range(10))
    outsider.delete(topics.stories)
    outsider.create(topics.stories)
    await broker.publish(numbered(topics.stories, range(20, 40)))
    async with running(broker.transform, echo):
        await eventually(lambda: echo.batches[-1][-1].key == b"39")
    assert await coded_ids(broker, topics) == [*range(10), *range(20, 40)]


async def test_stories_that_aged_out_unread_are_counted_and_the_rest_coded(broker, topics, echo, outsider):
    outsider.create(topics.stories)
    async with running(broker.transform, echo):
        await feed(broker, echo, range(5))
    await broker.publish(numbered(topics.stories, range(5, 20)))
    outsider.age_out(topics.stories, 0, before=12)
    async with running(broker.transform, echo) as notes:
        await eventually(lambda: echo.committed == 13)
    assert (notes.lost, await coded_ids(broker, topics)) == (7, [*range(5), *range(12, 20)])


async def test_partitions_added_under_way_are_coded(broker, topics, echo, outsider):
    outsider.create(topics.stories)
    async with running(broker.transform, echo):
        await feed(broker, echo, range(5))
        outsider.widen(topics.stories, 3)
        feeder = outsider.producer()
        for n in range(5, 20):
            feeder.produce(topics.stories, b"text", b"%d" % n, partition=n % 3)
        feeder.flush()
        await eventually(lambda: echo.committed == 20)
    assert await coded_ids(broker, topics) == list(range(20))


async def test_a_spare_replica_is_healthy_and_takes_over(broker, connection, topics, echo, outsider):
    outsider.create(topics.stories)
    async with running(broker.transform, echo) as first:
        async with running(broker.transform, echo) as second:
            await eventually(lambda: second.lags)
            del first.lags[:], second.lags[:]
            await feed(broker, echo, range(5))
            await eventually(lambda: first.lags and second.lags)
        await feed(broker, echo, range(5, 10))
    assert outsider.describe(connection.code_group).members == []
    assert await coded_ids(broker, topics) == list(range(10))


async def test_a_hundred_rebalances_leave_no_sockets_or_tasks_behind(connection, topics, echo, outsider):
    def in_use():
        return len(os.listdir("/dev/fd")), len(asyncio.all_tasks())  # noqa: PTH208

    outsider.create(topics.stories, 2)
    gc.collect()
    async with open_broker(replace(connection, session_timeout=1)) as broker, running(broker.transform, echo):
        await feed(broker, echo, range(10))
        files, tasks = in_use()
        for n in range(10, 60):
            await broker.publish(numbered(topics.stories, [n]))
            async with running(broker.transform, echo) as visitor:
                await eventually(lambda visitor=visitor: visitor.lags)
        await feed(broker, echo, range(60, 70))
        await eventually(lambda: in_use()[0] <= files + 4 and in_use()[1] <= tasks + 4)
        assert await coded_ids(broker, topics) == list(range(70))
