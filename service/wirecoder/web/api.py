"""Stories and corrections over HTTP, in any format that the topics take. Every role serves these."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Correction, Story
from wirecoder.formats.enriching import enriched
from wirecoder.formats.envelopes.confluent_wire import is_framed
from wirecoder.formats.finals import read_finals
from wirecoder.formats.syntax.json import JSON
from wirecoder.formats.syntax.msgpack import MSGPACK
from wirecoder.formats.syntax.xml import XML
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.corrections import accept_message
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Role
from wirecoder.store import unpublished
from wirecoder.store.calls import Call
from wirecoder.support import clock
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
        assignments = await _soonest(body, lambda: _coded(service, body, reasons=service.settings.reasons))
    return assignments[0] if len(assignments) == 1 else assignments


@routes.post("/v1/enrich", raw=Story)
async def enrich(service: Service, body: bytes) -> Document:
    """Give a message back in its own format, with its codes put in, and publish nothing."""
    connection, mapping = service.settings.connection, service.settings.mapping

    def document() -> Document:
        assignments = _coded(service, body, reasons=False, name="http")
        topic = connection.topics.enriched or f"{connection.prefix}.enriched"
        message = enriched(body, assignments, mapping, service.broker.registry, topic)
        headers = {"Wirecoder-Assignment-Id": assignments[0].assignment_id} if len(assignments) == 1 else {}
        return Document(message, _media_type(message), headers)

    with service.activity.cms.call("enrich"):
        return await _soonest(body, document)


async def _soonest(body: bytes, work: Callable[[], Result]) -> Result:
    is_quick = len(body) <= _SMALL_BYTES and not is_framed(body)  # A schema may have to be fetched.
    return work() if is_quick else await asyncio.to_thread(work)


def _coded(service: Service, body: bytes, *, reasons: bool, name: str = "") -> list[Assignment]:
    """A replica that learns remembers the call, for feedback that does not name its assignment.

    `name` begins each id, in place of the story's own id, which a header may be unable to carry.
    """
    settings, registry = service.settings, service.broker.registry
    assignments = service.model.code(read_stories(body, settings.mapping, registry), reasons=reasons, public=True)
    for assignment in assignments:
        assignment.assignment_id = name or assignment.assignment_id
        assignment.assignment_id = unpublished.id_for(assignment)
    if service.ledger_loop and Role.LEARN in settings.roles:
        # The codes that a story came with matter only when it comes back on the final topic.
        finals = read_finals(body, settings.mapping, registry) if settings.connection.topics.final else ()
        incoming = {each.story.id: each.incoming for each in finals}
        service.ledger_loop.ledger.calls.note(
            Call(each.story_id, clock.now(), each.assignment_id, incoming.get(each.story_id)) for each in assignments
        )
    return assignments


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
