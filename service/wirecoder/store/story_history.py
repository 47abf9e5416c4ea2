"""All that is known of a story, from the training store and the ledger together.

The store has only the stories that were imported, corrected, held or killed, and hears of a new version after the
ledger does. So whatever must be up to date with the wire, as the desk and the learner must, asks both.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import cast

from wirecoder.domain.lifecycle import Life, Revision, life_of
from wirecoder.domain.links import Link, Links
from wirecoder.store.facts import Killed, StoryFact
from wirecoder.store.facts.edits import KEEPERS_WORK
from wirecoder.store.ledger import Entry, Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory, revision_in


class StoryHistory:
    """In `life`, a revision's payload is a fact if the store has it, and an entry if only the ledger does."""

    def __init__(self, stored: StoredStory, entries: list[Entry]) -> None:
        self.stored = stored
        self.entries = entries
        kills = [revision_in(fact) for fact in stored.facts if isinstance(fact, Killed)]
        # The store's revisions come last, so each takes precedence over the entry that it was made from.
        revisions = [*(entry.revision() for entry in entries), *stored.life.revisions, *kills]
        self.life: Life[Entry | StoryFact] = life_of(
            stored.life.ids, cast(list[Revision[Entry | StoryFact]], revisions), stored.links
        )
        self.latest_entry = next(iter(self.entries_up_to(self.life.id)), None) if entries else None
        """The assignment of the newest text that came on the wire. A notice's assignment has no codes to show."""
        self.is_judged = any(fact.order[1] not in KEEPERS_WORK for fact in stored.corrections_in_force)
        """By an editor. The keeper's word is on one code, and leaves the rest to be reviewed."""

    def entries_up_to(self, story_id: str) -> list[Entry]:
        """The entries with text under this id and the ids before it, newest first."""
        return [text.payload for text in self.life.texts_up_to(story_id) if isinstance(text.payload, Entry)]


def histories(ids: Collection[str], ledger: Ledger, snapshot: Snapshot) -> dict[str, StoryHistory]:
    """By every id of the stories that have these ids. Blocks, for a time linear in what is known of those stories."""
    groups = list(Links(_links(ids, ledger, snapshot)).groups(ids))
    entries = defaultdict(list)
    for entry in ledger.entries(story_id for group in groups for story_id in group):
        entries[entry.story_id].append(entry)
    found: dict[str, StoryHistory] = {}
    for group, stored in zip(groups, snapshot.stories_of(groups), strict=True):
        own = [entry for story_id in group for entry in entries[story_id]]
        found |= dict.fromkeys(group, StoryHistory(stored, own))
    return found


def _links(ids: Collection[str], ledger: Ledger, snapshot: Snapshot) -> set[Link]:
    """A chain may pass between the ledger and the store, so each is asked about the ids that the other adds."""
    links: set[Link] = set()
    asked: set[str] = set()
    unasked = set(ids)
    while unasked:
        found = ledger.links(unasked) | snapshot.links(unasked)
        links |= found
        asked |= unasked
        unasked = set().union(*found) - asked
    return links
