"""The history of corrections as people are shown it, and undo."""

import asyncio
from datetime import datetime

from msgspec import Struct

from wirecoder.domain.messages import StoryId
from wirecoder.store.facts import Corrected, CorrectionFact, Undone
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

    @classmethod
    def of(cls, fact: CorrectionFact, undone: bool) -> "Remark":
        said, at = fact.correction, clock.moment(fact.order[0])
        shown = [*fact.judged.own, *fact.judged.pinned] if isinstance(fact, Corrected) and fact.judged else None
        return cls(
            fact.name, fact.story_id, said.editor, at, undone, shown, said.codes, said.add, said.remove, said.confirm
        )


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


async def find(store: TrainingStore, selection: Selection, limit: int = -1) -> list[tuple[CorrectionFact, bool]]:
    """Newest first, each with whether it has been undone."""

    def query() -> list[tuple[CorrectionFact, bool]]:
        with store.cache.snapshot() as snapshot:
            return snapshot.corrections(
                name=selection.correction_id,
                story_id=selection.story_id,
                editor=selection.editor,
                since=clock.milliseconds(selection.since) if selection.since else 0,
                limit=limit,
            )

    return await asyncio.to_thread(query)


async def undo(store: TrainingStore, selection: Selection) -> list[Remark] | None:
    """Returns the corrections that this call undid once that is durable, or None if the selection matches none."""
    assert selection.may_be_undone
    found = await find(store, selection)
    # A correction's id is unique only within its story.
    if selection.correction_id and len(found) > 1:
        raise BadInput(
            f"{len(found)} stories have a correction {selection.correction_id!r}: choose one with --story or story_id"
        )
    in_force = [fact for fact, undone in found if not undone]
    await store.write(Undone(fact.story_id, fact.order) for fact in in_force)
    return [Remark.of(fact, undone=True) for fact in in_force] if found else None
