"""Which stories were coded in the last seven days, and where their assignments lie.

It holds no codes and no text: those are fetched from the topics when they are wanted.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from wirecoder.brokers.assignments import AssignmentReader
from wirecoder.brokers.interface import Record
from wirecoder.domain.messages import Version
from wirecoder.support.database import Database

FORMAT = 1

_SCHEMA = """
CREATE TABLE entries (
    story_id TEXT, version INTEGER, at INTEGER, partition INTEGER, offset INTEGER, assignment_id TEXT, replaces TEXT,
    withdrawn INTEGER, has_text INTEGER, held INTEGER, review TEXT
);
CREATE UNIQUE INDEX entries_by_story ON entries (story_id, at, partition, offset);
CREATE INDEX entries_by_time ON entries (at);
CREATE INDEX replacements ON entries (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX for_review ON entries (review, at) WHERE review IS NOT NULL;
CREATE INDEX for_desk ON entries (at) WHERE review IS NOT NULL OR held;

CREATE TABLE positions (partition INTEGER PRIMARY KEY, position INTEGER);
CREATE TABLE tended (position INTEGER);
INSERT INTO tended VALUES (0)
"""


class Entry(Struct, frozen=True, gc=False):
    """`at`, `partition` and `offset` are those of the assignment's message."""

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

    @property
    def recency(self) -> tuple[int, int, int]:
        return self.version, self.at, self.offset


class _Heading(Struct, gc=False):
    """The part of an assignment that the ledger keeps."""

    assignment_id: str
    story_id: str
    story_version: Version
    status: str
    reason: str | None = None
    held: bool = False
    review: str | None = None
    replaces: str | None = None


_read_heading = AssignmentReader(_Heading)


def entries_of(records: Iterable[Record]) -> list[Entry]:
    return [
        Entry(
            said.story_id,
            said.story_version,
            record.timestamp,
            record.partition,
            record.offset,
            said.assignment_id,
            said.replaces,
            said.status == "withdrawn",
            said.reason != "no_text",
            said.held,
            said.review,
        )
        for record in records
        if (said := _read_heading(record))
    ]


class Ledger:
    """Every method blocks."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA, FORMAT)

    def close(self) -> None:
        self.database.close()

    def add(self, entries: Sequence[Entry]) -> None:
        with self.database.writing() as session:
            session.write("INSERT OR IGNORE INTO entries VALUES {}", map(astuple, entries))

    def prune(self, before: int) -> None:
        with self.database.writing() as session:
            session.run("DELETE FROM entries WHERE at < ?", (before,))

    def about(self, ids: Collection[str]) -> set[Entry]:
        """The entries for these stories, and for any that replace them."""
        with self.database.reading() as session:
            rows = session.among("SELECT * FROM entries WHERE story_id IN ({})", ids)
            rows += session.among("SELECT * FROM entries WHERE replaces IN ({})", ids)
        return {Entry(*row) for row in rows}

    def audited(self, since: int) -> set[str]:
        """The stories drawn for audit that have text, and that no kill or other story has taken the place of."""
        with self.database.reading() as session:
            rows = session.run(
                """SELECT story_id FROM entries AS drawn WHERE review = 'audit' AND at >= ? AND has_text
                   AND NOT EXISTS (SELECT 1 FROM entries WHERE story_id = drawn.story_id AND withdrawn)
                   AND NOT EXISTS (
                       SELECT 1 FROM entries WHERE replaces = drawn.story_id AND replaces != story_id AND has_text
                   )""",
                (since,),
            )
            return {story_id for (story_id,) in rows}

    def positions(self) -> dict[int, int]:
        """How far the assignments have been read and acted on."""
        with self.database.reading() as session:
            return dict(session.run("SELECT * FROM positions"))

    def save_positions(self, positions: Mapping[int, int]) -> None:
        with self.database.writing() as session:
            session.write("INSERT OR REPLACE INTO positions VALUES {}", positions.items())

    def tended(self) -> int:
        """How far the store's changes have been compared with the ledger."""
        with self.database.reading() as session:
            return int(session.value("SELECT position FROM tended"))

    def save_tended(self, position: int) -> None:
        with self.database.writing() as session:
            session.run("UPDATE tended SET position = ?", (position,))
