"""Buffers messages in a temporary file, so that all input is validated, in constant memory, before any is published."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Self

import msgspec

from wirecoder.support.errors import WirecoderError
from wirecoder.support.progress import Progress

_BATCH_BYTES = 8 * 1024 * 1024


class Spool:
    """Reads all the (key, message) pairs when it is constructed. With `unique`, keeps only each key's last message."""

    def __init__(self, keyed: Iterable[tuple[str, object]], progress: Progress, *, unique: bool = False) -> None:
        self.count = 0
        # An empty name gives a private temporary file, which SQLite deletes when the connection closes.
        self._file = sqlite3.connect("")
        self._file.execute(f"CREATE TABLE spool (key TEXT {'UNIQUE' if unique else ''}, value BLOB)")
        try:
            self._file.executemany("INSERT OR REPLACE INTO spool VALUES (?, ?)", self._encoded(keyed, progress))
        except sqlite3.OperationalError as error:
            raise WirecoderError(f"cannot hold the input in the temporary folder ({error}): set TMPDIR") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def get(self, key: str) -> bytes | None:
        """The encoded message under a key of a `unique` spool. May be called while the spool is still being filled."""
        row = self._file.execute("SELECT value FROM spool WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def batches(self) -> Iterator[list[tuple[str, bytes]]]:
        """The keys and messages in the order they were stored, as MessagePack, about 8 MiB at a time."""
        batch, size = [], 0
        for key, value in self._file.execute("SELECT * FROM spool ORDER BY rowid"):
            batch.append((key, value))
            size += len(value)
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _encoded(self, keyed: Iterable[tuple[str, object]], progress: Progress) -> Iterator[tuple[str, bytes]]:
        encode = msgspec.msgpack.Encoder().encode
        for key, message in keyed:
            self.count += 1
            if self.count % 1000 == 0:
                progress("Checking", self.count, None)
            yield key, encode(message)
