"""The desk's lists of stories: the wire, the review queue and clusters."""

from msgspec import Struct

from wirecoder.discover import ClusterMethod
from wirecoder.store.ledger import Entry
from wirecoder.store.rewrites import is_rewritten
from wirecoder.store.story_history import StoryHistory
from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.web.desk.cards import Card
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.newest import Start, Walk
from wirecoder.web.desk.subjects import subjects_among

RECENT = 1000
"""How many of the wire's newest stories are searched beside the store's, and clustered."""


class Group(Struct):
    """Stories that seem to share a subject, the most typical first, and the words that tell them from the rest."""

    terms: list[str]
    stories: list[Card]
    scheme: str | None
    """The one in which they most lack a sure code."""


async def wire(desk: Desk, limit: int, start: Start | None) -> list[Card]:
    return list(filter(None, await desk.cards(await desk.query(Walk(is_current, limit, start).on_wire))))


async def recent(desk: Desk) -> list[StoryHistory]:
    return await desk.query(Walk(is_current, RECENT).on_wire)


async def story(desk: Desk, story_id: str) -> Card:
    history = await desk.history(story_id)
    return _found(await desk.card(history) if is_public(history) else None, story_id)


async def gone(desk: Desk, ids: list[str]) -> list[str]:
    histories = await desk.histories(set(ids))
    return [story_id for story_id in dict.fromkeys(ids) if not is_public(histories[story_id])]


async def queue(desk: Desk, limit: int, start: Start | None) -> list[Card]:
    histories = await desk.query(Walk(lambda _, history: _awaits_review(history), limit, start).for_review)
    return [_blind(card) for card in await desk.cards(histories) if card]


async def queued_story(desk: Desk, story_id: str) -> Card:
    """One that has left the queue too, since an editor may still be at work on it."""
    history = await desk.history(story_id)
    may_be_seen = is_public(history) or _awaits_review(history)
    return _blind(_found(await desk.card(history) if may_be_seen else None, story_id))


async def groups(desk: Desk, count: int | None, method: ClusterMethod) -> list[Group]:
    """Among the newest stories, and the unsure ones from further back."""

    def is_unsure(entry: Entry, history: StoryHistory) -> bool:
        return entry.review == "unsure" and is_current(entry, history)

    found = await recent(desk) + await desk.query(Walk(is_unsure, RECENT // 2).for_review)
    by_id = {history.life.id: history for history in found}
    subjects = await subjects_among(desk, by_id.values(), count, method)
    shown = await desk.cards([by_id[id] for each in subjects for id in each.cluster.stories])
    cards = {card.id: _blind(card) for card in shown if card}
    return [
        Group(each.cluster.terms, [cards[id] for id in each.cluster.stories if id in cards], each.scheme)
        for each in subjects
    ]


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
