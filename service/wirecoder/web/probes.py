"""Health, readiness and metrics, which need no token."""

import asyncio
from functools import partial

from aiohttp import web
from msgspec import Struct
from prometheus_client.exposition import choose_encoder

from wirecoder.runtime.service import Service
from wirecoder.web.replies import reply


class Health(Struct):
    """`stuck` names the loops that have made no progress for too long."""

    healthy: bool
    stuck: list[str]


class Readiness(Struct):
    """`reason` says why a story cannot be coded now."""

    ready: bool
    reason: str | None


def probes(service: Service) -> list[web.RouteDef]:
    handlers = {"/healthz": _health, "/readyz": _readiness, "/metrics": _metrics}
    return [web.get(path, partial(handler, service)) for path, handler in handlers.items()]


async def _metrics(service: Service, request: web.Request) -> web.Response:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    body = await asyncio.to_thread(encode, service.registry)
    return web.Response(body=body, headers={"Content-Type": content_type})


async def _health(service: Service, request: web.Request) -> web.Response:
    stuck = service.stuck
    return reply(Health(not stuck, stuck), 503 if stuck else 200)


async def _readiness(service: Service, request: web.Request) -> web.Response:
    why = service.not_ready
    return reply(Readiness(why is None, why), 503 if why else 200)
