"""The desk's endpoints, which only a replica with the desk role serves."""

import asyncio
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from wirecoder.analysis.search import Filter
from wirecoder.domain.messages import Correction, Story, StoryId
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.validation.records import as_story
from wirecoder.support import clock
from wirecoder.web.api import Accepted
from wirecoder.web.desk import history, mistakes, requests, saving, stories, trends, undoing
from wirecoder.web.desk.cards import Card, card_of
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.search import Results, find
from wirecoder.web.desk.suggestions import Suggestion, suggest
from wirecoder.web.desk.suspects import SuspectCard, SuspectQueue, Suspects
from wirecoder.web.routes import Routes

routes = Routes[Desk]()
suspects_routes = Routes[Suspects]()


class CodeName(Struct):
    code: str
    label: str | None


class UndoCount(Struct):
    undone: int


@routes.get("/v1/desk/wire")
async def wire(desk: Desk, asked: requests.Newest) -> list[Card]:
    """The stories last coded, newest first."""
    return await stories.wire(desk, asked.limit, asked.start)


@routes.get("/v1/desk/story")
async def story(desk: Desk, asked: requests.OneStory) -> Card:
    """The current version of a story on the wire or in the store, by any of its ids."""
    return await stories.story(desk, asked.id)


@routes.post("/v1/desk/gone")
async def gone(desk: Desk, asked: Annotated[list[StoryId], Meta(max_length=stories.RECENT)]) -> list[str]:
    """Which of these stories are now held or killed, so that a page that shows them can stop."""
    return await stories.gone(desk, asked)


@routes.get("/v1/desk/review")
async def review_queue(desk: Desk, asked: requests.Newest) -> list[Card]:
    """Held stories, and unsure and audit ones that nobody has judged, newest first and without confidences."""
    return await stories.queue(desk, asked.limit, asked.start)


@routes.get("/v1/desk/review/story")
async def story_for_review(desk: Desk, asked: requests.OneStory) -> Card:
    """A story of the review queue in full."""
    return await stories.queued_story(desk, asked.id)


@routes.post("/v1/desk/corrections", 202)
async def send_corrections(desk: Desk, asked: Annotated[list[Correction], Meta(max_length=stories.RECENT)]) -> Accepted:
    """Put several corrections on the corrections topic. None is sent unless all are sound."""
    return await saving.send(desk, asked)


@routes.post("/v1/desk/save", 202)
async def save(desk: Desk, asked: saving.Save) -> saving.Saved:
    """Send a correction, or answer 409 if the story has a version or a correction that its editor has not seen."""
    return await saving.save(desk, asked)


@routes.get("/v1/desk/codes")
async def complete_code(desk: Desk, asked: requests.Typed) -> list[Suggestion]:
    """Codes whose spelling or label matches what has been typed."""
    model = desk.service.model
    return await asyncio.to_thread(suggest, asked.q, model.coder.codes, model.vocabulary)


@routes.get("/v1/desk/code")
async def check_code(desk: Desk, asked: requests.OneCode) -> CodeName:
    """A code in the spelling that would be stored, and its label. With `new`, 400 unless an editor may give it."""
    vocabulary = await asyncio.to_thread(desk.service.store.vocabulary)
    code = vocabulary.resolve(normal_code(asked.code))
    if asked.new:
        await asyncio.to_thread(vocabulary.check, [code])
    return CodeName(code, vocabulary.label(code))


@routes.post("/v1/desk/try")
async def try_story(desk: Desk, asked: requests.Draft) -> Card:
    """Code some text, with the headlines of its precedents. Nothing is kept."""
    draft = await asyncio.to_thread(as_story, Story(id="(draft)", headline=asked.headline, body=asked.body))
    (assignment,) = await asyncio.to_thread(desk.service.model.code, [draft], reasons=True, public=True)
    return card_of(draft, assignment, await desk.precedents(assignment))


@routes.get("/v1/desk/search")
async def search(desk: Desk, asked: requests.Search) -> list[Card]:
    """Stories in the store or lately on the wire, ranked by cosine. Those with a whole word asked for come first."""
    wanted = Filter.of(map(desk.service.model.vocabulary.resolve, asked.code), asked.since, asked.until)
    return (await find(desk, asked.q, asked.like, wanted, asked.limit)).stories


@routes.post("/v1/desk/search")
async def search_by_post(desk: Desk, asked: requests.Search) -> list[Card]:
    """The same search, for words that are too many for an address."""
    return await search(desk, asked)


@routes.post("/v1/desk/find")
async def find_stories(desk: Desk, asked: requests.Find) -> Results:
    """A search with a count, between any two times. With only codes or times, the newest stories come first."""
    vocabulary = desk.service.model.vocabulary
    codes = frozenset(vocabulary.current_code(code) or code for code in map(normal_code, asked.codes))
    return await find(desk, asked.q, asked.like, Filter(codes, _time(asked.start), _time(asked.end)), asked.limit)


@routes.get("/v1/desk/clusters")
async def clusters(desk: Desk, asked: requests.Clustering) -> list[stories.Group]:
    """Groups among the recent stories that may need a code of their own, the likeliest first."""
    return await stories.groups(desk, asked.clusters, asked.method)


@routes.get("/v1/desk/quality")
async def quality(desk: Desk, asked: requests.Scope) -> trends.Trend:
    """Precision and recall over time, by scheme and by code."""
    since, vocabulary = _time(asked.since) or 0, await asyncio.to_thread(desk.service.store.vocabulary)
    return await desk.query(
        lambda ledger, snapshot: trends.trend(
            desk.scores, snapshot, ledger, vocabulary, since, asked.scheme, asked.code
        )
    )


@routes.get("/v1/desk/quality/errors")
async def errors(desk: Desk, asked: requests.Errors) -> list[mistakes.Mistake]:
    """The stories that were wrongly given a code or lacked it, the last judged first."""
    return await mistakes.of_code(desk, asked.code, _time(asked.since) or 0, asked.limit)


@suspects_routes.get("/v1/desk/suspects")
async def suspect_codings(suspects: Suspects, asked: requests.Likeliest) -> list[SuspectCard]:
    """Stored codes that are probably wrong or missing, the likeliest first. 503 until the first list has been made."""
    return await suspects.cards(asked.limit)


@suspects_routes.get("/v1/desk/suspects/queue")
async def suspect_queue(suspects: Suspects, asked: requests.Likeliest) -> SuspectQueue:
    """The same list at once, as last made, and whether a new one is being made."""
    return await suspects.queue(asked.limit)


@routes.get("/v1/desk/history")
async def corrections_made(desk: Desk, asked: requests.Past) -> list[history.Event]:
    """Corrections, newest first."""
    return await history.events(desk, asked)


@routes.post("/v1/desk/undo")
async def undo(desk: Desk, asked: requests.Undo) -> UndoCount:
    """Undo corrections. They stay in the history and count for nothing else."""
    return UndoCount(await undoing.undo(desk, asked))


@routes.post("/v1/desk/history/undo")
async def undo_each(desk: Desk, asked: requests.Chosen) -> UndoCount:
    """Undo exactly these corrections."""
    return UndoCount(await undoing.undo_each(desk, asked.corrections))


@routes.post("/v1/desk/history/redo")
async def redo_each(desk: Desk, asked: requests.Chosen) -> list[undoing.Named]:
    """Make undone corrections again, once however often it is asked. Gives the new corrections' ids."""
    return await undoing.redo_each(desk, asked.corrections, asked.editor)


def _time(moment: datetime | None) -> int | None:
    return clock.milliseconds(moment) if moment else None
