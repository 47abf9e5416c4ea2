"""The list of imports that the training store keeps."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from wirecoder.store import facts
from wirecoder.store.facts.topic import ImportCounts, ImportEntry
from wirecoder.store.snapshot import Snapshot
from wirecoder.support import clock

_FILES_NAMED = 20


class Listing(Struct):
    """An import as people are shown it."""

    id: str
    at: datetime
    state: str
    files: list[str]
    rows: int
    counts: ImportCounts | None

    @classmethod
    def of(cls, entry: ImportEntry) -> "Listing":
        return cls(entry.id, clock.moment(entry.at), entry.state, entry.files, entry.rows, entry.counts)


def new_entry(files: Sequence[str], rows: int, digest: bytes) -> ImportEntry:
    # A file's name need not be UTF-8.
    names = [name.encode(errors="replace").decode() for name in files[:_FILES_NAMED]]
    if len(files) > _FILES_NAMED:
        names.append(f"and {len(files) - _FILES_NAMED:,} more")
    now = clock.now()
    return ImportEntry(f"{now}-{secrets.token_hex(2)}", now, names, rows, digest)


def entries(snapshot: Snapshot, since: int = 0) -> list[ImportEntry]:
    """Those that were last written at or after that offset, newest first."""
    rows = snapshot.session.run("SELECT value FROM facts WHERE key GLOB 'imports/*' AND offset >= ?", [since])
    stored = (facts.decode(value) for (value,) in rows)
    found = [fact.entry for fact in stored if isinstance(fact, facts.Importing) and fact.entry]
    return sorted(found, key=lambda entry: (entry.at, entry.id), reverse=True)


def any_undone(snapshot: Snapshot, since: int) -> bool:
    return snapshot.import_version() > since and any(entry.state == "undone" for entry in entries(snapshot, since))


def unfinished(snapshot: Snapshot, digest: bytes) -> ImportEntry | None:
    """An interrupted import of the same rows. Running it again goes on under its id, so it is undone as one."""
    return next((entry for entry in entries(snapshot) if (entry.state, entry.digest) == ("unfinished", digest)), None)


def marks(entry: ImportEntry, *, ended: bool) -> list[facts.Importing]:
    """The facts that store the entry, and say whether its stories are still being written."""
    return [facts.Importing(ended, entry), facts.Importing(ended)]
