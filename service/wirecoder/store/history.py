"""A correction as people are shown it."""

from datetime import datetime

from msgspec import Struct

from wirecoder.store.facts import Corrected, Filed
from wirecoder.support import clock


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
    def of(cls, fact: Filed, undone: bool) -> "Remark":
        said, at = fact.correction, clock.moment(fact.order[0])
        shown = [*fact.judged.own, *fact.judged.pinned] if isinstance(fact, Corrected) and fact.judged else None
        return cls(
            fact.name, fact.story_id, said.editor, at, undone, shown, said.codes, said.add, said.remove, said.confirm
        )
