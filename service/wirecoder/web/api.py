"""Stories and corrections over HTTP, in any format that the topics take. Every role serves these."""

import asyncio
from collections.abc import Sequence

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Correction, Story
from wirecoder.formats.enriching import enriched
from wirecoder.formats.syntax.json import JSON
from wirecoder.formats.syntax.msgpack import MSGPACK
from wirecoder.formats.syntax.xml import XML
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.cms.answering import Answerer, soonest
from wirecoder.runtime.corrections import accept_message
from wirecoder.runtime.service import Service
from wirecoder.web.replies import Document
from wirecoder.web.routes import Routes
from wirecoder.web.visitor import editor_name

routes = Routes[Answerer]()

_MEDIA_TYPES = ((XML, "application/xml"), (JSON, "application/json"), (MSGPACK, "application/vnd.msgpack"))


class Accepted(msgspec.Struct):
    """The ids of the stories concerned. What was sent is durable."""

    accepted: list[str]


@routes.post("/v1/classify", raw=Story)
async def classify(answerer: Answerer, body: bytes) -> Assignment | list[Assignment]:
    """Code a story, and publish nothing. A message with several stories gets a list of assignments."""
    with answerer.service.activity.cms.call("classify"):
        answer = await answerer.answer(body, is_enriched=False)
        answerer.remember(answer.calls)
    return answer.assignments[0] if len(answer.assignments) == 1 else answer.assignments


@routes.post("/v1/enrich", raw=Story)
async def enrich(answerer: Answerer, body: bytes) -> Document:
    """Give a message back in its own format, with its codes put in, and publish nothing."""
    service = answerer.service
    connection, mapping = service.settings.connection, service.settings.mapping
    topic = connection.topics.enriched or f"{connection.prefix}.enriched"
    with service.activity.cms.call("enrich"):
        answer = await answerer.answer(body, is_enriched=True)
        message = await soonest(body, enriched, body, answer.assignments, mapping, service.broker.registry, topic)
        answerer.remember(answer.calls)
    return Document(message, _media_type(message), _headers(answer.assignments))


def _headers(assignments: Sequence[Assignment]) -> dict[str, str]:
    """For a message of one story, what its assignment says that its format has no place for."""
    if len(assignments) != 1:
        return {}
    headers = {"Wirecoder-Assignment-Id": assignments[0].assignment_id, "Wirecoder-Review": assignments[0].review}
    return {name: value for name, value in headers.items() if value}


def _media_type(message: bytes) -> str:
    return next((name for syntax, name in _MEDIA_TYPES if syntax.recognises(message, "")), "application/octet-stream")


@routes.post("/v1/stories", 202, raw=Story)
async def send_stories(answerer: Answerer, body: bytes) -> Accepted:
    """Put a message on the stories topic."""
    service = answerer.service
    stories = await soonest(body, read_stories, body, service.settings.mapping, service.broker.registry)
    await service.broker.publish([Outgoing(service.settings.connection.topics.stories, stories[0].id.encode(), body)])
    return Accepted([story.id for story in stories])


@routes.post("/v1/corrections", 202, raw=Correction)
async def send_correction(answerer: Answerer, body: bytes) -> Accepted:
    """Put a correction on the corrections topic."""
    service = answerer.service
    correction = await asyncio.to_thread(
        lambda: accept_message(body, service.store.vocabulary(), service.broker.registry)
    )
    return await publish_corrections(service, [correction])


async def publish_corrections(service: Service, corrections: Sequence[Correction]) -> Accepted:
    topic, encode = service.settings.connection.topics.corrections, msgspec.msgpack.encode
    corrections = [msgspec.structs.replace(each, editor=editor_name(each.editor)) for each in corrections]
    await service.broker.publish([Outgoing(topic, each.story_id.encode(), encode(each)) for each in corrections])
    return Accepted([each.story_id for each in corrections])
