import asyncio

import pytest
from prometheus_client import CollectorRegistry

from tests.brokers.driving import eventually, new_connection
from tests.brokers.outsider import Outsider
from wirecoder.brokers.opening import open_broker
from wirecoder.runtime import open_transactions
from wirecoder.runtime.activity import Activity
from wirecoder.runtime.open_transactions import Standstills, watch_transactions
from wirecoder.support.tasks import first_of


def test_only_a_stable_offset_that_stands_short_of_the_end_grows_older():
    standstills = Standstills()
    for now in (0, 50, 100):
        idle, busy, stuck = 7, now, 3
        ages = standstills.look({0: idle, 1: busy + 5, 2: 9 + now}, {0: idle, 1: busy, 2: stuck}, now)
        assert ages == {(1, busy): 0, (2, stuck): now}
    assert standstills.look({2: 109}, {2: 120}, 150) == {}


@pytest.mark.parametrize(("left_open", "other"), [("assignments", "dead_letters"), ("dead_letters", "assignments")])
async def test_a_transaction_left_open_shows_until_it_ends(tmp_path, kafka, monkeypatch, caplog, left_open, other):
    monkeypatch.setattr(open_transactions, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(open_transactions, "_OVERDUE_SECONDS", 0.5)
    connection, registry = new_connection(tmp_path, kafka), CollectorRegistry()
    topic = getattr(connection.topics, left_open)
    outsider = Outsider(kafka)
    producer = outsider.producer(transactional_id=topic)

    def seconds(label):
        return registry.get_sample_value("wirecoder_open_transaction_seconds", {"topic": label})

    def leave_open():
        producer.init_transactions()
        producer.begin_transaction()
        producer.produce(topic, b"text", partition=4)
        producer.flush()

    async def check():
        await eventually(lambda: seconds(left_open) == 0)
        await asyncio.to_thread(leave_open)
        await eventually(lambda: seconds(left_open) > 1)
        assert seconds(other) == 0 and outsider.open_transactions(topic) == [(topic, 4, 0)]
        await asyncio.to_thread(producer.abort_transaction)
        await eventually(lambda: seconds(left_open) == 0)
        assert not outsider.open_transactions(topic)

    async with open_broker(connection) as broker:
        await broker.create_topics()
        await first_of(check(), watch_transactions(broker, connection.topics, Activity(registry)))
    assert caplog.text.count(f"left open at {topic}:4:0") == 1
