"""The history of corrections as people are shown it, and undo."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from wirecoder.domain.messages import StoryId
from wirecoder.store.backlog import stories_by_id, unstored_corrections
from wirecoder.store.coding import seen_in
from wirecoder.store.facts import Corrected, CorrectionFact, Order, Undone
from wirecoder.store.facts.edits import KEEPERS_WORK, KeepersWork
from wirecoder.store.recoding import check_no_split
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.store.training_store import TrainingStore
from wirecoder.support import clock
from wirecoder.support.errors import BadInput


class Remark(Struct, omit_defaults=True):
    """Who said what of which story, and when. `shown` are the codes that the editor was looking at."""

    correction_id: str
    story_id: str
    editor: str | None
    at: datetime
    undone: bool
    shown: list[str] | None
    codes: list[str] | None = None
    add: list[str] = []
    remove: list[str] = []
    confirm: bool = False
    keeper: KeepersWork | None = None

    @classmethod
    def of(cls, fact: CorrectionFact, undone: bool) -> "Remark":
        said, at = fact.correction, clock.moment(fact.order[0])
        judged = seen_in(fact) if isinstance(fact, Corrected) else None
        shown = [*judged.own, *judged.pinned] if judged else None
        changes = said.codes, said.add, said.remove, said.confirm
        return cls(fact.name, fact.story_id, said.editor, at, undone, shown, *changes, KEEPERS_WORK.get(fact.order[1]))


class Selection(Struct, frozen=True):
    """The corrections that match every field given."""

    correction_id: StoryId | None = None
    story_id: StoryId | None = None
    editor: StoryId | None = None
    since: datetime | None = None

    @property
    def may_be_undone(self) -> bool:
        """Whether it is narrow enough: one correction, or one editor's since a time."""
        return bool(self.correction_id or (self.editor and self.since))

    @property
    def start(self) -> int:
        return clock.milliseconds(self.since) if self.since else -(2**63)

    def matches(self, fact: CorrectionFact) -> bool:
        return (
            self.correction_id in (None, fact.name)
            and self.story_id in (None, fact.story_id)
            and self.editor in (None, fact.correction.editor)
            and fact.order[0] >= self.start
        )


def in_force_at(snapshot: Snapshot, stories: Iterable[StoredStory], position: int) -> set[Order]:
    """The corrections of these stories, and those they borrow from, that were stored and not undone at a position."""
    corrections = [fact for story in stories for fact in story.corrections]
    keys = [(fact.order, fact.key, Undone(fact.story_id, fact.order).key) for fact in corrections]
    # A borrowed pin acts through the correction that borrowed it, so it counts from when that was stored.
    for fact in corrections:
        borrowed = fact.judged.borrowed if fact.judged else ()
        keys += [(pin.order, fact.key, Undone(pin.story_id, pin.order).key) for pin in borrowed]
    query = f"SELECT key FROM records WHERE key IN ({{}}) AND offset < {position:d}"
    earlier = {key for (key,) in snapshot.session.among(query, {key for _, *pair in keys for key in pair})}
    return {order for order, stored, undone in keys if stored in earlier and undone not in earlier}


async def find(store: TrainingStore, selection: Selection, limit: int = -1) -> list[tuple[CorrectionFact, bool]]:
    """Newest first, each with whether it has been undone."""

    def query() -> list[tuple[CorrectionFact, bool]]:
        with store.cache.snapshot() as snapshot:
            return snapshot.corrections(
                name=selection.correction_id,
                story_id=selection.story_id,
                editor=selection.editor,
                since=selection.start,
                limit=limit,
            )

    return await asyncio.to_thread(query)


async def undo(store: TrainingStore, selection: Selection, topic: str) -> list[Remark] | None:
    """Returns the corrections that this call undid once that is durable, or None if the selection matches none.

    It reads the corrections `topic` too, for those that no learner has stored yet.
    """
    assert selection.may_be_undone
    # The topic is read first, so that a correction that is stored meanwhile is found twice and never missed.
    unstored = await _in_backlog(store, topic, selection)
    stored = [fact for fact, _ in await find(store, selection)]
    stories = await asyncio.to_thread(stories_by_id, store, [*stored, *unstored])
    sendings: dict[tuple[str, str], list[CorrectionFact]] = defaultdict(list)
    for fact in (*stored, *unstored):
        sendings[stories[fact.story_id].life.id, fact.name].append(fact)
    # Of the corrections with one id for one story, the first counts.
    found = [same for same in sendings.values() if selection.matches(same[0])]
    if selection.correction_id and len(found) > 1:
        raise BadInput(
            f"{len(found)} stories have a correction {selection.correction_id!r}: choose one with --story or story_id"
        )
    in_force = [same for same in found if same[0].order not in stories[same[0].story_id].undone]
    check_no_split(first for first, *_ in in_force)
    # Its repeats are undone too: a learner may meet one first, if it is in another partition.
    undone = [fact for same in in_force for fact in same]
    # A CMS's earlier saves of the story would stand again, so those that match go too.
    undone += [save for fact in undone for save in _saves_with(fact, stories[fact.story_id]) if selection.matches(save)]
    await store.write(Undone(*each) for each in {(fact.story_id, fact.order) for fact in undone})
    in_force.sort(key=lambda same: same[0].order, reverse=True)
    return [Remark.of(first, undone=True) for first, *_ in in_force] if found else None


def _saves_with(fact: CorrectionFact, story: StoredStory) -> list[Corrected]:
    return [save for save in story.saves_of(fact.story_id) if save.name == fact.name]


async def _in_backlog(store: TrainingStore, topic: str, selection: Selection) -> list[CorrectionFact]:
    """The unstored corrections that match, and all others with the same id for the same story."""
    matching = await unstored_corrections(store, topic, selection.matches)
    if not any(fact.correction.correction_id for fact in matching):
        return matching
    names = {(fact.story_id, fact.name) for fact in matching}
    return await unstored_corrections(store, topic, lambda fact: (fact.story_id, fact.name) in names)
