"""Brings a backup into an empty training store: checked whole first, and marked as unfinished until it is all there."""

from collections.abc import Iterator
from typing import IO

from wirecoder.brokers.policy import size_of
from wirecoder.store import backup_file, facts
from wirecoder.store.backing_up import has_only_wire_facts, is_empty
from wirecoder.store.facts.topic import Restore
from wirecoder.store.importing import erase_killed
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.training_store import TrainingStore
from wirecoder.support.errors import BadInput, WirecoderError
from wirecoder.support.progress import Progress, silent

UNFINISHED = "a restore has not finished: wait for it, or run `wirecoder restore` again"


class CheckedBackup:
    """A backup that has been read to its end and found sound. `file` must be seekable, and stay open."""

    def __init__(self, file: IO[bytes], name: str, progress: Progress = silent) -> None:
        self.name = name
        self.count = 0
        self.largest = 0
        """The size of the largest fact as a message."""
        self.has_undated_text = False
        self.last_correction = 0
        """The timestamp of the newest correction, or 0."""
        self._file, self._start = file, file.tell()
        reader = backup_file.Reader(file, name)
        for block in reader.blocks():
            for value in block:
                self._note(self._decode(value), value)
            progress("Checking", self.count, None)
        self.checksum = reader.checksum

    def batches(self) -> Iterator[list[facts.Fact]]:
        self._file.seek(self._start)
        reader = backup_file.Reader(self._file, self.name)
        for block in reader.blocks():
            yield list(map(self._decode, block))
        if reader.checksum != self.checksum:
            raise WirecoderError(f"{self.name} changed while it was being restored")

    def _decode(self, value: bytes) -> facts.Fact:
        try:
            return facts.decode(value)
        except WirecoderError:
            raise WirecoderError(f"{self.name} has a fact from a later wirecoder: upgrade this one") from None

    def _note(self, fact: facts.Fact, value: bytes) -> None:
        self.count += 1
        self.largest = max(self.largest, len(fact.key.encode()) + len(value))
        if isinstance(fact, facts.Imported | facts.Received):
            self.has_undated_text |= not (fact.story.published or fact.story.is_notice)
        elif isinstance(fact, facts.CorrectionFact):
            self.last_correction = max(self.last_correction, fact.order[0])


async def restore(store: TrainingStore, backup: CheckedBackup, progress: Progress = silent) -> None:
    """The store's cache must have caught up. An unfinished restore of the same backup is done again from its start."""
    with store.cache.snapshot() as snapshot:
        unfinished, has_facts = unfinished_restore(snapshot), not is_empty(snapshot)
        is_in_use = not has_only_wire_facts(snapshot)
    if is_in_use and unfinished is None:
        raise WirecoderError(f"the training store in {store.topic} is not empty: name a new --data or --prefix")
    if has_facts and unfinished and unfinished.checksum != backup.checksum:
        raise WirecoderError(
            f"{store.topic} holds part of another backup: restore that one again, or name a new --data or --prefix"
        )

    try:
        await store.write([_opening_mark(store.topic, backup), facts.Importing(ended=False)])
    except BadInput as error:
        raise WirecoderError(f"{backup.name} does not fit: {error}; raise the topic's max.message.bytes") from None
    done = 0
    for batch in backup.batches():
        await store.write([facts.Importing(ended=False), *batch])
        done += len(batch)
        progress("Restoring", done, backup.count)
    await store.write([facts.Importing(ended=True, restore=Restore(backup.checksum)), facts.Importing(ended=True)])
    if has_facts:
        # A story may have been killed since the backup was made, and its text has just been written.
        await erase_killed(store)


def unfinished_restore(snapshot: Snapshot) -> Restore | None:
    value = snapshot.values(["restoring"]).get("restoring")
    mark = facts.decode(value) if value else None
    return mark.restore if isinstance(mark, facts.Importing) and not mark.ended else None


def _opening_mark(topic: str, backup: CheckedBackup) -> facts.Importing:
    """Padded to the size of the largest fact, so that a topic that is too small refuses the very first write."""

    def mark(padding: int) -> facts.Importing:
        return facts.Importing(ended=False, restore=Restore(backup.checksum, bytes(max(0, padding))))

    excess = size_of(facts.as_message(topic, mark(backup.largest))) - backup.largest
    return mark(backup.largest - excess)
