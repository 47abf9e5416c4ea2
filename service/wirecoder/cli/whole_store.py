"""Keeps commands away from a training store that holds only part of a backup."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from wirecoder.brokers.connection import Connection
from wirecoder.cli.connecting import Result, with_store
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.store.training_store import TrainingStore


def with_whole_store(
    connection: Connection, work: Callable[["TrainingStore"], Awaitable[Result]], *, create: bool = False
) -> Result:
    from wirecoder.store.restoring import unfinished_restore

    async def run(store: "TrainingStore") -> Result:
        with store.cache.snapshot() as snapshot:
            if unfinished_restore(snapshot):
                raise WirecoderError("a restore has not finished: wait for it, or run `wirecoder restore` again")
        return await work(store)

    return with_store(connection, run, create=create)
