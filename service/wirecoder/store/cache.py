"""A replica's copy of the training topic, with each story's standing worked out as its facts arrive."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from wirecoder.brokers.interface import Record
from wirecoder.store import facts, scoreboard
from wirecoder.store.facts import Fact, StoryFact
from wirecoder.store.snapshot import Coding, Snapshot, standings_of
from wirecoder.store.standing import Standing
from wirecoder.support import clock, erasable
from wirecoder.support.database import Database, Session
from wirecoder.support.errors import WirecoderError

log = logging.getLogger(__name__)

FORMAT = 2

_SCHEMA = f"""
CREATE TABLE place (position INTEGER NOT NULL, last_import INTEGER NOT NULL);
INSERT INTO place VALUES (0, 0);

{";".join(erasable.SCHEMA)};
CREATE TABLE records (
    key TEXT PRIMARY KEY, story_id TEXT, replaces TEXT, offset INTEGER, timestamp INTEGER, slot INTEGER, size INTEGER
);
CREATE INDEX records_by_story ON records (story_id);
CREATE INDEX replacements ON records (replaces) WHERE replaces IS NOT NULL;
CREATE VIEW facts AS SELECT *, (SELECT substr(bytes, 1, size) FROM slots WHERE id = slot) AS value FROM records;

CREATE TABLE stories (
    id TEXT PRIMARY KEY, changed INTEGER, state TEXT, text_key TEXT, dated INTEGER, due INTEGER, waiting INTEGER,
    coding BLOB
);
CREATE INDEX stories_by_change ON stories (changed);
CREATE INDEX stories_by_date ON stories (dated) WHERE dated IS NOT NULL;
CREATE INDEX stories_by_due ON stories (due) WHERE due IS NOT NULL;

CREATE TABLE corrections (
    story_id TEXT, name TEXT, key TEXT, editor TEXT, at INTEGER, undone INTEGER, PRIMARY KEY (story_id, name)
) WITHOUT ROWID;
CREATE INDEX corrections_by_time ON corrections (at);
{scoreboard.SCHEMA}
"""


class Cache:
    """Every method blocks. Several processes may follow the topic into one store."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = Database(folder / "store.sqlite", _SCHEMA, FORMAT)
        self._log_holds_erased_text = False

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with self._database.reading() as session:
            yield Snapshot(session)

    def position(self) -> int:
        with self.snapshot() as snapshot:
            return snapshot.position

    def apply(self, records: Sequence[Record], position: int) -> None:
        """Take in the topic up to `position`, all or nothing."""
        if position > self.position():
            with self._database.writing() as session:
                start = Snapshot(session).position
                self._take(session, [record for record in records if record.offset >= start], position)
                session.run("UPDATE place SET position = max(position, ?)", (position,))
        if self._log_holds_erased_text:
            self._log_holds_erased_text = not self._database.flush_log()

    def _take(self, session: Session, records: Sequence[Record], position: int) -> None:
        latest: dict[str, tuple[Fact, Record]] = {}
        last_import = 0
        for record in records:
            try:
                fact = facts.decode(record.value)
            except WirecoderError:
                log.warning("passed over offset %d of %s: it is not a training record", record.offset, record.topic)
                continue
            if isinstance(fact, facts.Imported | facts.Importing):
                last_import = record.timestamp
            self._log_holds_erased_text |= isinstance(fact, facts.Erased)
            latest[fact.key] = fact, record
        session.run("UPDATE place SET last_import = max(last_import, ?)", (last_import,))
        _record(session, standings_of(session, _keep(session, latest)), position)


def _keep(session: Session, latest: Mapping[str, tuple[Fact, Record]]) -> set[str]:
    """Store each record under its key, leaving no trace of the one that was there. Gives the stories concerned."""
    concerned = set()
    for slot, once_replaced in session.among("SELECT slot, replaces FROM records WHERE key IN ({})", latest):
        erasable.erase(session.connection, slot)
        concerned.add(once_replaced)
    rows = []
    for key, (fact, record) in latest.items():
        story_id, replaces = (fact.story_id, facts.replaced_by(fact)) if isinstance(fact, StoryFact) else (None, None)
        value = record.value or b""
        slot = erasable.fill(session.connection, value)
        rows.append((key, story_id, replaces, record.offset, record.timestamp, slot, len(value)))
        concerned.add(story_id)
    session.write("INSERT OR REPLACE INTO records VALUES {}", rows)
    return concerned - {None}


def _record(session: Session, standings: Collection[Standing], position: int) -> None:
    stored_at = dict(
        session.among(
            "SELECT key, timestamp FROM facts WHERE key IN ({})",
            (each.versions[-1].key for each in standings if each.versions and not each.versions[-1].story.published),
        )
    )
    stories: list[tuple[object, ...]] = []
    corrections = []
    for standing in standings:
        *earlier_ids, story_id = standing.ids
        dated = None
        if standing.versions:
            newest = standing.versions[-1]
            dated = clock.milliseconds(newest.story.published) if newest.story.published else stored_at[newest.key]
        text, verdict = standing.text, standing.verdict
        coding = msgspec.msgpack.encode(Coding(verdict.codes or [], verdict.pins, tuple(earlier_ids), standing.settled))
        text_key = text.key if text and standing.state == "coded" else None
        stories.append(
            (story_id, position, standing.state, text_key, dated, standing.due, len(standing.waiting), coding)
        )
        stories += [(earlier, position, "replaced", None, None, None, 0, None) for earlier in earlier_ids]
        corrections += [
            (fact.story_id, fact.name, fact.key, fact.correction.editor, fact.order[0], fact.order in standing.undone)
            for fact in (*standing.corrections, *standing.waiting)
        ]
    session.among("DELETE FROM corrections WHERE story_id IN ({})", (row[0] for row in stories))
    session.write("INSERT OR REPLACE INTO stories VALUES {}", stories)
    session.write("INSERT INTO corrections VALUES {}", corrections)
    scoreboard.record(session, standings)
