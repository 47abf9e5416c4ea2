"""The embedded broker's tables, and every statement run on them. All of it blocks."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct, json, msgpack

from wirecoder.brokers.interface import Outgoing, Page, Record
from wirecoder.brokers.policy import BATCH_BYTES, BATCH_RECORDS
from wirecoder.support import clock, erasable
from wirecoder.support.errors import WirecoderError

FORMAT = 1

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
    f"PRAGMA user_version = {FORMAT}",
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
        self._db = sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(path)
        except BaseException:
            self._db.close()
            raise

    def _prepare(self, path: Path) -> None:
        self._db.execute("PRAGMA synchronous = FULL")
        self._db.execute("PRAGMA secure_delete = ON")
        if self._number("PRAGMA user_version") == 0:
            with self._transaction("IMMEDIATE"):
                if self._number("SELECT count(*) FROM sqlite_schema") == 0:
                    for statement in _SCHEMA:
                        self._db.execute(statement)
        if (found := self._number("PRAGMA user_version")) != FORMAT:
            raise WirecoderError(f"{path} has format {found}, and this version of wirecoder reads format {FORMAT}")
        self._start_journal()

    def _start_journal(self) -> None:
        """SQLite does not wait for this lock, and several processes may open a new file at once."""
        deadline = clock.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or clock.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def close(self) -> None:
        self._db.close()

    def generation(self) -> int:
        """A number that changes whenever another connection commits."""
        return self._number("PRAGMA data_version")

    def end(self, topic: str) -> int:
        return self._number("SELECT next_offset FROM topics WHERE name = ?", topic)

    def position(self, topic: str, group: str) -> int:
        return self._number("SELECT offset FROM positions WHERE topic = ? AND reader = ?", topic, group)

    def page(self, topic: str, position: int) -> Page:
        """A batch from `position`, or from the start if the topic is shorter than that."""
        records: list[Record] = []
        with self._transaction("DEFERRED"):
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

    def pick(self, topic: str, offsets: Collection[int]) -> dict[int, Record]:
        wanted = json.encode(list(offsets)).decode()
        rows = self._db.execute(f"{_SELECT} AND offset IN (SELECT value FROM json_each(?))", (topic, wanted))
        return {record.offset: record for record in self._records(topic, rows)}

    def append(self, messages: Sequence[Outgoing], position: Position | None = None) -> None:
        """Store the messages and move the group's position: all of it or none."""
        by_topic = defaultdict(list)
        for message in messages:
            by_topic[message.topic].append(message)
        with self._transaction("IMMEDIATE"):
            overwritten = sum(self._append_to(topic, run) for topic, run in by_topic.items())
            if position is not None:
                row = (position.topic, position.group, position.offset)
                self._db.execute("INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", row)
        if overwritten:
            self.empty_journal()

    def _append_to(self, topic: str, messages: list[Outgoing]) -> int:
        """Returns how many earlier records were overwritten."""
        # Timestamps never run backwards, even if the clock does: corrections are ordered by them.
        topic_id, end, now = self._db.execute(
            """INSERT INTO topics (name, next_offset, newest) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
               SET next_offset = next_offset + excluded.next_offset, newest = max(newest, excluded.newest)
               RETURNING id, next_offset, newest""",
            (topic, len(messages), clock.now()),
        ).fetchone()
        rows = [
            (topic_id, offset, now, m.key, msgpack.encode(m.headers) if m.headers else None, m.value)
            for offset, m in enumerate(messages, end - len(messages))
        ]
        if topic != self._compacted_topic:
            self._db.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, 0, NULL, NULL)", rows)
            return 0
        overwritten = 0
        for row, message in zip(rows, messages, strict=True):
            overwritten += self._erase(topic_id, message.key)
            value = message.value
            place = (None, erasable.fill(self._db, value), len(value)) if value else (value, None, None)
            self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, 1, ?, ?)", (*row[:-1], *place))
        return overwritten

    def _erase(self, topic_id: int, key: bytes | None) -> int:
        earlier = self._db.execute(
            "SELECT rowid, slot FROM records WHERE topic = ? AND key = ? AND compacted", (topic_id, key)
        ).fetchall()
        for row, slot in earlier:
            self._db.execute("DELETE FROM records WHERE rowid = ?", (row,))
            if slot is not None:
                erasable.erase(self._db, slot)
        return len(earlier)

    def expire(self, topic: str, before: int, group: str | None) -> int:
        """Drop some of the oldest records that `group`, and every other group, has read. Returns how many."""
        with self._transaction("IMMEDIATE"):
            unread = self.position(topic, group) if group else self.end(topic)
            return self._db.execute(
                f"""DELETE FROM records WHERE timestamp < ? AND NOT compacted AND rowid IN (
                        SELECT rowid FROM records WHERE {_OF_TOPIC}
                        AND offset < (SELECT min(?, coalesce(min(offset), ?)) FROM positions WHERE topic = ?)
                        ORDER BY offset LIMIT {_EXPIRED_AT_ONCE})""",
                (before, topic, unread, unread, topic),
            ).rowcount

    def empty_journal(self) -> None:
        """The write-ahead log holds old copies of pages, and so text that the tables have erased.

        Gives way to a long reader, such as a backup: the broker tries again every minute.
        """
        self._db.execute("PRAGMA busy_timeout = 200")
        try:
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        self._db.execute(f"BEGIN {kind}")
        with self._db:
            yield

    def _number(self, query: str, *parameters: str) -> int:
        rows = self._db.execute(query, parameters).fetchall()
        return int(rows[0][0]) if rows else 0

    @staticmethod
    def _records(topic: str, rows: sqlite3.Cursor) -> Iterator[Record]:
        for offset, timestamp, key, value, headers in rows:
            yield Record(topic, 0, offset, timestamp, key, value, _decode_headers(headers) if headers else ())
