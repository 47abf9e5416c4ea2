"""Kafka, unless a test module gives `connection` another meaning."""

import pytest

from tests.brokers.driving import new_connection
from tests.brokers.outsider import Outsider
from tests.brokers.secured import secured as secured
from wirecoder.brokers.opening import open_broker


@pytest.fixture
def connection(tmp_path, kafka):
    return new_connection(tmp_path, kafka)


@pytest.fixture
def topics(connection):
    return connection.topics


@pytest.fixture
async def broker(connection):
    async with open_broker(connection) as broker:
        yield broker


@pytest.fixture(scope="session")
def outsider(kafka):
    return Outsider(kafka)
