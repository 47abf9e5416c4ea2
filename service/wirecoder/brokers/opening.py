"""The one place that chooses between the two brokers."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import astuple

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.embedded.broker import open_embedded
from wirecoder.brokers.interface import Broker
from wirecoder.brokers.schema_registry import SchemaRegistry
from wirecoder.support.errors import WirecoderError

# Kafka's rule for topic names. The embedded broker enforces it too, so that the same settings work on both.
_TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")


@asynccontextmanager
async def open_broker(connection: Connection) -> AsyncIterator[Broker]:
    """Raises `Unavailable` if the broker cannot be reached, and `WirecoderError` if the settings are at fault."""
    names = list(filter(None, astuple(connection.topics)))
    for name in names:
        if not _TOPIC_NAME.fullmatch(name):
            raise WirecoderError(f"{name!r} cannot name a topic: use up to 249 letters, digits, '.', '_' and '-'")
        if names.count(name) > 1:
            raise WirecoderError(f"the topic {name} is named for two purposes; each needs its own")
    registry = SchemaRegistry(connection.registry) if connection.registry else None
    if connection.kafka is None:
        opened = open_embedded(connection)
    else:
        from wirecoder.brokers.kafka.broker import open_kafka

        opened = open_kafka(connection.kafka, connection)
    async with opened as broker:
        broker.registry = registry
        yield broker
