"""Brings an archive into the training store: checked whole first, and writing only what is new."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.lifecycle import amended
from wirecoder.domain.messages import CodedStory
from wirecoder.store import facts
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.training_store import TrainingStore
from wirecoder.support import clock
from wirecoder.support.progress import Progress, silent
from wirecoder.support.spool import Spool


@dataclass
class Report:
    """Each row of the archive is counted once, and `held` is how many of the stored ones are held."""

    stored: int = 0
    unchanged: int = 0
    killed: int = 0
    repeated: int = 0
    held: int = 0


class CheckedArchive(Spool):
    """The facts of an archive that has been read to its end. Of two rows for one version, the last counts."""

    def __init__(self, stories: Iterable[CodedStory], progress: Progress = silent) -> None:
        self.rows = 0
        super().__init__(((fact.key, fact) for fact in self._facts(stories)), progress, unique=True)

    def _facts(self, stories: Iterable[CodedStory]) -> Iterator[facts.StoryFact]:
        now = clock.now()
        for story in stories:
            self.rows += 1
            if story.status == "canceled":
                yield facts.Killed(story.id, story.replaces)
                continue
            if story.embargo_until and (embargo := clock.milliseconds(story.embargo_until)) <= now:
                yield facts.Released(story.id, embargo)
            fact = facts.Imported(story)
            yield _laid_over(fact, self.get(fact.key)) if story.is_notice else fact


def _laid_over(notice: facts.Imported, value: bytes | None) -> facts.Imported:
    """A notice has the key of the version that it is about, and must not take the place of its text."""
    earlier = facts.decode(value) if value else None
    return facts.Imported(amended(earlier.story, notice.story)) if isinstance(earlier, facts.Imported) else notice


async def import_archive(store: TrainingStore, archive: CheckedArchive, progress: Progress = silent) -> Report:
    """The replica must have caught up."""
    report = Report()
    begun = False
    for batch in archive.batches():
        with store.cache.snapshot() as snapshot:
            messages = [Outgoing(store.topic, key.encode(), value) for key, value in _new(batch, snapshot, report)]
        if messages and not begun:
            await store.write([facts.Importing(ended=False)])
            begun = True
        if messages:
            await store.broker.publish(messages)
        progress("Importing", report.stored + report.unchanged + report.killed, archive.rows)
    if begun:
        await store.write([facts.Importing(ended=True)])
    if report.killed:
        await _erase_killed(store)
    report.repeated = archive.rows - report.stored - report.unchanged - report.killed
    return report


async def _erase_killed(store: TrainingStore) -> None:
    """The learn loop would, but none may be running."""
    await store.catch_up()
    with store.cache.snapshot() as snapshot:
        killed = [standing for standing in snapshot.standings(snapshot.due(0)) if standing.state == "killed"]
    await store.write(erasure for standing in killed for erasure in standing.erasures)
    await store.catch_up()


def _new(batch: list[tuple[str, bytes]], snapshot: Snapshot, report: Report) -> Iterator[tuple[str, bytes]]:
    read = [cast(facts.StoryFact, facts.decode(value)) for _, value in batch]
    stored = snapshot.values(key for key, _ in batch)
    killed = snapshot.killed({each for fact in read for each in (fact.story_id, facts.replaced_by(fact)) if each})
    now = clock.now()
    for (key, value), fact in zip(batch, read, strict=True):
        if isinstance(fact, facts.Imported) and fact.story.is_notice:
            fact = _laid_over(fact, stored.get(key))
            value = msgspec.msgpack.encode(fact)
        is_new = stored.get(key) != value
        if isinstance(fact, facts.Killed):
            report.killed += 1
        elif isinstance(fact, facts.Imported):
            if fact.story_id in killed or fact.replaces in killed:
                report.killed += 1
                continue
            report.stored += is_new
            report.held += is_new and fact.story.is_held(now)
            report.unchanged += not is_new
        if is_new:
            yield key, value
