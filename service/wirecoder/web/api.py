"""Stories and corrections over HTTP, in any format that the topics take. Every role serves these."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Correction, Story
from wirecoder.formats.enriching import enriched
from wirecoder.formats.envelopes.confluent_wire import is_framed
from wirecoder.formats.syntax.json import JSON
from wirecoder.formats.syntax.msgpack import MSGPACK
from wirecoder.formats.syntax.xml import XML
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.cms.answering import coded_for_caller, remember
from wirecoder.runtime.corrections import accept_message
from wirecoder.runtime.service import Service
from wirecoder.store.calls import Call
from wirecoder.web.replies import Document
from wirecoder.web.routes import Routes
from wirecoder.web.visitor import editor_name

Result = TypeVar("Result")

routes = Routes[Service]()

_MEDIA_TYPES = ((XML, "application/xml"), (JSON, "application/json"), (MSGPACK, "application/vnd.msgpack"))

_SMALL_BYTES = 16 * 1024
"""A message this small is coded on the event loop, in less time than it takes to hand it to a thread and back."""


class Accepted(msgspec.Struct):
    """The ids of the stories concerned. What was sent is durable."""

    accepted: list[str]


@routes.post("/v1/classify", raw=Story)
async def classify(service: Service, body: bytes) -> Assignment | list[Assignment]:
    """Code a story, and publish nothing. A message with several stories gets a list of assignments."""
    with service.activity.cms.call("classify"):
        assignments, calls = await _soonest(body, lambda: coded_for_caller(service, body, is_enriched=False))
        remember(service, calls)
    return assignments[0] if len(assignments) == 1 else assignments


@routes.post("/v1/enrich", raw=Story)
async def enrich(service: Service, body: bytes) -> Document:
    """Give a message back in its own format, with its codes put in, and publish nothing."""
    connection, mapping = service.settings.connection, service.settings.mapping

    def answer() -> tuple[Document, list[Call]]:
        assignments, calls = coded_for_caller(service, body, is_enriched=True)
        topic = connection.topics.enriched or f"{connection.prefix}.enriched"
        message = enriched(body, assignments, mapping, service.broker.registry, topic)
        return Document(message, _media_type(message), _headers(assignments)), calls

    with service.activity.cms.call("enrich"):
        document, calls = await _soonest(body, answer)
        remember(service, calls)
    return document


async def _soonest(body: bytes, work: Callable[[], Result]) -> Result:
    is_quick = len(body) <= _SMALL_BYTES and not is_framed(body)  # A schema may have to be fetched.
    return work() if is_quick else await asyncio.to_thread(work)


def _headers(assignments: Sequence[Assignment]) -> dict[str, str]:
    """For a message of one story, what its assignment says that its format has no place for."""
    if len(assignments) != 1:
        return {}
    headers = {"Wirecoder-Assignment-Id": assignments[0].assignment_id, "Wirecoder-Review": assignments[0].review}
    return {name: value for name, value in headers.items() if value}


def _media_type(message: bytes) -> str:
    return next((name for syntax, name in _MEDIA_TYPES if syntax.recognises(message, "")), "application/octet-stream")


@routes.post("/v1/stories", 202, raw=Story)
async def send_stories(service: Service, body: bytes) -> Accepted:
    """Put a message on the stories topic."""
    stories = await asyncio.to_thread(read_stories, body, service.settings.mapping, service.broker.registry)
    await service.broker.publish([Outgoing(service.settings.connection.topics.stories, stories[0].id.encode(), body)])
    return Accepted([story.id for story in stories])


@routes.post("/v1/corrections", 202, raw=Correction)
async def send_correction(service: Service, body: bytes) -> Accepted:
    """Put a correction on the corrections topic."""
    correction = await asyncio.to_thread(
        lambda: accept_message(body, service.store.vocabulary(), service.broker.registry)
    )
    return await publish_corrections(service, [correction])


async def publish_corrections(service: Service, corrections: Sequence[Correction]) -> Accepted:
    topic, encode = service.settings.connection.topics.corrections, msgspec.msgpack.encode
    corrections = [msgspec.structs.replace(each, editor=editor_name(each.editor)) for each in corrections]
    await service.broker.publish([Outgoing(topic, each.story_id.encode(), encode(each)) for each in corrections])
    return Accepted([each.story_id for each in corrections])
