"""The SQLite plumbing that the caches and the embedded broker share. All of it blocks."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

OLDEST_VERSION = (3, 35)
"""The first with RETURNING, and with an ON CONFLICT DO UPDATE that names no index."""

TRANSIENT = frozenset({sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN})
"""Result codes after which the same statement may succeed later. With no file descriptor left, it is CANTOPEN."""

DAMAGED = frozenset({sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB})
"""Result codes that say that the file's content is at fault."""


def result_code(error: sqlite3.Error) -> int | None:
    """The primary code, such as `SQLITE_IOERR` for any of its kinds. None if Python raised the error, not SQLite."""
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return None if code is None else code & 0xFF


@cache
def check_library() -> None:
    """Raises `WirecoderError` if the SQLite that Python was built with cannot run our statements."""
    needed = "wirecoder needs SQLite {}.{} or later with its JSON functions".format(*OLDEST_VERSION)
    if sqlite3.sqlite_version_info < OLDEST_VERSION:
        raise WirecoderError(f"{needed}, and this Python has {sqlite3.sqlite_version}: use a newer Python or system")
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("SELECT * FROM json_each('[]')")  # Optional before 3.38.
        except sqlite3.OperationalError:
            raise WirecoderError(f"{needed}, and this Python's lacks them: use a newer Python or system") from None


def connect(
    path: Path, *, create: bool, synchronous: Literal["NORMAL", "FULL"], busy_seconds: float
) -> sqlite3.Connection:
    """A connection in autocommit mode that zeroes what it deletes. Any thread may use it, one at a time.

    It waits up to `busy_seconds` for a lock. With `synchronous` NORMAL, a power cut may lose the last commits.
    """
    check_library()
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    connection = sqlite3.connect(address, uri=True, timeout=busy_seconds, isolation_level=None, check_same_thread=False)
    try:
        connection.execute(f"PRAGMA synchronous = {synchronous}")
        connection.execute("PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    """Commits at the end of the block, or rolls back on an error.

    A write transaction takes the write lock at once. A read transaction sees one snapshot from its first query on.
    """
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with connection:
        yield


def value(connection: sqlite3.Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row, or None if there is no row."""
    row = connection.execute(query, parameters).fetchone()
    return row[0] if row else None


def format_version(connection: sqlite3.Connection) -> int:
    """The version that `create_schema_if_empty` stamped on the file, or 0."""
    return int(value(connection, "PRAGMA user_version"))


def create_schema_if_empty(connection: sqlite3.Connection, statements: Iterable[str], version: int) -> None:
    """Give a new file its tables and its format version. Call it in a write transaction, so that it happens once."""
    if format_version(connection) == 0 and value(connection, "SELECT count(*) FROM sqlite_schema") == 0:
        for statement in (*statements, f"PRAGMA user_version = {version}"):
            connection.execute(statement)


def enable_wal(connection: sqlite3.Connection, *, retry_seconds: float = 0) -> None:
    """Switch the file to a write-ahead log.

    SQLite's busy timeout does not cover the lock that this takes, so it is tried again for `retry_seconds`.
    """
    deadline = clock.monotonic() + retry_seconds
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if result_code(error) != sqlite3.SQLITE_BUSY or clock.monotonic() >= deadline:
                raise
            time.sleep(0.01)


def truncate_wal(connection: sqlite3.Connection, *, wait_ms: int) -> bool:
    """Empty the write-ahead log, whose old copies of pages still hold text that the tables have erased.

    Returns False if another connection was still using the log after `wait_ms`.
    """
    usual_ms = value(connection, "PRAGMA busy_timeout")
    connection.execute(f"PRAGMA busy_timeout = {wait_ms}")
    try:
        return not value(connection, "PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual_ms}")
