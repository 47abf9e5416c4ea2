"""A broker of three is lost. The long run has the other faults of a cluster."""

import asyncio
import os
from contextlib import closing
from signal import SIGCONT, SIGSTOP

import pytest

from tests.brokers.driving import eventually, new_connection
from tests.faults.of_brokers import controller, coordinator_killed_in_a_rebalance
from tests.faults.stage import Stage
from tests.kafka import new_cluster
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.internals import requests
from wirecoder.brokers.opening import open_broker

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with new_cluster(tmp_path_factory.mktemp("cluster"), 3) as cluster:
        yield cluster


def test_work_goes_on_without_the_groups_coordinator(cluster, tmp_path):
    with Stage(tmp_path, cluster.address, 2, cluster, 2).running() as stage:
        stage.suffer(coordinator_killed_in_a_rebalance)
        stage.check_everything()


async def test_a_silent_broker_is_disconnected_and_known_again_when_it_returns(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("wirecoder.brokers.kafka.cluster.REQUEST_SECONDS", 600)
    node = next(node for node in cluster.nodes if node is not controller(cluster))

    async def ask(client, number):
        await client.send("ask", requests.live_nodes(), number)

    async with open_broker(new_connection(tmp_path, cluster.address)) as broker:
        with (
            closing(Client(broker._cluster)) as connected,
            closing(Client(broker._cluster)) as connecting,
            closing(Client(broker._cluster)) as idle,
        ):
            await ask(connected, node.number)
            for client in (connecting, idle):
                await ask(client, controller(cluster).number)

            node.process.send_signal(SIGSTOP)
            os.waitid(os.P_PID, node.process.pid, os.WSTOPPED)  # Until then, some of its threads may still answer.
            try:
                asked = (ask(client, node.number) for client in (connected, connecting))
                failures = await asyncio.gather(*asked, return_exceptions=True)
            finally:
                node.process.send_signal(SIGCONT)
            assert [str(failure) for failure in failures] == ["cannot ask: no connection to the broker"] * 2
            assert not idle._network.knows_node(node.number)
            await eventually(lambda: idle._network.knows_node(node.number))
