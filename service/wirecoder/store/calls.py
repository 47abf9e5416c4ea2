"""The assignments that were given over HTTP, so that feedback which names none can still be scored.

They are not on the assignments topic. Only their ids are kept, which carry their codes, and never a story's text.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import msgspec
from msgspec import Struct

from wirecoder.support.database import Database

SCHEMA = """
CREATE TABLE calls (
    story_id TEXT, at INTEGER, assignment_id TEXT, is_audit INTEGER, is_enriched INTEGER, incoming BLOB
);
CREATE UNIQUE INDEX calls_by_story ON calls (story_id, at, assignment_id);
CREATE INDEX calls_for_audit ON calls (at) WHERE is_audit;
CREATE TABLE call_positions (partition INTEGER PRIMARY KEY, position INTEGER)
"""

MOST_KEPT = 1_000_000
_MOST_OF_A_STORY = 20
_CLOCK_SKEW = 1000
"""In milliseconds. A correction's time is by its sender's clock."""


class Call(Struct, array_like=True, gc=False):
    """`incoming` are the codes that the story came with, if they were read. The calls topic has lists of these."""

    story_id: str
    at: int
    assignment_id: str
    is_audit: bool = False
    is_enriched: bool = False
    incoming: list[str] | None = None


def last_before(calls: Iterable[Call], time: int) -> Call | None:
    """Of one story's calls, newest first."""
    return next((call for call in calls if call.at <= time + _CLOCK_SKEW), None)


class Calls:
    """Every method blocks."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, calls: Iterable[Call], positions: Mapping[int, int]) -> None:
        """`positions` say how far the calls topic has been read, if these came from it."""
        encode = msgspec.msgpack.encode
        rows = ((c.story_id, c.at, c.assignment_id, c.is_audit, c.is_enriched, encode(c.incoming)) for c in calls)
        with self._database.writing() as session:
            session.write("INSERT OR IGNORE INTO calls VALUES {}", rows)
            session.write("INSERT OR REPLACE INTO call_positions VALUES {}", positions.items())

    def positions(self) -> dict[int, int]:
        with self._database.reading() as session:
            return dict(session.run("SELECT * FROM call_positions"))

    def about(self, ids: Collection[str]) -> defaultdict[str, list[Call]]:
        """Each story's latest, newest first."""
        found: defaultdict[str, list[Call]] = defaultdict(list)
        query = "SELECT * FROM calls WHERE story_id IN ({}) ORDER BY at DESC, rowid DESC"
        with self._database.reading() as session:
            for *fields, incoming in session.among(query, ids):
                call = Call(*fields)
                call.incoming = msgspec.msgpack.decode(incoming)
                if len(found[call.story_id]) < _MOST_OF_A_STORY:
                    found[call.story_id].append(call)
        return found

    def drawn_for_audit(self, since: int) -> set[str]:
        with self._database.reading() as session:
            return {id for (id,) in session.run("SELECT story_id FROM calls WHERE is_audit AND at >= ?", (since,))}

    def prune(self, before: int) -> None:
        """Rows are in order of time, so only those that go are read."""
        with self._database.writing() as session:
            last = session.value("SELECT max(rowid) FROM calls") or 0
            first_kept = session.value("SELECT rowid FROM calls WHERE at >= ? ORDER BY rowid LIMIT 1", before)
            session.run("DELETE FROM calls WHERE rowid < ?", (max(first_kept or last + 1, last + 1 - MOST_KEPT),))
