"""The desk's lists of stories: the wire, the review queue and clusters."""

import asyncio

from msgspec import Struct

from wirecoder.discover import ClusterMethod
from wirecoder.discover.clusters import cluster
from wirecoder.domain.messages import Story
from wirecoder.store.ledger import Entry
from wirecoder.store.rewrites import is_rewritten
from wirecoder.store.story_history import StoryHistory
from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.web.desk.cards import Card
from wirecoder.web.desk.desk import Desk, Start

RECENT = 1000
"""How many of the wire's newest stories are searched beside the store's, and how many unsure ones are clustered."""


class Group(Struct):
    """Stories that seem to share a subject, the most typical first, and the words that tell them from the rest."""

    terms: list[str]
    stories: list[Card]


async def wire(desk: Desk, limit: int, start: Start | None) -> list[Card]:
    return list(filter(None, await desk.cards(await desk.newest(is_current, limit, start=start))))


async def story(desk: Desk, story_id: str) -> Card:
    history = await desk.history(story_id)
    return _found(await desk.card(history) if is_public(history) else None, story_id)


async def gone(desk: Desk, ids: list[str]) -> list[str]:
    histories = await desk.histories(set(ids))
    return [story_id for story_id in dict.fromkeys(ids) if not is_public(histories[story_id])]


async def queue(desk: Desk, limit: int, start: Start | None) -> list[Card]:
    histories = await desk.newest(lambda _, history: _awaits_review(history), limit, for_review=True, start=start)
    return [_blind(card) for card in await desk.cards(histories) if card]


async def queued_story(desk: Desk, story_id: str) -> Card:
    """One that has left the queue too, since an editor may still be at work on it."""
    history = await desk.history(story_id)
    may_be_seen = is_public(history) or _awaits_review(history)
    return _blind(_found(await desk.card(history) if may_be_seen else None, story_id))


async def groups(desk: Desk, count: int | None, method: ClusterMethod) -> list[Group]:
    """Among the recent unsure stories that nobody has judged. A story on its own is no group."""

    def is_unsure(entry: Entry, history: StoryHistory) -> bool:
        return entry.review == "unsure" and is_current(entry, history)

    unsure = await desk.newest(is_unsure, RECENT, for_review=True)
    stories = [Story(id=each.id, headline=each.headline, body=each.body) for each in await desk.texts(unsure) if each]
    clusters = await asyncio.to_thread(cluster, stories, count, method)
    cards = {card.id: _blind(card) for card in await desk.cards(unsure) if card}
    found = [Group(each.terms, [cards[id] for id in each.stories if id in cards]) for each in clusters]
    return [group for group in found if len(group.stories) > 1]


def is_public(history: StoryHistory) -> bool:
    return history.life.is_public(clock.now())


def is_current(entry: Entry, history: StoryHistory) -> bool:
    return entry == history.latest_entry and is_public(history)


def _awaits_review(history: StoryHistory) -> bool:
    """A held story is there however sure the model was, and even once judged, since it can be seen nowhere else."""
    entry, life = history.latest_entry, history.life
    is_doubtful = entry and (entry.review or is_rewritten(history.stored))
    return not life.killed and bool((history.entries and life.hold(clock.now())) or is_doubtful)


def _blind(card: Card) -> Card:
    """Confidences would tell an unsure story from one drawn for audit, and an editor would look harder at one."""
    card.abstention = None
    for code in (*card.codes, *card.suggested, *card.ruled_out):
        code.confidence = None
    return card


def _found(card: Card | None, story_id: str) -> Card:
    if card is None:
        raise no_such(story_id)
    return card


def no_such(story_id: str) -> BadInput:
    """The same words whether a story is held, killed or was never there."""
    return BadInput(f"there is no story {story_id!r} to show", "unknown_story")
