"""The embedded broker's tables, and every statement run on them. All of it blocks."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from msgspec import Struct, json, msgpack
from msgspec.structs import astuple

from wirecoder.brokers.interface import Outgoing, Page, Record
from wirecoder.brokers.policy import BATCH_BYTES, BATCH_RECORDS
from wirecoder.support import clock, erasable, sqlite
from wirecoder.support.database import Session
from wirecoder.support.errors import WirecoderError

FORMAT = 1

# On the compacted topic a value lies in the table `slots` (see `erasable`): `slot` is its id and `size` its length.
# `newest` is the latest timestamp given to a record of the topic, and `reader` is the name of a group.
_SCHEMA = (
    "CREATE TABLE topics (id INTEGER PRIMARY KEY, name TEXT UNIQUE, next_offset INTEGER, newest INTEGER)",
    """CREATE TABLE records (
        topic INTEGER, offset INTEGER, timestamp INTEGER, key BLOB, headers BLOB,
        value BLOB, -- unless it is in a slot
        compacted INTEGER, slot INTEGER, size INTEGER
    )""",
    "CREATE UNIQUE INDEX by_offset ON records (topic, offset)",
    "CREATE INDEX by_key ON records (topic, key) WHERE compacted",
    "CREATE TABLE positions (topic TEXT, reader TEXT, offset INTEGER, PRIMARY KEY (topic, reader))",
    *erasable.SCHEMA,
)
_OF_TOPIC = "topic = (SELECT id FROM topics WHERE name = ?)"
_VALUE = "coalesce(value, (SELECT substr(bytes, 1, size) FROM slots WHERE id = slot))"
_SELECT = f"SELECT offset, timestamp, key, {_VALUE}, headers FROM records WHERE {_OF_TOPIC}"
_LOCK_WAIT_SECONDS = 20
_EXPIRED_AT_ONCE = 2000

_decode_headers = msgpack.Decoder(list[tuple[str, bytes]]).decode


class Position(Struct, frozen=True):
    """The next offset that a group will read."""

    topic: str
    group: str
    offset: int


class Tables:
    """One connection to the file. Only one thread may use it at a time."""

    def __init__(self, path: Path, compacted_topic: str) -> None:
        self._compacted_topic = compacted_topic
        self._db = sqlite.connect(path, create=True, synchronous="FULL", busy_seconds=_LOCK_WAIT_SECONDS)
        try:
            self._prepare(path)
        except BaseException:
            self._db.close()
            raise

    def _prepare(self, path: Path) -> None:
        # Only a new file needs the write lock. A file of another format is refused before anything in it changes.
        if sqlite.format_version(self._db) == 0:
            with sqlite.transaction(self._db, write=True):
                sqlite.create_schema_if_empty(self._db, _SCHEMA, FORMAT)
        if (found := sqlite.format_version(self._db)) != FORMAT:
            raise WirecoderError(f"{path} has format {found}, and this version of wirecoder reads format {FORMAT}")
        # Several processes may open a new file at once.
        sqlite.enable_wal(self._db, retry_seconds=_LOCK_WAIT_SECONDS)

    def close(self) -> None:
        self._db.close()

    def data_version(self) -> int:
        """A number that changes whenever another connection commits."""
        return self._number("PRAGMA data_version")

    def end(self, topic: str) -> int:
        return self._number("SELECT next_offset FROM topics WHERE name = ?", topic)

    def position(self, topic: str, group: str) -> int:
        return self._number("SELECT offset FROM positions WHERE topic = ? AND reader = ?", topic, group)

    def page(self, topic: str, position: int) -> Page:
        """One batch of records from `position`, or from the start if `position` is past the end."""
        records: list[Record] = []
        with sqlite.transaction(self._db, write=False):
            end = reached = self.end(topic)
            start = position if position <= end else 0
            size = 0
            with closing(self._db.execute(f"{_SELECT} AND offset >= ? ORDER BY offset", (topic, start))) as rows:
                for record in self._records(topic, rows):
                    records.append(record)
                    size += len(record.value or b"")
                    if size >= BATCH_BYTES or len(records) == BATCH_RECORDS:
                        reached = record.offset + 1
                        break
        return Page(records, {0: reached}, end - reached)

    def read_offsets(self, topic: str, offsets: Collection[int]) -> dict[int, Record]:
        wanted = json.encode(list(offsets)).decode()
        rows = self._db.execute(f"{_SELECT} AND offset IN (SELECT value FROM json_each(?))", (topic, wanted))
        return {record.offset: record for record in self._records(topic, rows)}

    def append(self, messages: Sequence[Outgoing], positions: Sequence[Position] = ()) -> dict[str, list[Record]]:
        """Store the messages and move the groups' positions, in one transaction. Gives each topic's new records."""
        by_topic = defaultdict(list)
        for message in messages:
            by_topic[message.topic].append(message)
        added, overwritten = {}, 0
        with sqlite.transaction(self._db, write=True):
            for topic, some in by_topic.items():
                topic_id, added[topic] = self._numbered(topic, some)
                overwritten += self._append_to(topic, topic_id, added[topic])
            Session(self._db).write("INSERT OR REPLACE INTO positions VALUES {}", map(astuple, positions))
        if overwritten:
            self.truncate_wal()
        return added

    def _numbered(self, topic: str, messages: list[Outgoing]) -> tuple[int, list[Record]]:
        """The topic's id, and the messages with its next offsets."""
        # Timestamps never run backwards, even if the clock does: corrections are ordered by them.
        topic_id, end, now = self._db.execute(
            """INSERT INTO topics (name, next_offset, newest) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
               SET next_offset = next_offset + excluded.next_offset, newest = max(newest, excluded.newest)
               RETURNING id, next_offset, newest""",
            (topic, len(messages), clock.now()),
        ).fetchone()
        return topic_id, [
            Record(topic, 0, offset, now, m.key, m.value, list(m.headers) if m.headers else ())
            for offset, m in enumerate(messages, end - len(messages))
        ]

    def _append_to(self, topic: str, topic_id: int, records: list[Record]) -> int:
        """On the compacted topic, a record erases the earlier one with its key. Returns how many were erased."""
        rows = [
            (topic_id, r.offset, r.timestamp, r.key, msgpack.encode(r.headers) if r.headers else None, r.value)
            for r in records
        ]
        if topic != self._compacted_topic:
            Session(self._db).write("INSERT INTO records SELECT *, 0, NULL, NULL FROM (VALUES {})", rows)
            return 0
        overwritten = 0
        for row, record in zip(rows, records, strict=True):
            overwritten += self._erase(topic_id, record.key)
            value = record.value
            storage = (None, erasable.fill(self._db, value), len(value)) if value else (value, None, None)
            self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, 1, ?, ?)", (*row[:-1], *storage))
        return overwritten

    def _erase(self, topic_id: int, key: bytes | None) -> int:
        earlier = self._db.execute(
            "SELECT rowid, slot FROM records WHERE topic = ? AND key = ? AND compacted", (topic_id, key)
        ).fetchall()
        for row, blob_id in earlier:
            self._db.execute("DELETE FROM records WHERE rowid = ?", (row,))
            if blob_id is not None:
                erasable.erase(self._db, blob_id)
        return len(earlier)

    def expire(self, topic: str, before: int, group: str | None) -> int:
        """Delete some records older than `before` that `group` and every other group have read. Returns how many."""
        with sqlite.transaction(self._db, write=True):
            unread = self.position(topic, group) if group else self.end(topic)
            return self._db.execute(
                f"""DELETE FROM records WHERE timestamp < ? AND NOT compacted AND rowid IN (
                        SELECT rowid FROM records WHERE {_OF_TOPIC}
                        AND offset < (SELECT min(?, coalesce(min(offset), ?)) FROM positions WHERE topic = ?)
                        ORDER BY offset LIMIT {_EXPIRED_AT_ONCE})""",
                (before, topic, unread, unread, topic),
            ).rowcount

    def truncate_wal(self) -> None:
        """Remove erased text from the write-ahead log.

        Gives up if a long reader, such as a backup, is using the log. The broker tries again every minute.
        """
        sqlite.truncate_wal(self._db, wait_ms=200)

    def _number(self, query: str, *parameters: str) -> int:
        return int(sqlite.value(self._db, query, *parameters) or 0)

    @staticmethod
    def _records(topic: str, rows: sqlite3.Cursor) -> Iterator[Record]:
        for offset, timestamp, key, value, headers in rows:
            yield Record(topic, 0, offset, timestamp, key, value, _decode_headers(headers) if headers else ())
