"""A replica's copy of the training topic, with each story's standing worked out as its facts arrive."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from wirecoder import clock, slots
from wirecoder.brokers.interface import Record
from wirecoder.errors import WirecoderError
from wirecoder.training import facts, scoreboard
from wirecoder.training.database import Database, Session
from wirecoder.training.facts import StoryFact
from wirecoder.training.snapshot import Coding, Snapshot, standings_of
from wirecoder.training.standing import Standing

log = logging.getLogger(__name__)

FORMAT = 1

_SCHEMA = f"""
CREATE TABLE place (position INTEGER NOT NULL, last_import INTEGER NOT NULL);
INSERT INTO place VALUES (0, 0);

{";".join(slots.SCHEMA)};
CREATE TABLE records (key TEXT PRIMARY KEY, story_id TEXT, offset INT, timestamp INT, slot INT, size INT);
CREATE INDEX records_by_story ON records (story_id);
CREATE VIEW facts AS SELECT *, (SELECT substr(bytes, 1, size) FROM slots WHERE id = slot) AS value FROM records;

CREATE TABLE links (story_id TEXT, other_id TEXT, PRIMARY KEY (story_id, other_id)) WITHOUT ROWID;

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


class Store:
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
        latest: dict[str, tuple[str | None, Record]] = {}
        links = []
        last_import = 0
        for record in records:
            try:
                fact = facts.decode(record.value)
            except WirecoderError:
                log.warning("passed over offset %d of %s: it is not a training record", record.offset, record.topic)
                continue
            story_id = None
            if isinstance(fact, StoryFact):
                story_id = fact.story_id
                if replaced := facts.replaced_by(fact):
                    links += [(story_id, replaced), (replaced, story_id)]
            if isinstance(fact, facts.Imported | facts.Importing):
                last_import = record.timestamp
            self._log_holds_erased_text |= isinstance(fact, facts.Erased)
            latest[fact.key] = story_id, record
        session.run("UPDATE place SET last_import = max(last_import, ?)", (last_import,))
        _keep(session, latest)
        session.write("INSERT OR IGNORE INTO links VALUES {}", links)
        _record(session, standings_of(session, {story_id for story_id, _ in latest.values() if story_id}), position)


def _keep(session: Session, latest: Mapping[str, tuple[str | None, Record]]) -> None:
    """Store each record under its key, leaving no trace of the one that was there."""
    for (slot,) in session.among("SELECT slot FROM records WHERE key IN ({})", latest):
        slots.erase(session.connection, slot)
    rows = []
    for key, (story_id, record) in latest.items():
        value = record.value or b""
        rows.append((key, story_id, record.offset, record.timestamp, slots.fill(session.connection, value), len(value)))
    session.write("INSERT OR REPLACE INTO records VALUES {}", rows)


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
            for fact in standing.corrections
        ]
    session.write("INSERT OR REPLACE INTO stories VALUES {}", stories)
    session.write("INSERT OR REPLACE INTO corrections VALUES {}", corrections)
    scoreboard.record(session, [standing for standing in standings if standing.corrections])
