"""Chooses what goes into a backup, and in what order. A restore writes the facts as they come.

Every kind of fact is copied unless it is named here. The order is the training topic's, which breaks ties in the
history of corrections, except where half a restore would then show held text or mislead a running learner.
"""

from collections.abc import Iterator
from typing import IO

import msgspec
from msgspec.structs import replace

from wirecoder.store import backup_file, facts
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.support.errors import WirecoderError
from wirecoder.support.iterables import batched
from wirecoder.support.progress import Progress, silent

_KEYS_OF_ONE_TOPIC = ("stamp/*", "importing", "restoring", "model/*", "note/*model*")
"""The facts that are true only of the topic that they are in, as those about models are: they name its offsets."""

_IS_COPIED = " AND ".join(f"key NOT GLOB '{pattern}'" for pattern in _KEYS_OF_ONE_TOPIC)

# First come kills and the links that they spread by. Last come the corrections that once waited and no longer do,
# which a learner would otherwise apply afresh, and the list of imports, which version 0.1.0 takes for an import's end.
_RECORDS_IN_ORDER = f"""
SELECT key, story_id, state IS 'killed' FROM records LEFT JOIN stories ON id = story_id WHERE {_IS_COPIED}
ORDER BY CASE
    WHEN key GLOB 'kill/*' OR (state = 'killed' AND replaces NOTNULL) THEN 0
    WHEN key GLOB 'waiting/*' AND key NOT IN (SELECT key FROM corrections) THEN 2
    WHEN key GLOB 'imports/*' THEN 3
    ELSE 1
END, offset
"""

_STORIES_AT_ONCE = 50
"""Few, since each may be megabytes long."""


def is_empty(snapshot: Snapshot) -> bool:
    """Whether the store has nothing that a backup would keep."""
    return not snapshot.session.value(f"SELECT 1 FROM records WHERE {_IS_COPIED} LIMIT 1")


def has_only_wire_facts(snapshot: Snapshot) -> bool:
    """Whether it has nothing but the holds, kills and waiting corrections that a service notes while it waits."""
    others = " AND ".join(f"key NOT GLOB '{kind}/*'" for kind in ("kill", "release", "text", "waiting"))
    return not (
        snapshot.session.value(f"SELECT 1 FROM records WHERE {_IS_COPIED} AND {others} LIMIT 1")
        or snapshot.session.value("SELECT 1 FROM stories WHERE aged_from NOTNULL LIMIT 1")
    )


def back_up(snapshot: Snapshot, file: IO[bytes], progress: Progress = silent) -> None:
    if is_empty(snapshot):
        raise WirecoderError("the training store is empty, so no backup was made")
    backup_file.write(file, _values(snapshot, progress))


def _values(snapshot: Snapshot, progress: Progress) -> Iterator[bytes]:
    held = snapshot.session.run("SELECT id FROM stories WHERE state = 'held'")
    for some in batched((story_id for (story_id,) in held), _STORIES_AT_ONCE):
        for story in snapshot.stories(some):
            yield from map(msgspec.msgpack.encode, _outline(story))

    done, total = 0, snapshot.session.value(f"SELECT count(*) FROM records WHERE {_IS_COPIED}")
    for rows in batched(snapshot.session.run(_RECORDS_IN_ORDER), _STORIES_AT_ONCE):
        values = snapshot.values(key for key, _, _ in rows)
        for story in snapshot.stories({story_id for _, story_id, is_killed in rows if is_killed}):
            values |= {erasure.key: msgspec.msgpack.encode(erasure) for erasure in story.erasures}
        yield from (values[key] for key, _, _ in rows)
        done += len(rows)
        progress("Backing up", done, total)


def _outline(story: StoredStory) -> Iterator[facts.StoryFact]:
    """A held story's versions and links with no text, which put its hold in force. The real ones overwrite them."""
    if len(story.facts) == 1:
        return
    for fact in story.facts:
        if isinstance(fact, facts.Imported):
            yield facts.Imported(replace(fact.story, headline="", body=""))
        elif isinstance(fact, facts.Received):
            yield replace(fact, story=replace(fact.story, headline="", body=""))
        elif facts.link_in(fact):
            yield fact
