"""Async access to the broker's file: a thread for each connection, translated errors, and a lock for each group."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from wirecoder.brokers.embedded.tables import Tables
from wirecoder.support import sqlite
from wirecoder.support.errors import Unavailable, WirecoderError

T = TypeVar("T")

_OUTAGES = sqlite.TRANSIENT | {sqlite3.SQLITE_PROTOCOL}


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    """A damaged file is only reported, never deleted: unlike a cache, it holds the only copy of the data."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        code = sqlite.result_code(error)
        if code in sqlite.DAMAGED:
            raise WirecoderError(f"{path} is damaged ({error}): restore it from a backup, or move it away") from None
        failure = Unavailable if code in _OUTAGES else WirecoderError
        raise failure(f"cannot use {path}: {error}") from None


class TablesThread:
    """A connection and the thread that uses it. Calls run one at a time, in the order they were made."""

    def __init__(self, path: Path, tables: Tables, thread: ThreadPoolExecutor) -> None:
        self._path, self._tables, self._thread = path, tables, thread

    async def run(self, action: Callable[[Tables], T]) -> T:
        with _translate_errors(self._path):
            return await asyncio.wrap_future(self._thread.submit(action, self._tables))


@asynccontextmanager
async def open_tables(path: Path, compacted_topic: str) -> AsyncIterator[TablesThread]:
    with ThreadPoolExecutor(max_workers=1, thread_name_prefix="broker") as thread:
        with _translate_errors(path):
            tables = await asyncio.wrap_future(thread.submit(Tables, path, compacted_topic))
        try:
            yield TablesThread(path, tables, thread)
        finally:
            await asyncio.shield(asyncio.wrap_future(thread.submit(tables.close)))


@contextmanager
def group_lock(folder: Path, group: str) -> Iterator[None]:
    """Be the group's only member for the length of the block, or raise `WirecoderError` if it has another.

    The lock is SQLite's lock on an empty file, which the operating system frees if the process dies.
    """
    path = folder / f"{quote(group, safe='')}.lock"
    with _translate_errors(path):
        lock = sqlite3.connect(path, timeout=0, isolation_level=None)
    with closing(lock):
        with _translate_errors(path):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if sqlite.result_code(error) != sqlite3.SQLITE_BUSY:
                    raise
                raise WirecoderError(
                    f"another `wirecoder serve` is running on {folder}; several replicas need --kafka"
                ) from None
        yield
