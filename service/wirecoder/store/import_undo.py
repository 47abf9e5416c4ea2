"""Takes an import back. Each version says which imports wrote it, so an undo can be run again from any point."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from wirecoder.store import facts, import_list, imported_rows
from wirecoder.store.facts.topic import ImportEntry
from wirecoder.store.importing import erase_killed
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.store.training_store import TrainingStore
from wirecoder.support.errors import WirecoderError
from wirecoder.support.progress import Progress, silent

_VERSIONS_AT_ONCE = 4000
_BYTES_AT_ONCE = 8 * 1024 * 1024


@dataclass
class Undoing:
    """What became of the versions that the import wrote. `entry` is as it was before the undo."""

    entry: ImportEntry
    removed: int = 0
    put_back: int = 0
    overwritten_since: int = 0
    kept: set[str] = field(default_factory=set)
    """The keys of those that stay, because what they overwrote has been forgotten."""
    relied_on_by: dict[str, int] = field(default_factory=dict)
    """For each later import that stands, how many of its rows were not stored because this one had them."""


async def undo_import(store: TrainingStore, import_id: str, progress: Progress = silent) -> Undoing:
    """The store's cache must have caught up."""
    with store.cache.snapshot() as snapshot:
        entries = import_list.entries(snapshot)
    entry = next((entry for entry in entries if entry.id == import_id), None)
    if entry is None:
        raise WirecoderError(f"there is no import {import_id!r}: `wirecoder imports` lists them")
    standing = (other for other in entries if other.state == "finished" and import_id in other.relies_on)
    undoing = Undoing(entry, relied_on_by={other.id: other.relies_on[import_id] for other in standing})

    last_key, begun = "import/", False
    while True:
        with store.cache.snapshot() as snapshot:
            if not (ids_by_key := dict(_next_versions(snapshot, import_id, last_key))):
                break
            stories = snapshot.stories({*ids_by_key.values()})
        last_key = max(ids_by_key)
        if changes := [change for story in stories for change in _changes(story, undoing)]:
            begun = True
            await store.write([*import_list.marks(replace(entry, state="partly_undone"), ended=False), *changes])
            await store.catch_up()
        progress("Undoing", undoing.removed + undoing.put_back + undoing.overwritten_since, entry.rows)
    if begun or entry.state != "undone":
        await store.write(import_list.marks(replace(entry, state="undone"), ended=True))
    # A row that comes back can join its story to one that has been killed since.
    await erase_killed(store)
    return undoing


def _next_versions(snapshot: Snapshot, import_id: str, last_key: str) -> Iterator[tuple[str, str]]:
    """The key and story id of the next few imported versions that mention the import."""
    rows = snapshot.session.run(
        """SELECT key, story_id, size FROM facts WHERE key > ? AND key < 'import0' AND instr(value, ?)
           ORDER BY key LIMIT ?""",
        (last_key, import_id.encode(), _VERSIONS_AT_ONCE),
    ).fetchall()
    room = _BYTES_AT_ONCE
    for key, story_id, size in rows:
        yield key, story_id
        if (room := room - size) < 0:
            return


def _changes(story: StoredStory, undoing: Undoing) -> Iterator[facts.StoryFact]:
    """The facts that take the import out of one story. A killed one is left alone, so that its links stay."""
    if story.life.killed:
        return
    import_id = undoing.entry.id
    for version in _in_safe_order(story):
        if not imported_rows.has_row_from(version, import_id):
            continue
        left = imported_rows.without_import(version, import_id)
        if isinstance(left, facts.Erased):
            undoing.removed += 1
        elif imported_rows.has_row_from(left, import_id):
            undoing.kept.add(version.key)
        elif left.story == version.story:
            undoing.overwritten_since += 1
        else:
            undoing.put_back += 1
        if left != version:
            yield left


def _in_safe_order(story: StoredStory) -> list[facts.Imported]:
    """Its imported versions, in an order in which undoing some and not the rest shows no text that is held.

    Holds go last, after the links that pass them on to older ids. The rest go newest first, so that a row that lifted
    a hold has gone before the held text comes back.
    """
    versions = [each.payload for each in story.life.revisions if isinstance(each.payload, facts.Imported)]
    holds = {each.payload.key for each in story.life.revisions if each.has_hold}
    return [
        *(version for version in reversed(versions) if version.key not in holds and not version.replaces),
        *(version for version in versions if version.key not in holds and version.replaces),
        *(version for version in versions if version.key in holds),
    ]
