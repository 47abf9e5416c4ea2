"""The desk's lists of stories: the wire, the review queue, search results and clusters."""

import asyncio
from collections.abc import Iterable

from msgspec import Struct

from wirecoder.analysis import search
from wirecoder.discover import ClusterMethod
from wirecoder.discover.clusters import cluster
from wirecoder.domain.messages import CodedStory, Neighbour, Story
from wirecoder.store.ledger import Entry, Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.story_history import StoryHistory
from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.web.desk.cards import Card, current_story
from wirecoder.web.desk.desk import Desk

RECENT = 1000
"""How many of the wire's newest stories are searched beside the store's, and how many unsure ones are clustered."""


class Group(Struct):
    """Stories that seem to share a subject, the most typical first, and the words that tell them from the rest."""

    terms: list[str]
    stories: list[Card]


async def wire(desk: Desk, limit: int) -> list[Card]:
    return list(filter(None, await desk.cards(await desk.newest(_is_current, limit))))


async def story(desk: Desk, story_id: str) -> Card:
    history = await desk.history(story_id)
    return _found(await desk.card(history) if _is_public(history) else None, story_id)


async def gone(desk: Desk, ids: list[str]) -> list[str]:
    histories = await desk.histories(set(ids))
    return [story_id for story_id in dict.fromkeys(ids) if not _is_public(histories[story_id])]


async def queue(desk: Desk, limit: int) -> list[Card]:
    histories = await desk.newest(lambda _, history: _awaits_review(history), limit, for_review=True)
    return [_blind(card) for card in await desk.cards(histories) if card]


async def queued_story(desk: Desk, story_id: str) -> Card:
    history = await desk.history(story_id)
    return _blind(_found(await desk.card(history) if _awaits_review(history) else None, story_id))


async def like(desk: Desk, story_id: str, wanted: search.Filter, limit: int) -> list[Card]:
    history = await desk.history(story_id)
    (query,) = await desk.texts([history]) if _is_public(history) else (None,)
    if query is None:
        raise _no_such(story_id)
    return await ranked(desk, query, wanted, limit, history.life.ids)


async def ranked(desk: Desk, query: Story, wanted: search.Filter, limit: int, but: Iterable[str] = ()) -> list[Card]:
    """The store's stories and the wire's newest. A copy of the coder is taught those, so one scale ranks them all."""
    model, left_out = desk.service.model, set(but)
    recent = [history for history in await desk.newest(_is_current, RECENT) if history.stored.state != "coded"]
    published = await desk.published(recent)

    def find(_: Ledger, snapshot: Snapshot) -> list[Neighbour]:
        unlearnt = [
            CodedStory(id=story.id, headline=story.headline, body=story.body, codes=[])
            for history, latest in zip(recent, published, strict=True)
            if latest and history.latest_entry and (story := current_story(history, latest))
            if wanted.admits((code.code for code in latest.assignment.codes), history.latest_entry.at)
        ]
        among = None
        if wanted != search.Filter():
            among = [each.id for each in unlearnt] + [
                story_id
                for story_id, codes, dated in snapshot.codes_and_dates()
                if wanted.admits(model.vocabulary.current(codes) if wanted.codes else (), dated)
            ]
        # Ask for more than the limit: some may be held or killed by a message that the store has yet to hear of.
        return model.coder.taught(unlearnt).search(query, 2 * limit + len(left_out), among)

    found = [each for each in await desk.query(find) if each.id not in left_out]
    histories = await desk.histories([each.id for each in found])
    found = [each for each in found if _is_public(histories[each.id])][:limit]
    cards = {}
    for each, card in zip(found, await desk.cards([histories[each.id] for each in found]), strict=True):
        if card and card.id not in cards:
            card.similarity, cards[card.id] = round(each.similarity, 4), card
    return list(cards.values())


async def groups(desk: Desk, count: int | None, method: ClusterMethod) -> list[Group]:
    """Among the recent unsure stories that nobody has judged. A story on its own is no group."""

    def is_unsure(entry: Entry, history: StoryHistory) -> bool:
        return entry.review == "unsure" and _is_current(entry, history)

    unsure = await desk.newest(is_unsure, RECENT, for_review=True)
    stories = [Story(id=each.id, headline=each.headline, body=each.body) for each in await desk.texts(unsure) if each]
    clusters = await asyncio.to_thread(cluster, stories, count, method)
    cards = {card.id: _blind(card) for card in await desk.cards(unsure) if card}
    found = [Group(each.terms, [cards[id] for id in each.stories if id in cards]) for each in clusters]
    return [group for group in found if len(group.stories) > 1]


def _is_public(history: StoryHistory) -> bool:
    return history.life.is_public(clock.now())


def _is_current(entry: Entry, history: StoryHistory) -> bool:
    return entry == history.latest_entry and _is_public(history)


def _awaits_review(history: StoryHistory) -> bool:
    """A held story is there however sure the model was, and even once judged, since it can be seen nowhere else."""
    entry, life = history.latest_entry, history.life
    return not life.killed and bool((history.entries and life.hold(clock.now())) or (entry and entry.review))


def _blind(card: Card) -> Card:
    """Confidences would tell an unsure story from one drawn for audit, and an editor would look harder at one."""
    card.abstention = None
    for code in card.codes:
        code.confidence = None
    return card


def _found(card: Card | None, story_id: str) -> Card:
    if card is None:
        raise _no_such(story_id)
    return card


def _no_such(story_id: str) -> BadInput:
    """The same words whether a story is held, killed or was never there."""
    return BadInput(f"there is no story {story_id!r} to show", "unknown_story")
