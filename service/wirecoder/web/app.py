"""The HTTP server: probes and metrics for all, and the API and the desk for those who may use them."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import ProcessCollector

from wirecoder import limits
from wirecoder.desk.desk import Desk
from wirecoder.errors import WirecoderError
from wirecoder.metrics import Readings
from wirecoder.service import Service
from wirecoder.settings import Role
from wirecoder.web import api, desk_api
from wirecoder.web.guard import Guard, is_loopback
from wirecoder.web.pages import pages
from wirecoder.web.probes import probes
from wirecoder.web.replies import refusal

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A story may be killed after it was shown, so no browser or proxy keeps a copy.
    "Cache-Control": "no-store",
}


def application(service: Service) -> web.Application:
    guard = Guard(service.settings.host, service.settings.token)

    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            guard.check(request)
            response = await handler(request)
        except (WirecoderError, web.HTTPClientError) as error:
            response = refusal(error)
        response.headers.extend(_HEADERS)
        return response

    app = web.Application(
        client_max_size=limits.MESSAGE_BYTES, middlewares=[answer], handler_args={"auto_decompress": False}
    )
    app.add_routes([*probes(service), *api.routes.given(service)])
    if Role.DESK in service.settings.roles:
        app.add_routes([*desk_api.routes.given(Desk(service)), *pages()])
    return app


@asynccontextmanager
async def listening(service: Service) -> AsyncIterator[str]:
    """Serves until the block ends, and gives the address: port 0 takes any that is free."""
    service.registry.register(Readings(service))
    ProcessCollector(registry=service.registry)
    runner = web.AppRunner(application(service), access_log=None, shutdown_timeout=2)
    await runner.setup()
    host, port = service.settings.host, service.settings.port
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise WirecoderError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        if not (is_loopback(host) or service.settings.token):
            log.warning("the API and the desk are off: on %s they need WIRECODER_TOKEN", host)
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
