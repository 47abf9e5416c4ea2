"""Idle, half-sent and slow connections cost the service nothing that it needs."""

import asyncio
import os
import re
import resource
import socket
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager

import pytest
from aiohttp import ClientSession, ClientTimeout

from tests.commands import COMMAND
from tests.newsroom import archive, eventually, story
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Settings
from wirecoder.web import connection, listener
from wirecoder.web.app import application, serving

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
STALLS = {
    "silent": b"",
    "half the headers": HEALTH[:-9],
    "half the body": b"POST /v1/stories HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\n{",
    "idle after a reply": HEALTH,
    "replies never read": b"GET /page/desk.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 3000,
}


def stalled(address, sent):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.settimeout(10)
    client.connect(("127.0.0.1", int(address.rpartition(":")[2])))
    client.send(sent)
    return client


@asynccontextmanager
async def server_of(newsroom, monkeypatch, most):
    """Its address, and its open connections."""
    crowd = connection.Crowd(most)
    monkeypatch.setattr(listener, "Crowd", lambda _: crowd)
    service = Service(Settings(newsroom.connection), newsroom.broker)
    async with serving(application(service), "127.0.0.1", 0) as address:
        yield address, crowd.connections


@pytest.fixture
def impatient(monkeypatch):
    for name in ("FIRST_HEADERS_SECONDS", "BODY_SECONDS", "NEXT_HEADERS_SECONDS"):
        monkeypatch.setattr(connection, name, 0.2)
    monkeypatch.setattr(listener, "_SWEEP_SECONDS", 0.02)


@pytest.mark.parametrize("stall", STALLS)
async def test_a_client_that_stalls_is_cut_off(newsroom, monkeypatch, impatient, caplog, stall):
    async with server_of(newsroom, monkeypatch, 10) as (address, connections):
        with stalled(address, STALLS[stall]):
            await eventually(lambda: connections, 10)
            await eventually(lambda: not connections, 10)
    assert not caplog.records


async def test_a_request_that_the_service_is_slow_to_answer_is_never_cut_off(newsroom, monkeypatch, impatient):
    monkeypatch.setattr(newsroom.broker, "publish", lambda _: asyncio.sleep(0.6))
    async with server_of(newsroom, monkeypatch, 2) as (address, _), ClientSession(address) as http:
        answers = await asyncio.gather(*(http.post("/v1/stories", json=story("w-1")) for _ in range(5)))
    assert [answer.status for answer in answers] == [202] * 5


async def test_clients_that_are_never_idle_cannot_keep_a_probe_out(newsroom, monkeypatch):
    async def ask(http, times):
        for _ in range(times):
            async with http.get("/healthz") as response:
                assert response.status == 200

    async with server_of(newsroom, monkeypatch, 2) as (address, _), ClientSession(address) as http:
        busy = [asyncio.create_task(ask(http, 10**9)) for _ in range(6)]
        async with asyncio.timeout(10), ClientSession(address) as probe:
            await ask(probe, 1)
        for task in busy:
            task.cancel()
        await asyncio.wait(busy)


@pytest.mark.skipif(sys.platform != "linux", reason="sets the limits of another process")
async def test_a_service_with_few_descriptors_outlasts_a_crowd_and_having_none_at_all(newsroom, tmp_path):
    await newsroom.import_stories(archive())
    log = tmp_path / "log"
    command = [*COMMAND, "serve", "--data", newsroom.connection.data, "--prefix", newsroom.connection.prefix]
    with ExitStack() as stack:
        limited = ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", *command, "--listen", "127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen(limited, stderr=stack.enter_context(log.open("w"))))
        stack.callback(process.kill)
        await eventually(lambda: "ready, with" in log.read_text() or process.poll())
        address = re.search("listening on (.*)", log.read_text())[1]
        (cache,) = newsroom.connection.data.glob("cache/*/store.sqlite")
        stack.enter_context(opened := cache.open())

        async def serves(story_id):
            async with ClientSession(address, timeout=ClientTimeout(20)) as http:
                for path in ("/healthz", "/metrics"):
                    assert (await http.get(path)).status == 200
            assert (await newsroom.code_one(story(story_id, "topic/oil"))).codes

        for sent in list(STALLS.values())[:4] * 50:
            stack.enter_context(stalled(address, sent))
        await serves("in a crowd")

        resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (3, 128))
        stack.enter_context(stalled(address, HEALTH))
        await newsroom.import_stories(archive(250))
        assert (await newsroom.code_one(story("odd date", "topic/oil", published="3 March 2024"))).codes
        await eventually(lambda: "cannot accept" in log.read_text() and "refit failed" in log.read_text(), 20)
        resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (128, 128))
        await eventually(lambda: "fitted 250 stories" in log.read_text())
        await serves("afterwards")

        assert process.poll() is None and os.fstat(opened.fileno()).st_nlink == 1
        assert not re.search("Traceback|rebuilding", log.read_text()) and log.stat().st_size < 10_000, log.read_text()
