"""The assignments that this replica has given over HTTP, so that feedback which names none can still be scored.

They are on no topic. Only their ids are kept, which carry their codes, and never a story's text.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec

from wirecoder.support.database import Database

SCHEMA = """
CREATE TABLE calls (story_id TEXT, at INTEGER, assignment_id TEXT, incoming BLOB);
CREATE INDEX calls_by_story ON calls (story_id, at)
"""

MOST_KEPT = 1_000_000
_MOST_UNSAVED = 100_000
_MOST_OF_A_STORY = 20
_CLOCK_SKEW = 1000
"""In milliseconds. A correction's time is by its sender's clock."""


class Call(NamedTuple):
    """`incoming` are the codes that the story came with, if they were read."""

    story_id: str
    at: int
    assignment_id: str
    incoming: list[str] | None


def last_before(calls: Iterable[Call], time: int) -> Call | None:
    """Of one story's calls, newest first."""
    return next((call for call in calls if call.at <= time + _CLOCK_SKEW), None)


class Calls:
    """Every method but `note` blocks."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: deque[Call] = deque(maxlen=_MOST_UNSAVED)

    def note(self, calls: Iterable[Call]) -> None:
        self._unsaved.extend(calls)

    def save(self) -> None:
        if self._unsaved:
            with self._database.writing() as session:
                calls = [self._unsaved.popleft() for _ in range(len(self._unsaved))]
                rows = ((*call[:-1], msgspec.msgpack.encode(call.incoming)) for call in calls)
                session.write("INSERT INTO calls VALUES {}", rows)

    def about(self, ids: Collection[str]) -> defaultdict[str, list[Call]]:
        """Each story's latest, newest first."""
        self.save()
        found: defaultdict[str, list[Call]] = defaultdict(list)
        query = "SELECT * FROM calls WHERE story_id IN ({}) ORDER BY at DESC, rowid DESC"
        with self._database.reading() as session:
            for story_id, at, assignment_id, incoming in session.among(query, ids):
                if len(found[story_id]) < _MOST_OF_A_STORY:
                    found[story_id].append(Call(story_id, at, assignment_id, msgspec.msgpack.decode(incoming)))
        return found

    def prune(self, before: int) -> None:
        """Rows are in order of time, so only those that go are read."""
        with self._database.writing() as session:
            last = session.value("SELECT max(rowid) FROM calls") or 0
            first_kept = session.value("SELECT rowid FROM calls WHERE at >= ? ORDER BY rowid LIMIT 1", before)
            session.run("DELETE FROM calls WHERE rowid < ?", (max(first_kept or last + 1, last + 1 - MOST_KEPT),))
