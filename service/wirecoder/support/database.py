"""SQLite as the cache uses it: from any thread, by several processes, and with nothing in it that cannot be rebuilt."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from wirecoder.support.errors import Unavailable, WirecoderError

Item = TypeVar("Item")

# Python gives up the GIL at every step of a statement and must then queue behind the coder to get it back,
# so rows go in several hundred to a statement.
_ROWS_PER_STATEMENT = 500

# Every write empties the other connections' caches, so only the one that writes gains from a large one.
_READER_CACHE_KIB, _WRITER_CACHE_KIB = 1000, 16_000


class StaleCache(WirecoderError):
    """The cache is damaged, gone, of another format or of another store. The cure is to delete and rebuild it."""


class Session:
    """One transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.run = connection.execute

    def value(self, query: str, *parameters: object) -> Any:
        row = self.run(query, parameters).fetchone()
        return row[0] if row else None

    def among(self, query: str, values: Iterable[object]) -> list[Any]:
        """Run a query whose `{}` stands for a list of values, however long."""
        rows = []
        for some in batched(values, _ROWS_PER_STATEMENT):
            rows += self.run(query.format(",".join("?" * len(some))), some).fetchall()
        return rows

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement whose `{}` stands for the rows after VALUES."""
        for some in batched(rows, _ROWS_PER_STATEMENT):
            row = f"({','.join('?' * len(some[0]))})"
            self.run(statement.format(",".join([row] * len(some))), list(chain.from_iterable(some)))


class Database:
    def __init__(self, path: Path, schema: str, version: int) -> None:
        self.path = path
        self._idle: dict[int, list[sqlite3.Connection]] = {_READER_CACHE_KIB: [], _WRITER_CACHE_KIB: []}
        self._writer = threading.Lock()
        if not path.exists():
            path.touch()
        with self._connection(_WRITER_CACHE_KIB) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        with self.writing() as session:
            found = session.value("PRAGMA user_version")
            if found == 0:
                for statement in (*schema.split(";"), f"PRAGMA user_version = {version}"):
                    session.run(statement)
            elif found != version:
                raise StaleCache(f"{path} has format {found}, not {version}")

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A snapshot, which no writer disturbs."""
        with self._connection(_READER_CACHE_KIB) as connection, connection:
            connection.execute("BEGIN")
            yield Session(connection)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self._writer, self._connection(_WRITER_CACHE_KIB) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield Session(connection)

    def flush_log(self) -> bool:
        """Empty the write-ahead log, which still holds overwritten text. False if a reader is in the way."""
        with self._writer, self._connection(_WRITER_CACHE_KIB) as connection:
            connection.execute("PRAGMA busy_timeout = 0")
            try:
                return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                connection.execute("PRAGMA busy_timeout = 30000")

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()

    @contextmanager
    def _connection(self, cache_kib: int) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle[cache_kib].pop()
            except IndexError:
                connection = self._connect(cache_kib)
            try:
                yield connection
            finally:
                self._idle[cache_kib].append(connection)
        except sqlite3.DatabaseError as error:
            kind = getattr(error, "sqlite_errorname", "")
            if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_READONLY")):
                raise Unavailable(f"{self.path}: {error}") from error
            if kind.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_CANTOPEN")):
                raise StaleCache(f"{self.path}: {error}") from error
            raise

    def _connect(self, cache_kib: int) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        connection = sqlite3.connect(address, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
        for setting in ("synchronous = NORMAL", "secure_delete = ON", f"cache_size = -{cache_kib}"):
            connection.execute(f"PRAGMA {setting}")
        return connection


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some
