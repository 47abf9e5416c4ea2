"""Stories and corrections over HTTP, in any format that the topics take. Every role serves these."""

import asyncio
from collections.abc import Sequence

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Correction, Story
from wirecoder.formats.envelopes.confluent_wire import is_framed
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.corrections import accept_message
from wirecoder.runtime.service import Service
from wirecoder.store import unpublished
from wirecoder.web.routes import Routes
from wirecoder.web.visitor import editor_name

routes = Routes[Service]()

_SMALL_BYTES = 16 * 1024
"""A message this small is coded on the event loop, in less time than it takes to hand it to a thread and back."""


class Accepted(msgspec.Struct):
    """The ids of the stories concerned. What was sent is durable."""

    accepted: list[str]


@routes.post("/v1/classify", raw=Story)
async def classify(service: Service, body: bytes) -> Assignment | list[Assignment]:
    """Code a story, and publish nothing. A message with several stories gets a list of assignments."""
    settings = service.settings

    def code() -> list[Assignment]:
        stories = read_stories(body, settings.mapping, service.broker.registry)
        assignments = service.model.code(stories, reasons=settings.reasons, public=True)
        for assignment in assignments:
            assignment.assignment_id = unpublished.id_for(assignment)
        return assignments

    is_quick = len(body) <= _SMALL_BYTES and not is_framed(body)  # A schema may have to be fetched.
    assignments = code() if is_quick else await asyncio.to_thread(code)
    return assignments[0] if len(assignments) == 1 else assignments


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
