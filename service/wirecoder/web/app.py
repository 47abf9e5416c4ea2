"""The HTTP server: probes and metrics for all, and the API and the desk for those who may use them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import ProcessCollector
from prometheus_client.exposition import choose_encoder

from wirecoder import limits
from wirecoder.errors import WirecoderError
from wirecoder.metrics import Readings
from wirecoder.service import Service
from wirecoder.web import api
from wirecoder.web.replies import SERVICE, errors_as_json, reply


@asynccontextmanager
async def listening(service: Service) -> AsyncIterator[str]:
    """Serves until the block ends, and gives the address: port 0 takes any that is free."""
    service.registry.register(Readings(service))
    ProcessCollector(registry=service.registry)
    app = web.Application(client_max_size=limits.MESSAGE_BYTES, middlewares=[errors_as_json])
    app[SERVICE] = service
    app.add_routes([web.get("/metrics", metrics), web.get("/healthz", health), web.get("/readyz", readiness)])
    app.add_routes(api.routes)

    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    host, port = service.settings.host, service.settings.port
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise WirecoderError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def metrics(request: web.Request) -> web.Response:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    body = await asyncio.to_thread(encode, request.app[SERVICE].registry)
    return web.Response(body=body, headers={"Content-Type": content_type})


async def health(request: web.Request) -> web.Response:
    stuck = request.app[SERVICE].stuck
    return reply({"healthy": not stuck, "stuck": stuck}, 503 if stuck else 200)


async def readiness(request: web.Request) -> web.Response:
    why = request.app[SERVICE].not_ready
    return reply({"ready": why is None, "reason": why}, 503 if why else 200)
