"""Stories and corrections over HTTP, in any format that the topics take."""

import asyncio

import msgspec
from aiohttp import web

from wirecoder.brokers.interface import Outgoing
from wirecoder.feeds.wire import read_stories
from wirecoder.learning.intake import accept_message
from wirecoder.messages import Assignment, Correction
from wirecoder.web.replies import SERVICE, reply

routes = web.RouteTableDef()


@routes.post("/v1/classify")
async def classify(request: web.Request) -> web.Response:
    """One assignment, or a list of them for a message with several stories. Nothing is published."""
    service, body = request.app[SERVICE], await request.read()
    settings = service.settings

    def code() -> list[Assignment]:
        stories = read_stories(body, settings.mapping)
        return service.edition.code(stories, reasons=settings.reasons, ancestors=settings.ancestors)

    assignments = await asyncio.to_thread(code)
    return reply(assignments[0] if len(assignments) == 1 else assignments)


@routes.post("/v1/stories")
async def send_stories(request: web.Request) -> web.Response:
    service, body = request.app[SERVICE], await request.read()
    stories = await asyncio.to_thread(read_stories, body, service.settings.mapping)
    await service.broker.publish([Outgoing(service.settings.connection.topics.stories, stories[0].id.encode(), body)])
    return reply({"accepted": [story.id for story in stories]}, 202)


@routes.post("/v1/corrections")
async def send_correction(request: web.Request) -> web.Response:
    service, body = request.app[SERVICE], await request.read()

    def read() -> Correction:
        return accept_message(body, service.replica.vocabulary())

    correction = await asyncio.to_thread(read)
    topic = service.settings.connection.topics.corrections
    await service.broker.publish([Outgoing(topic, correction.story_id.encode(), msgspec.msgpack.encode(correction))])
    return reply({"accepted": [correction.story_id]}, 202)
