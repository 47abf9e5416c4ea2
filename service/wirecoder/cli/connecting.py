"""Runs a command's work against the broker, or against the training store once that has caught up."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from wirecoder.brokers.connection import Connection
from wirecoder.cli.terminal import progress_bar

if TYPE_CHECKING:
    from wirecoder.brokers.interface import Broker
    from wirecoder.store.training_store import TrainingStore

Result = TypeVar("Result")


def with_broker(connection: Connection, work: Callable[["Broker"], Awaitable[Result]]) -> Result:
    import asyncio

    from wirecoder.brokers.opening import open_broker

    async def run() -> Result:
        async with open_broker(connection) as broker:
            return await work(broker)

    return asyncio.run(run())


def with_store(
    connection: Connection,
    work: Callable[["TrainingStore"], Awaitable[Result]],
    *,
    create: bool = False,
    restoring: bool = False,
) -> Result:
    """Without `create`, a store that does not exist is an error: more often than not, the address is mistyped.

    A store that holds only part of a backup is an error too, except to the command that is `restoring` it.
    """
    from wirecoder.store.restoring import UNFINISHED, unfinished_restore
    from wirecoder.store.training_store import open_training_store
    from wirecoder.support.database import StaleCache
    from wirecoder.support.errors import WirecoderError

    async def attempt(broker: "Broker") -> Result:
        async with open_training_store(broker, connection) as store:
            with progress_bar() as progress:
                await store.catch_up(progress)
            with store.cache.snapshot() as snapshot:
                if unfinished_restore(snapshot) and not restoring:
                    raise WirecoderError(UNFINISHED)
            return await work(store)

    async def run(broker: "Broker") -> Result:
        topic = connection.topics.training
        if not create and not (await broker.end_offsets(topic)).get(0):
            raise WirecoderError(f"there is no training store at {connection.kafka or connection.data} in {topic}")
        try:
            return await attempt(broker)
        except StaleCache as error:
            raise WirecoderError(f"{error}; the cache has been cleared, so run the command again") from None

    return with_broker(connection, run)
