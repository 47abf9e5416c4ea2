"""One client's connection: how long it may keep the server waiting, and the refusals made before there is a request."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, cast

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.http_exceptions import LineTooLong

from wirecoder.support import clock
from wirecoder.support.errors import BadInput
from wirecoder.web.replies import Refused, refusal

_OPTIONS: dict[str, Any] = {"access_log": None, "auto_decompress": False}

# Each is for the whole stage, so sending or reading a byte now and then gains a client nothing.
FIRST_HEADERS_SECONDS = 20.0
BODY_SECONDS = 30.0
NEXT_HEADERS_SECONDS = 75.0
"""To read a reply and begin another request. Longer than the minute for which most proxies keep an idle connection."""


@dataclass
class Crowd:
    """A server's open connections, and how many it may have."""

    most: int
    connections: set["Connection"] = field(default_factory=set)

    @property
    def is_too_large(self) -> bool:
        return len(self.connections) > self.most


class Connection(web.RequestHandler):
    """`since` is when it was opened, or last began or ended a request."""

    __slots__ = ("_answering", "_crowd", "_seconds_allowed", "_socket", "since")

    def __init__(self, server: web.Server, crowd: Crowd, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(server, loop=loop, **_OPTIONS)
        self._crowd = crowd
        # aiohttp forgets its transport when it asks it to close, which never happens if a reply is left unread.
        self._socket: asyncio.Transport | None = None
        self._answering: web.BaseRequest | None = None
        self.since, self._seconds_allowed = clock.monotonic(), FIRST_HEADERS_SECONDS

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket, self.since = cast(asyncio.Transport, transport), clock.monotonic()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._crowd.connections.discard(self)
        self._socket = None
        super().connection_lost(exc)

    def begin_request(self, request: web.BaseRequest) -> None:
        self._answering, self.since, self._seconds_allowed = request, clock.monotonic(), BODY_SECONDS

    def end_request(self) -> None:
        self._answering, self.since, self._seconds_allowed = None, clock.monotonic(), NEXT_HEADERS_SECONDS

    @property
    def must_give_way(self) -> bool:
        """Whether to close after this reply, so that clients that are never idle cannot keep others out."""
        return self._crowd.is_too_large

    @property
    def waits_for_client(self) -> bool:
        """False while the service works on a request that has come in full."""
        return self._socket is not None and (self._answering is None or not self._answering.content.is_eof())

    def is_overdue(self, now: float) -> bool:
        return now - self.since > self._seconds_allowed and self.waits_for_client

    def abort(self) -> None:
        """Close at the event loop's next turn, dropping whatever is unsent."""
        if self._socket:
            self._socket.abort()

    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: BaseException | None = None, message: str | None = None
    ) -> web.StreamResponse:
        """aiohttp would quote the line at fault, in the reply and in the log. It may hold the token, or a story."""
        if not isinstance(exc, HttpProcessingError):
            super().handle_error(request, status, exc, message)  # Logs it.
            response = refusal(Refused(status, "internal", "the service failed at this request: its log says where"))
        elif isinstance(exc, LineTooLong):
            why = f"the address or a header is longer than {self.max_line_size:,} bytes: send long text in a POST"
            response = refusal(BadInput(why, "malformed"))
        else:
            why = "the request is not sound HTTP: look for a stray line ending in its address or a header"
            response = refusal(BadInput(why, "malformed"))
        response.force_close()
        return response
