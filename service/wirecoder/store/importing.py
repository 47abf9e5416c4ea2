"""Brings an archive into the training store: checked whole first, and writing only what is new."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import cast

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.archive import ArchiveRows
from wirecoder.domain.lifecycle import Origin, Revision, superseded
from wirecoder.domain.messages import CodedStory, Status
from wirecoder.store import facts
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import revision_in
from wirecoder.store.training_store import TrainingStore
from wirecoder.support import clock
from wirecoder.support.iterables import batched
from wirecoder.support.progress import Progress, silent
from wirecoder.support.spool import Spool

_STORIES_AT_ONCE = 2000

_decode_outline = msgspec.json.Decoder(tuple[str, int, bool, Status, str | None]).decode


@dataclass
class Report:
    """Each row of the archive is counted once, and `held` is how many of the stored ones are held."""

    stored: int = 0
    unchanged: int = 0
    killed: int = 0
    repeated: int = 0
    held: int = 0


class CheckedArchive(Spool):
    """An archive that has been read to its end: one fact for each version, and an outline of every row in order."""

    def __init__(self, stories: Iterable[CodedStory], progress: Progress = silent) -> None:
        self.rows = self.kills = 0
        self.linked_or_killed: set[str] = set()
        self._outline = TemporaryFile()  # noqa: SIM115
        try:
            super().__init__(((fact.key, fact) for fact in self._facts(stories)), progress, unique=True)
        except BaseException:
            self._outline.close()
            raise

    def __exit__(self, *error: object) -> None:
        self._outline.close()
        super().__exit__(*error)

    def outline(self) -> Iterator[Revision[None]]:
        """Enough of each row to tell how far a kill spreads."""
        self._outline.seek(0)
        for story_id, version, is_notice, status, replaces in map(_decode_outline, self._outline):
            yield Revision(None, Origin.ARCHIVE, story_id, version, (0, 0), is_notice, status, None, replaces)

    def _facts(self, stories: Iterable[CodedStory]) -> Iterator[facts.StoryFact]:
        now = clock.now()
        for story in stories:
            self.rows += 1
            outline = story.id, story.version, story.is_notice, story.status, story.replaces
            self._outline.write(msgspec.json.encode(outline) + b"\n")
            if story.replaces or story.status == "canceled":
                self.linked_or_killed.update((story.id, story.replaces or story.id))
            if story.status == "canceled":
                self.kills += 1
                continue
            if story.embargo_until and (embargo := clock.milliseconds(story.embargo_until)) <= now:
                yield facts.Released(story.id, embargo)
            fact = facts.Imported(story)
            yield _amending(fact, self.get(fact.key)) if story.is_notice else fact


async def import_archive(store: TrainingStore, archive: CheckedArchive, progress: Progress = silent) -> Report:
    """The store's cache must have caught up."""
    with store.cache.snapshot() as snapshot:
        killed, kill_facts = _plan_kills(archive, snapshot)
    report = Report(killed=archive.kills)
    begun = False
    for batch in archive.batches():
        with store.cache.snapshot() as snapshot:
            new = list(_new(batch, killed, snapshot, report))
        if new and not begun:
            await store.write([facts.Importing(ended=False)])
            begun = True
        if new:
            await store.broker.publish([Outgoing(store.topic, key.encode(), value) for key, value in new])
        progress("Importing", report.stored + report.unchanged + report.killed, archive.rows)
    # Kills go last, or one could spread by a link that an earlier row of this archive takes back.
    await store.write([*kill_facts, facts.Importing(ended=True)] if begun else kill_facts)
    if report.killed:
        await _erase_killed(store)
    report.repeated = archive.rows - report.stored - report.unchanged - report.killed
    return report


def _plan_kills(archive: CheckedArchive, snapshot: Snapshot) -> tuple[set[str], list[facts.StoryFact]]:
    """The ids that the archive's kills and links leave killed, and the facts that tell the store so."""
    if not (archive.kills or snapshot.killed(archive.linked_or_killed)):
        return set(), []
    rows, ids = ArchiveRows[None](), set[str]()
    imported_links: list[facts.Erased] = []
    for some in batched((id for id in archive.linked_or_killed if id not in ids), _STORIES_AT_ONCE):
        for story in snapshot.stories(some):
            ids.update(story.life.ids)
            for fact in story.facts:
                if isinstance(fact, facts.Imported):
                    rows.add(cast(Revision[None], msgspec.structs.replace(revision_in(fact), payload=None)))
                    imported_links += [facts.Erased(fact.key, fact.story_id, fact.replaces)] if fact.replaces else []
                elif link := facts.link_in(fact):
                    rows.link(link)
            if story.life.killed:
                rows.kill(story.life.id)
    already_killed = set(rows.killed)
    for row in archive.outline():
        if row.id in ids:
            rows.add(row)

    # A row that took a link back is not stored if its story was killed afterwards, so the link is erased here.
    unlinked = [
        facts.Erased(link.key, link.story_id, None)
        for link in imported_links
        if link.story_id in rows.killed and link.replaces not in rows.killed
    ]
    return rows.killed, [*unlinked, *map(facts.Killed, sorted(rows.killed - already_killed))]


def _new(
    batch: list[tuple[str, bytes]], killed: Collection[str], snapshot: Snapshot, report: Report
) -> Iterator[tuple[str, bytes]]:
    """The batch's facts that the store lacks, less those of killed stories. Counts them in `report`."""
    read = [cast(facts.Imported | facts.Released, facts.decode(value)) for _, value in batch]
    stored = snapshot.values(key for key, _ in batch)
    killed_earlier, now = snapshot.killed(fact.story_id for fact in read), clock.now()
    for (key, value), fact in zip(batch, read, strict=True):
        if fact.story_id in killed or fact.story_id in killed_earlier:
            report.killed += isinstance(fact, facts.Imported)
            continue
        if isinstance(fact, facts.Imported) and fact.story.is_notice:
            fact = _amending(fact, stored.get(key))
            value = msgspec.msgpack.encode(fact)
        is_new = stored.get(key) != value
        if isinstance(fact, facts.Imported):
            report.stored += is_new
            report.held += is_new and fact.story.is_held(now)
            report.unchanged += not is_new
        if is_new:
            yield key, value


def _amending(notice: facts.Imported, value: bytes | None) -> facts.Imported:
    """A notice has the key of the version that it is about, so it is stored as that version amended."""
    earlier = facts.decode(value) if value else None
    return facts.Imported(superseded(earlier.story, notice.story)) if isinstance(earlier, facts.Imported) else notice


async def _erase_killed(store: TrainingStore) -> None:
    """The reconcile loop would do this, but no service may be running."""
    await store.catch_up()
    with store.cache.snapshot() as snapshot:
        killed = [story for story in snapshot.stories(snapshot.due(0)) if story.life.killed]
    await store.write(erasure for story in killed for erasure in story.erasures)
    await store.catch_up()
