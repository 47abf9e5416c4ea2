"""The ledger: which stories were coded in the last seven days, and where their assignments are.

It holds no codes and no text. Those are fetched from the topics when they are wanted.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from wirecoder.brokers.assignments import AssignmentReader
from wirecoder.brokers.interface import Record
from wirecoder.domain.lifecycle import Origin, Revision
from wirecoder.domain.links import Link
from wirecoder.domain.messages import Status, Version
from wirecoder.store import calls
from wirecoder.store.links import links_from
from wirecoder.store.stored_story import CORRECTION_WAIT
from wirecoder.support import clock
from wirecoder.support.database import Database

FORMAT = 4

RETENTION = CORRECTION_WAIT
"""An assignment is remembered for as long as a correction may have been waiting for it."""

_SCHEMA = """
CREATE TABLE entries (
    story_id TEXT, version INTEGER, at INTEGER, partition INTEGER, offset INTEGER, assignment_id TEXT, replaces TEXT,
    withdrawn INTEGER, has_text INTEGER, held INTEGER, review TEXT, embargo INTEGER, withheld INTEGER
);
CREATE UNIQUE INDEX entries_by_story ON entries (story_id, at, partition, offset);
CREATE INDEX entries_by_time ON entries (at);
CREATE INDEX replacements ON entries (replaces) WHERE replaces NOTNULL;
CREATE INDEX for_review ON entries (review, at) WHERE review NOTNULL;
CREATE INDEX for_desk ON entries (at) WHERE review NOTNULL OR held;

CREATE TABLE positions (partition INTEGER PRIMARY KEY, position INTEGER);
CREATE TABLE reconciled (position INTEGER);
INSERT INTO reconciled VALUES (0)
"""

# Python binds None and booleans ten times as slowly as text and numbers, so it passes "" and 0 in their place.
_INSERT = """INSERT OR IGNORE INTO entries
    SELECT column1, column2, column3, column4, column5, column6, nullif(column7, ''), column8, column9, column10,
        nullif(column11, ''), nullif(column12, 0), column13
    FROM (VALUES {})"""

_ENTRIES_AT_ONCE = 250


class Entry(Struct, frozen=True, gc=False):
    """One assignment. `at`, `partition` and `offset` are those of its message.

    A `held` story has an `embargo` or is `withheld`. It has neither if it could not be read again to find out.
    """

    story_id: str
    version: int
    at: int
    partition: int
    offset: int
    assignment_id: str
    replaces: str | None
    withdrawn: bool
    has_text: bool
    held: bool
    review: str | None
    embargo: int | None = None
    withheld: bool = False

    @property
    def hold_is_unknown(self) -> bool:
        return bool(self.held and not (self.embargo or self.withheld))

    @property
    def sent(self) -> int:
        """The timestamp of the story's message, with which an assignment's id begins. Never later than `at`."""
        timestamp = self.assignment_id.partition("-")[0]
        return min(int(timestamp), self.at) if timestamp.isdecimal() else self.at

    def revision(self) -> "Revision[Entry]":
        status: Status = (
            "canceled" if self.withdrawn else "withheld" if self.withheld or self.hold_is_unknown else "usable"
        )
        return Revision(
            self,
            Origin.WIRE,
            self.story_id,
            self.version,
            (self.at, self.offset),
            not self.has_text,
            status,
            clock.moment(self.embargo) if self.embargo else None,
            self.replaces,
            sent=self.sent,
        )


class _Summary(Struct, gc=False):
    """The part of an assignment that the ledger keeps."""

    assignment_id: str
    story_id: str
    story_version: Version
    status: str
    reason: str | None = None
    held: bool = False
    review: str | None = None
    replaces: str | None = None


_read_summary = AssignmentReader(_Summary)


def entries_of(records: Iterable[Record]) -> list[Entry]:
    """Without the details of their holds, which are not in an assignment."""
    return [
        Entry(
            summary.story_id,
            summary.story_version,
            record.timestamp,
            record.partition,
            record.offset,
            summary.assignment_id,
            summary.replaces,
            summary.status == "withdrawn",
            summary.reason != "no_text",
            summary.held,
            summary.review,
        )
        for record in records
        if (summary := _read_summary(record))
    ]


def _row(entry: Entry) -> tuple[str | int, ...]:
    return (
        entry.story_id,
        entry.version,
        entry.at,
        entry.partition,
        entry.offset,
        entry.assignment_id,
        entry.replaces or "",
        +entry.withdrawn,
        +entry.has_text,
        +entry.held,
        entry.review or "",
        entry.embargo or 0,
        +entry.withheld,
    )


class Ledger:
    """Every method blocks."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, f"{_SCHEMA};{calls.SCHEMA}", FORMAT)
        self.calls = calls.Calls(self._database)

    def close(self) -> None:
        self._database.close()

    def add(self, entries: Sequence[Entry]) -> None:
        with self._database.writing() as session:
            session.write(_INSERT, map(_row, entries))

    def prune(self, before: int) -> None:
        with self._database.writing() as session:
            session.run("DELETE FROM entries WHERE at < ?", (before,))
        self.calls.prune(before)

    def clear(self) -> None:
        with self._database.writing() as session:
            for table in ("entries", "positions"):
                session.run(f"DELETE FROM {table}")

    def last_added(self) -> Entry | None:
        with self._database.reading() as session:
            row = session.run("SELECT * FROM entries ORDER BY rowid DESC LIMIT 1").fetchone()
        return Entry(*row) if row else None

    def entries(self, ids: Iterable[str]) -> list[Entry]:
        with self._database.reading() as session:
            return [Entry(*row) for row in session.among("SELECT * FROM entries WHERE story_id IN ({})", ids)]

    def links(self, ids: Iterable[str]) -> set[Link]:
        with self._database.reading() as session:
            return links_from(session, "entries", ids)

    def mentioned(self, ids: Collection[str]) -> set[str]:
        """Those ids that an entry is for, or replaces."""
        with self._database.reading() as session:
            rows = session.among("SELECT DISTINCT story_id FROM entries WHERE story_id IN ({})", ids)
            rows += session.among("SELECT DISTINCT replaces FROM entries WHERE replaces IN ({})", ids)
        return {story_id for (story_id,) in rows}

    def newest_first(self, *, for_review: bool) -> Iterator[list[Entry]]:
        """Page after page of the entries with text, or else of those that are held or marked for review."""
        where = "review NOTNULL OR held" if for_review else "has_text"
        query = f"SELECT at, rowid, * FROM entries WHERE ({where}) AND (at, rowid) < (?, ?) ORDER BY 1 DESC, 2 DESC"
        after = (2**62, 0)
        while True:
            with self._database.reading() as session:
                rows = session.run(f"{query} LIMIT {_ENTRIES_AT_ONCE}", after).fetchall()
            if not rows:
                return
            yield [Entry(*row[2:]) for row in rows]
            after = rows[-1][:2]

    def drawn_for_audit(self, since: int) -> dict[str, bool]:
        """The ids with text that were drawn for audit, each with whether the ledger knows any more of it than that."""
        with self._database.reading() as session:
            rows = session.run(
                """SELECT story_id, replaces NOTNULL OR EXISTS (
                       SELECT 1 FROM entries WHERE story_id = drawn.story_id AND rowid != drawn.rowid
                   ) OR EXISTS (SELECT 1 FROM entries WHERE replaces = drawn.story_id)
                   FROM entries AS drawn WHERE review = 'audit' AND at >= ? AND has_text""",
                (since,),
            )
            return dict(rows)

    def positions(self) -> dict[int, int]:
        """How far the assignments have been read and acted on."""
        with self._database.reading() as session:
            return dict(session.run("SELECT * FROM positions"))

    def save_positions(self, positions: Mapping[int, int]) -> None:
        with self._database.writing() as session:
            session.write("INSERT OR REPLACE INTO positions VALUES {}", positions.items())

    def reconciled(self) -> int:
        """The training position up to which the store's changes have been reconciled with the ledger."""
        with self._database.reading() as session:
            return int(session.value("SELECT position FROM reconciled"))

    def save_reconciled(self, position: int) -> None:
        with self._database.writing() as session:
            session.run("UPDATE reconciled SET position = ?", (position,))
