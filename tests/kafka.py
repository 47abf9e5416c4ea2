"""A real Apache Kafka for the tests, started by deploy/local-kafka."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests import needs

local_kafka = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "deploy" / "local-kafka")))


def new_cluster(folder, size=1):
    """A cluster that runs inside a `with` block."""
    needs.program("java")
    needs.program("mvn")
    cluster = local_kafka.Cluster(folder, size)
    for node in cluster.nodes:
        node.settings["log.cleaner.backoff.ms"] = 200
    return cluster


def add_listener(node, name, protocol, advertised_port=None):
    """Give a node that has not started another listener. Returns the port that it will listen on."""
    port = local_kafka.free_port()
    node.settings["listeners"] += f",{name}://127.0.0.1:{port}"
    node.settings["advertised.listeners"] += f",{name}://127.0.0.1:{advertised_port or port}"
    node.settings["listener.security.protocol.map"] += f",{name}:{protocol}"
    return port


@pytest.fixture(scope="session")
def kafka_cluster(tmp_path_factory):
    """One broker with a second listener, `proxied`, which advertises a port where a test may put a proxy."""
    cluster = new_cluster(tmp_path_factory.mktemp("kafka"))
    front = local_kafka.free_port()
    back = add_listener(cluster.nodes[0], "PROXIED", "PLAINTEXT", front)
    with cluster:
        yield SimpleNamespace(address=cluster.address, proxied=(front, back))


@pytest.fixture(scope="session")
def kafka(kafka_cluster):
    """HOST:PORT of one broker that the whole session shares: give each test its own prefix."""
    return kafka_cluster.address
