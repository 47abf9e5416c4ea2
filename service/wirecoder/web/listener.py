"""Accepts connections, but never so many that the rest of the service would lack file descriptors.

asyncio's own server has no cap, and logs a traceback for every connection that it fails to accept.
"""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial

from aiohttp import web

from wirecoder.support import clock, descriptors
from wirecoder.support.errors import WirecoderError
from wirecoder.web.connection import Connection, Crowd

log = logging.getLogger(__name__)

_BACKLOG = 1024
_MOST_CONNECTIONS = 2048
_OWN_DESCRIPTORS = 64
"""About what a quiet replica has open. Connections may take half of the rest."""

_GRACE_SECONDS = 0.1
"""A client has this long to send its request before it can lose its place to a newer one."""

_PAUSE_SECONDS = 0.02
_SWEEP_SECONDS = 1.0
_QUIET_SECONDS = 60


def most_connections() -> int:
    return max(4, min(_MOST_CONNECTIONS, (descriptors.limit() - _OWN_DESCRIPTORS) // 2))


@asynccontextmanager
async def accepting(server: web.Server, host: str, port: int) -> AsyncIterator[int]:
    """Hands connections to `server` until the block ends, and gives the port."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(each) for each in await _listen(host, port)]
        listener = _Listener(server)
        tasks = [asyncio.create_task(loop) for loop in (listener.close_overdue(), *map(listener.accept, sockets))]
        try:
            yield sockets[0].getsockname()[1]
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def _listen(host: str, port: int) -> list[socket.socket]:
    """A socket for each of the host's addresses."""
    try:
        bound = await asyncio.get_running_loop().create_server(asyncio.Protocol, host, port, start_serving=False)
        with closing(bound):
            sockets = [each.dup() for each in bound.sockets]
        for each in sockets:
            each.setblocking(False)
            each.listen(_BACKLOG)
    except OSError as error:
        raise WirecoderError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    return sockets


class _Listener:
    def __init__(self, server: web.Server) -> None:
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._crowd = Crowd(most_connections())
        self._starting: set[asyncio.Task[object]] = set()
        self._quiet_until: dict[str, float] = {}

    async def accept(self, listening: socket.socket) -> None:
        while True:
            stopped: asyncio.Future[OSError | None] = self._loop.create_future()
            self._loop.add_reader(listening, self._accept_waiting, listening, stopped)
            try:
                error = await stopped
            finally:
                self._loop.remove_reader(listening)
            if error:
                self._warn(f"cannot accept HTTP connections for now: {error.strerror}")
                self._close_longest_waiting()
                await asyncio.sleep(_PAUSE_SECONDS)
            while self._crowd.is_too_large:
                self._warn(f"more than {self._crowd.most:,} HTTP connections: closing those that are idle or slow")
                await asyncio.sleep(0 if self._close_longest_waiting() else _PAUSE_SECONDS)

    async def close_overdue(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            now = clock.monotonic()
            for connection in [each for each in self._crowd.connections if each.is_overdue(now)]:
                connection.abort()

    def _accept_waiting(self, listening: socket.socket, stopped: asyncio.Future[OSError | None]) -> None:
        """Sets `stopped` once there is one connection too many, or to the error if one cannot be accepted."""
        while not stopped.done():
            try:
                self._start(listening.accept()[0])
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:
                stopped.set_result(error)
            else:
                if self._crowd.is_too_large:
                    stopped.set_result(None)

    def _start(self, client: socket.socket) -> None:
        connection = Connection(self._server, self._crowd, self._loop)
        self._crowd.connections.add(connection)
        task = asyncio.create_task(self._loop.connect_accepted_socket(lambda: connection, client))
        self._starting.add(task)
        task.add_done_callback(partial(self._started, connection, client))

    def _started(self, connection: Connection, client: socket.socket, task: asyncio.Task[object]) -> None:
        self._starting.remove(task)
        if task.cancelled() or task.exception():
            self._crowd.connections.discard(connection)
            client.close()

    def _close_longest_waiting(self) -> bool:
        """False if every connection is new, or is being answered."""
        before = clock.monotonic() - _GRACE_SECONDS
        waiting = (each for each in self._crowd.connections if each.since < before and each.waits_for_client)
        if longest := min(waiting, key=lambda each: each.since, default=None):
            longest.abort()
        return longest is not None

    def _warn(self, message: str) -> None:
        if (now := clock.monotonic()) >= self._quiet_until.get(message, now):
            self._quiet_until[message] = now + _QUIET_SECONDS
            log.warning("%s", message)
