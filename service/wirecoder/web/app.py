"""The HTTP server: probes and metrics for all, and the API and the desk for those who may use them."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import cast

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import ProcessCollector

from wirecoder.domain import limits
from wirecoder.runtime.cms.answering import Answerer
from wirecoder.runtime.metrics import StateCollector
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Role
from wirecoder.support import descriptors
from wirecoder.support.errors import WirecoderError
from wirecoder.web import api, desk_api, sign_in
from wirecoder.web.connection import Connection
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.suspects import Suspects
from wirecoder.web.desk.warming import warming
from wirecoder.web.guard import Guard, is_loopback
from wirecoder.web.keeper import api as keeper_api
from wirecoder.web.keeper.keeper import Keeper
from wirecoder.web.listener import accepting
from wirecoder.web.pages import pages
from wirecoder.web.probes import probes
from wirecoder.web.replies import refusal
from wirecoder.web.session import Sessions
from wirecoder.web.visitor import SignOnProxy, proxy_name

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A story may be killed after it was shown, so no browser or proxy keeps a copy.
    "Cache-Control": "no-store",
}


def application(service: Service) -> web.Application:
    settings, has_desk = service.settings, Role.DESK in service.settings.roles
    sessions = Sessions(settings.token) if settings.token else None
    guard, proxy = Guard(settings.host, sessions), SignOnProxy(settings.editor_header, settings.trusted_proxies)

    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        connection = cast(Connection, request.protocol)
        connection.begin_request(request)
        try:
            guard.check(request)
            proxy_name.set(proxy.name_in(request))
            response = await handler(request)
        except (WirecoderError, web.HTTPClientError) as error:
            response = refusal(error)
            if has_desk and response.status == 401 and request.path == "/":
                response = sign_in.form()
        except OSError as error:
            if not (outage := descriptors.as_outage(error)):
                raise
            response = refusal(outage)
        finally:
            connection.end_request()
        if connection.must_give_way:
            response.force_close()
        response.headers.extend(_HEADERS)
        return response

    app = web.Application(client_max_size=limits.MESSAGE_BYTES, middlewares=[answer])
    app.add_routes([*probes(service), *api.routes.given(Answerer(service))])
    if has_desk:
        _add_desk(app, Desk(service), sessions)
    return app


def _add_desk(app: web.Application, desk: Desk, sessions: Sessions | None) -> None:
    suspects = Suspects(desk)
    app.add_routes([*desk_api.routes.given(desk), *desk_api.suspects_routes.given(suspects), *pages()])
    app.on_shutdown.append(lambda _: suspects.close())
    keeper = Keeper(desk)
    app.add_routes([*keeper_api.routes.given(keeper), *sign_in.routes(sessions)])
    app.cleanup_ctx.append(keeper.finishing_edits)
    app.cleanup_ctx.append(partial(warming, desk.service))


@asynccontextmanager
async def listening(service: Service) -> AsyncIterator[str]:
    """Serves until the block ends, and gives the address: port 0 takes any that is free."""
    service.registry.register(StateCollector(service))
    ProcessCollector(registry=service.registry)
    host = service.settings.host
    async with serving(application(service), host, service.settings.port) as address:
        if not (is_loopback(host) or service.settings.token):
            log.warning("the API and the desk are off: on %s they need WIRECODER_TOKEN", host)
        yield address


@asynccontextmanager
async def serving(app: web.Application, host: str, port: int) -> AsyncIterator[str]:
    runner = web.AppRunner(app, shutdown_timeout=2)
    await runner.setup()
    assert runner.server is not None
    try:
        async with accepting(runner.server, host, port) as taken:
            yield f"http://{f'[{host}]' if ':' in host else host}:{taken}"
    finally:
        await runner.cleanup()
