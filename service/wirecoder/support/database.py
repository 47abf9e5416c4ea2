"""A SQLite file used as a cache: by any thread, by several processes, and holding nothing that cannot be rebuilt."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from wirecoder.support import sqlite
from wirecoder.support.descriptors import shortage_as_outage
from wirecoder.support.errors import Unavailable, WirecoderError
from wirecoder.support.iterables import batched

# Python releases the GIL at every step of a statement and must then wait for the classifier's threads to give it
# back, so one statement takes several hundred rows.
_ROWS_PER_STATEMENT = 500

# Every write empties the other connections' page caches, so only the one that writes gains from a large cache.
_READER_CACHE_KIB, _WRITER_CACHE_KIB = 1000, 16_000

_BUSY_SECONDS = 30

_OUTAGES = sqlite.TRANSIENT | {sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY}


class StaleCache(WirecoderError):
    """The cache is damaged, gone, of another format or of another store. The cure is to delete and rebuild it."""


class Session:
    """The statements of one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.run = connection.execute

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        return sqlite.value(self.connection, query, *parameters)

    def among(self, query: str, values: Iterable[object]) -> list[Any]:
        """The rows of a query whose `{}` stands for a list of values. A long list takes several queries."""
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
    """A pool of connections to one cache file, which is created from `schema` if it is missing.

    Every call blocks. It raises `Unavailable` if the disk is full, locked or read-only or no file descriptor is left,
    and `StaleCache` if the file is damaged, was deleted or has another `version`.
    """

    def __init__(self, path: Path, schema: str, version: int) -> None:
        self.path = path
        self._idle: dict[int, list[sqlite3.Connection]] = {_READER_CACHE_KIB: [], _WRITER_CACHE_KIB: []}
        self._writer = threading.Lock()
        if not path.exists():
            with shortage_as_outage():
                path.touch()
        with self._connection(_WRITER_CACHE_KIB) as connection:
            sqlite.enable_wal(connection)
        with self.writing() as session:
            sqlite.create_schema_if_empty(session.connection, schema.split(";"), version)
            if (found := sqlite.format_version(session.connection)) != version:
                raise StaleCache(f"{path} has format {found}, not {version}")

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A read transaction. It sees one snapshot, whatever is written meanwhile."""
        with self._connection(_READER_CACHE_KIB) as connection, sqlite.transaction(connection, write=False):
            yield Session(connection)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A write transaction, which waits for any other to end. An error in the block rolls it back."""
        with (
            self._writer,
            self._connection(_WRITER_CACHE_KIB) as connection,
            sqlite.transaction(connection, write=True),
        ):
            yield Session(connection)

    def flush_log(self) -> bool:
        """Empty the write-ahead log, which still holds overwritten text. False, at once, if a reader is using it."""
        with self._writer, self._connection(_WRITER_CACHE_KIB) as connection:
            return sqlite.truncate_wal(connection, wait_ms=0)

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
                # A deleted file must raise `StaleCache`, not come back empty.
                connection = sqlite.connect(self.path, create=False, synchronous="NORMAL", busy_seconds=_BUSY_SECONDS)
                connection.execute(f"PRAGMA cache_size = -{cache_kib}")
            is_reusable = True
            try:
                yield connection
            except sqlite3.DatabaseError as error:
                # Where SQLite fails to open a file for writing, even for want of a descriptor, it settles for reading.
                is_reusable = sqlite.result_code(error) != sqlite3.SQLITE_READONLY
                raise
            finally:
                if is_reusable:
                    self._idle[cache_kib].append(connection)
                else:
                    connection.close()
        except sqlite3.DatabaseError as error:
            code = sqlite.result_code(error)
            if code in sqlite.DAMAGED or (code == sqlite3.SQLITE_CANTOPEN and not self._is_in_place()):
                raise StaleCache(f"{self.path}: {error}") from error
            if code in _OUTAGES:
                raise Unavailable(f"{self.path}: {error}") from error
            raise

    def _is_in_place(self) -> bool:
        """Whether the file is there to be read. Finding out takes no descriptor."""
        return os.access(self.path, os.R_OK) and self.path.is_file()
