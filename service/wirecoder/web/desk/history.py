"""Who corrected what and when, and taking it back."""

import asyncio
from contextlib import suppress

from msgspec import Struct

from wirecoder.store import corrections
from wirecoder.store.corrections import Remark, Selection
from wirecoder.store.facts import CorrectionFact
from wirecoder.support import clock
from wirecoder.web.desk.cards import public_title
from wirecoder.web.desk.desk import Desk

_FOLLOW_SECONDS = 5


class Event(Struct):
    """A correction and its story's headline. A killed story has none."""

    correction: Remark
    headline: str | None
    killed: bool


async def events(desk: Desk, selection: Selection, limit: int) -> list[Event]:
    """Newest first, less those of held stories."""
    asked = limit
    while True:
        found = await corrections.find(desk.service.store, selection, asked)
        shown = await _shown(desk, found)
        if len(shown) >= limit or len(found) < asked:
            return shown[:limit]
        asked *= 2


async def _shown(desk: Desk, found: list[tuple[CorrectionFact, bool]]) -> list[Event]:
    stories, now = await desk.histories({fact.story_id for fact, _ in found}), clock.now()
    shown = []
    for fact, undone in found:
        story = stories[fact.story_id]
        if story.life.killed or not story.life.hold(now):
            shown.append(Event(Remark.of(fact, undone), public_title(story), story.life.killed))
    return shown


async def undo(desk: Desk, selection: Selection) -> int:
    """How many corrections were undone. Returns once that is durable, and as a rule once the history shows it."""
    store, follower = desk.service.store, desk.service.follower
    undone = await corrections.undo(store, selection, desk.service.settings.connection.topics.corrections)
    if follower:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FOLLOW_SECONDS):
                await follower.reached(await store.end())
    return len(undone or ())
