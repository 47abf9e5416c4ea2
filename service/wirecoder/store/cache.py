"""A replica's copy of the training topic in SQLite, with each story's state worked out as its facts arrive."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from wirecoder.brokers.interface import Record
from wirecoder.store import anchors, borrowing, code_index, facts, rewrites, scoreboard
from wirecoder.store.facts import Fact, StoryFact
from wirecoder.store.facts.edits import KEEPERS_WORK
from wirecoder.store.snapshot import Labels, Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.support import clock, erasable
from wirecoder.support.database import Database, Session

FORMAT = 9
"""Raise it when the schema, the lifecycle's rules or codes' spelling change. A cache of another format is rebuilt."""

_SCHEMA = f"""
CREATE TABLE progress (position INTEGER, last_record INTEGER, last_import INTEGER, last_erasure INTEGER);
INSERT INTO progress VALUES (0, 0, 0, 0);
CREATE TABLE anchors (offset INTEGER, timestamp INTEGER, key BLOB PRIMARY KEY);

{";".join(erasable.SCHEMA)};
CREATE TABLE records (
    key TEXT PRIMARY KEY, story_id TEXT, replaces TEXT, offset INTEGER, timestamp INTEGER, slot INTEGER, size INTEGER
);
CREATE INDEX records_by_story ON records (story_id);
CREATE INDEX replacements ON records (replaces) WHERE replaces NOTNULL;
CREATE VIEW facts AS SELECT *, (SELECT substr(bytes, 1, size) FROM slots WHERE id = slot) AS value FROM records;

CREATE TABLE stories (
    id TEXT PRIMARY KEY,
    state TEXT,
    changed INTEGER,          -- the position at which it last gained a fact
    training_changed INTEGER, -- the position at which its text or labels last changed
    text_key TEXT,            -- null unless its text may be learnt and shown
    labels BLOB,              -- null unless there is something to learn
    dated INTEGER,            -- null unless it has text
    aged_from INTEGER,        -- the time that retention counts from
    due INTEGER,
    waiting INTEGER
);
CREATE INDEX stories_by_change ON stories (changed);
CREATE INDEX shown_by_date ON stories (dated, id) WHERE text_key NOTNULL;
CREATE INDEX stories_by_age ON stories (aged_from) WHERE aged_from NOTNULL;
CREATE INDEX stories_by_due ON stories (due) WHERE due NOTNULL;
CREATE INDEX killed_stories ON stories (changed) WHERE state = 'killed';
CREATE INDEX held_with_pins ON stories (id) WHERE state = 'held' AND labels NOTNULL;

CREATE TABLE corrections (
    story_id TEXT, name TEXT, key TEXT, editor TEXT, at INTEGER, undone INTEGER,
    by_editor INTEGER,        -- false for the keeper's splits and verdicts
    PRIMARY KEY (story_id, name)
) WITHOUT ROWID;
CREATE INDEX corrections_by_time ON corrections (at);
CREATE INDEX corrections_by_editor ON corrections (editor, at);
{borrowing.SCHEMA};
{code_index.SCHEMA};
{rewrites.SCHEMA};
{scoreboard.SCHEMA}
"""


class Cache:
    """Every method blocks. Several processes may follow the topic into one cache."""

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
        """Take in partition 0 of the topic up to `position`, all or nothing."""
        if position > self.position():
            with self._database.writing() as session:
                snapshot = Snapshot(session)
                unread = [record for record in records if record.partition == 0 and record.offset >= snapshot.position]
                newest = _newest_by_key(unread)
                stories = snapshot.stories(_save_records(session, newest))
                _save_stories(session, stories, newest.keys(), position)
                _save_corrections(session, stories)
                scoreboard.record(session, stories)
                rewrites.record(session, stories)
                code_index.record(session, stories)
                _save_anchors(session, [record for _, record in newest.values()])
                _save_progress(session, unread, newest.values(), position)
            self._log_holds_erased_text |= any(isinstance(fact, facts.Erased) for fact, _ in newest.values())
        if self._log_holds_erased_text:
            self._log_holds_erased_text = not self._database.flush_log()


def _newest_by_key(records: Sequence[Record]) -> dict[str, tuple[Fact, Record]]:
    return {fact.key: (fact, record) for record in records if (fact := facts.read(record))}


def _save_records(session: Session, newest: Mapping[str, tuple[Fact, Record]]) -> list[str]:
    """Store each record under its key, erasing the one that was there. Returns the ids of the stories concerned."""
    concerned = set()
    for blob_id, was_replaced in session.among("SELECT slot, replaces FROM records WHERE key IN ({})", newest):
        erasable.erase(session.connection, blob_id)
        concerned.add(was_replaced)
    rows = []
    for key, (fact, record) in newest.items():
        story_id = replaces = None
        if isinstance(fact, StoryFact):
            story_id, replaces = facts.link_in(fact) or (fact.story_id, None)
        value = record.value or b""
        blob_id = erasable.fill(session.connection, value)
        rows.append((key, story_id, replaces, record.offset, record.timestamp, blob_id, len(value)))
        concerned.add(story_id)
    session.write("INSERT OR REPLACE INTO records VALUES {}", rows)
    concerned.update(borrowing.record(session, [fact for fact, _ in newest.values()]))
    return sorted(concerned - {None})


def _save_stories(session: Session, stories: Sequence[StoredStory], new_keys: Collection[str], position: int) -> None:
    texts = [story.text for story in stories]
    undated = (text.key for text in texts if text and not text.story.published)
    stored_at = Snapshot(session).record_timestamps(undated)
    every_id = (story_id for story in stories for story_id in story.life.ids)
    query = "SELECT id, text_key, labels, training_changed FROM stories WHERE id IN ({})"
    before = {story_id: rest for story_id, *rest in session.among(query, every_id)}

    def training(story_id: str, text_key: str | None, labels: bytes | None) -> tuple[object, ...]:
        """A fact that changes nothing for the model, such as a hold on an uncoded story, must not lead to a refit."""
        old_key, old_labels, changed = before.get(story_id, (None, None, None))
        is_same = text_key == old_key and labels == old_labels and text_key not in new_keys
        return changed if is_same else position, text_key, labels

    rows: list[tuple[object, ...]] = []
    for story, text in zip(stories, texts, strict=True):
        dated = aged_from = text_key = labels = None
        if text:
            dated = clock.milliseconds(text.story.published) if text.story.published else stored_at[text.key]
            aged_from = max([dated, *_overwritten_dates(story, text)])
            text_key = text.key if story.state == "coded" else None
        if text_key or (story.coding.pins and story.state in ("coded", "held")):
            labels = msgspec.msgpack.encode(Labels.of(story))
        *earlier_ids, id = story.life.ids
        rows.append(
            (
                id,
                story.state,
                position,
                *training(id, text_key, labels),
                dated,
                aged_from,
                story.due,
                len(story.waiting),
            )
        )
        state = "killed" if story.life.killed else "replaced"
        rows += [(id, state, position, *training(id, None, None), None, None, None, 0) for id in earlier_ids]
    session.write("INSERT OR REPLACE INTO stories VALUES {}", rows)


def _overwritten_dates(story: StoredStory, text: facts.Imported | facts.Received) -> Iterator[int]:
    """The dates of what an import has taken the place of. One with wrong dates must not get that erased for its age."""
    if not isinstance(text, facts.Imported):
        return
    earlier = [row.story.published for row in text.overwritten if not row.story.is_notice]
    earlier += [each.published for each in story.life.revisions if not each.is_notice and each.payload is not text]
    yield from (clock.milliseconds(published) if published else text.imported_at for published in earlier)


def _save_corrections(session: Session, stories: Collection[StoredStory]) -> None:
    session.among("DELETE FROM corrections WHERE story_id IN ({})", (id for story in stories for id in story.life.ids))
    session.write(
        "INSERT INTO corrections VALUES {}",
        (
            (
                fact.story_id,
                fact.name,
                fact.key,
                fact.correction.editor,
                fact.order[0],
                fact.order in story.undone,
                fact.order[1] not in KEEPERS_WORK,
            )
            for story in stories
            for fact in (*story.corrections, *story.waiting)
        ),
    )


def _save_anchors(session: Session, records: list[Record]) -> None:
    records.sort(key=lambda record: record.offset)
    kept = [record for record in records[:1] if record.offset == 0] + records[-anchors.KEPT :]
    session.write("INSERT OR REPLACE INTO anchors VALUES {}", ((r.offset, r.timestamp, r.key or b"") for r in kept))
    session.run(
        "DELETE FROM anchors WHERE offset > 0 AND offset NOT IN (SELECT offset FROM anchors ORDER BY 1 DESC LIMIT ?)",
        (anchors.KEPT,),
    )


def _save_progress(
    session: Session, records: Sequence[Record], read: Collection[tuple[Fact, Record]], position: int
) -> None:
    def newest(*kinds: type) -> int:
        return max((record.timestamp for fact, record in read if isinstance(fact, kinds)), default=0)

    # A stamp of a later format overwrites the first, and version 0.1.0 stops only once that has been compacted away.
    raised = (record.timestamp for fact, record in read if isinstance(fact, facts.FormatStamp) and fact.format > 1)
    last_record = max((record.timestamp for record in records), default=0)
    session.run(
        """UPDATE progress SET position = max(position, ?), last_record = max(last_record, ?),
           last_import = max(last_import, ?), last_erasure = max(last_erasure, ?)""",
        (position, last_record, newest(facts.Imported, facts.Importing), max([newest(facts.Erased), *raised])),
    )
