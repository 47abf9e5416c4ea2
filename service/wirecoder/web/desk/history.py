"""Who corrected what and when, and taking it back."""

import asyncio
from contextlib import suppress
from functools import partial

from msgspec import Struct

from wirecoder.store.facts import Filed, Undone
from wirecoder.store.history import Remark
from wirecoder.store.snapshot import Snapshot
from wirecoder.web.desk.cards import title_of
from wirecoder.web.desk.desk import Desk

_FOLLOW_SECONDS = 5


class Event(Struct):
    """A correction and its story's headline. A killed story has none."""

    correction: Remark
    headline: str | None
    killed: bool


async def events(desk: Desk, editor: str | None, since: int, limit: int) -> list[Event]:
    """Newest first, less those of held stories."""
    reach = limit
    while True:
        found = await desk.ask(partial(Snapshot.history, editor=editor, since=since, limit=reach))
        shown = await _shown(desk, found)
        if len(shown) >= limit or len(found) < reach:
            return shown[:limit]
        reach *= 2


async def _shown(desk: Desk, found: list[tuple[Filed, bool]]) -> list[Event]:
    lines = await desk.lines({fact.story_id for fact, _ in found})
    shown = []
    for fact, undone in found:
        line = lines[fact.story_id]
        if line.killed or not line.hold:
            text = line.standing.text if line.public else None
            shown.append(Event(Remark.of(fact, undone), title_of(text.story) if text else None, line.killed))
    return shown


async def undo(desk: Desk, name: str | None, story_id: str | None, editor: str | None, since: int) -> int:
    """How many corrections were undone. Returns once that is durable, and as a rule once the history shows it."""
    found = await desk.ask(lambda snapshot: snapshot.history(name=name, story_id=story_id, editor=editor, since=since))
    facts = [Undone(fact.story_id, fact.order) for fact, undone in found if not undone]
    store, follower = desk.service.store, desk.service.follower
    await store.write(facts)
    if follower:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FOLLOW_SECONDS):
                await follower.reached((await store.broker.end_offsets(store.topic))[0])
    return len(facts)
