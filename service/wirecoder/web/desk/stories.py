"""The desk's lists of stories: the wire, the review queue, search results and clusters."""

import asyncio
from collections.abc import Iterable

from msgspec import Struct

from wirecoder.analysis import search
from wirecoder.discover import ClusterMethod
from wirecoder.discover.clusters import cluster
from wirecoder.domain.messages import CodedStory, Neighbour, Story
from wirecoder.store.ledger import Entry
from wirecoder.store.snapshot import Snapshot
from wirecoder.support.errors import BadInput
from wirecoder.web.desk.cards import Card
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.lines import Line

RECENT = 1000
"""How many of the wire's newest stories are searched beside the store's, and how many unsure ones are clustered."""

_FOR_REVIEW = "review IS NOT NULL OR held"


class Group(Struct):
    """Stories that seem to share a subject, the most typical first, and the words that tell them from the rest."""

    terms: list[str]
    stories: list[Card]


async def wire(desk: Desk, limit: int) -> list[Card]:
    return list(filter(None, await desk.cards(await desk.latest("has_text", _is_current, limit))))


async def story(desk: Desk, story_id: str) -> Card:
    line = (await desk.lines([story_id]))[story_id]
    return _found(await desk.card(line) if line.public else None, story_id)


async def gone(desk: Desk, ids: list[str]) -> list[str]:
    return [story_id for story_id, line in (await desk.lines(ids)).items() if not line.public]


async def queue(desk: Desk, limit: int) -> list[Card]:
    lines = await desk.latest(_FOR_REVIEW, lambda _, line: _awaits_review(line), limit, unjudged=True)
    return [_blind(card) for card in await desk.cards(lines) if card]


async def queued_story(desk: Desk, story_id: str) -> Card:
    line = (await desk.lines([story_id]))[story_id]
    return _blind(_found(await desk.card(line) if _awaits_review(line) else None, story_id))


async def like(desk: Desk, story_id: str, wanted: search.Filter, limit: int) -> list[Card]:
    line = (await desk.lines([story_id]))[story_id]
    (query,) = await desk.stories([line]) if line.public else (None,)
    if query is None:
        raise _no_such(story_id)
    return await ranked(desk, query, wanted, limit, line.ids)


async def ranked(desk: Desk, query: Story, wanted: search.Filter, limit: int, but: Iterable[str] = ()) -> list[Card]:
    """The store's stories and the wire's newest. A copy of the coder is taught those, so one scale ranks them all."""
    model, left_out = desk.service.model, set(but)
    recent = await desk.latest("has_text", _is_current, RECENT)
    recent = [line for line in recent if line.standing.state != "coded"]
    sightings = await desk.sightings(recent)

    def find(snapshot: Snapshot) -> list[Neighbour]:
        unlearnt = [
            CodedStory(id=story.id, headline=story.headline, body=story.body, codes=[])
            for line, seen in zip(recent, sightings, strict=True)
            if seen and line.coded and (story := seen.story)
            if wanted.admits((code.code for code in seen.assignment.codes), line.coded.at)
        ]
        among = None
        if wanted != search.Filter():
            among = [each.id for each in unlearnt] + [
                story_id
                for story_id, codes, dated in snapshot.codes_and_dates()
                if wanted.admits(model.vocabulary.current(codes) if wanted.codes else (), dated)
            ]
        # Some may prove to be held or killed by a message that the store has yet to hear of.
        return model.coder.taught(unlearnt).search(query, 2 * limit + len(left_out), among)

    found = [each for each in await desk.ask(find) if each.id not in left_out]
    lines = await desk.lines([each.id for each in found])
    found = [each for each in found if lines[each.id].public][:limit]
    cards = {}
    for each, card in zip(found, await desk.cards([lines[each.id] for each in found]), strict=True):
        if card and card.id not in cards:
            card.similarity, cards[card.id] = round(each.similarity, 4), card
    return list(cards.values())


async def groups(desk: Desk, count: int | None, method: ClusterMethod) -> list[Group]:
    """Among the recent unsure stories that nobody has judged. A story on its own is no group."""

    def is_unsure(entry: Entry, line: Line) -> bool:
        return entry.review == "unsure" and _is_current(entry, line)

    lines = await desk.latest(_FOR_REVIEW, is_unsure, RECENT, unjudged=True)
    stories = [Story(id=each.id, headline=each.headline, body=each.body) for each in await desk.stories(lines) if each]
    clusters = await asyncio.to_thread(cluster, stories, count, method)
    cards = {card.id: _blind(card) for card in await desk.cards(lines) if card}
    found = [Group(each.terms, [cards[id] for id in each.stories if id in cards]) for each in clusters]
    return [group for group in found if len(group.stories) > 1]


def _is_current(entry: Entry, line: Line) -> bool:
    return line.public and entry == line.coded


def _awaits_review(line: Line) -> bool:
    """A held story is there however sure the model was, and even once judged, since it can be seen nowhere else."""
    return not line.killed and line.coded is not None and bool(line.hold or line.coded.review)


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
