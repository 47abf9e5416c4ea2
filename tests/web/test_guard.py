"""The rules for outside addresses are tried on a loopback socket, with settings that name such an address."""

import asyncio
import gzip
from base64 import b64encode
from contextlib import asynccontextmanager

import pytest
from aiohttp import ClientSession

from wirecoder.domain import limits
from wirecoder.runtime.service import Service
from wirecoder.runtime.settings import Settings
from wirecoder.web.app import application, serving

STORY = b'{"id": "w-1", "headline": "Cocoa"}'
TOKEN = "sésame ouvre-toi"


@asynccontextmanager
async def client_of(newsroom, **settings):
    service = Service(Settings(newsroom.connection, **settings), newsroom.broker)
    async with serving(application(service), "127.0.0.1", 0) as address, ClientSession(address) as client:
        yield client


async def send(client, headers=None, data=STORY):
    async with client.post("/v1/stories", data=data, headers=headers) as response:
        return response.status, (await response.json()).get("reason")


async def sent(newsroom):
    return sum((await newsroom.broker.end_offsets(newsroom.topics.stories)).values())


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded", "text/plain", "no/such"])
@pytest.mark.parametrize("host", ["localhost:8480", "LOCALHOST", "127.0.0.1:9", "[::1]:8480"])
async def test_a_program_on_loopback_needs_nothing(newsroom, kind, host):
    async with client_of(newsroom) as client:
        assert await send(client, {"Content-Type": kind, "Host": host}) == (202, None)


@pytest.mark.parametrize("host", ["news.example", "localhost.example", "127.0.0.1.example:8480", "0.0.0.0", "[::1"])
async def test_another_name_for_loopback_is_refused(newsroom, host):
    async with client_of(newsroom) as client:
        headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        assert await send(client, headers) == (403, "unknown_host")
    assert not await sent(newsroom)


@pytest.mark.parametrize("token", [None, TOKEN])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://news.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
async def test_another_site_is_refused_even_when_the_browser_is_signed_in(newsroom, headers, token):
    async with client_of(newsroom, token=token) as client:
        headers = headers | {"Host": "localhost:8480", "Authorization": f"Bearer {TOKEN}"}
        assert await send(client, headers) == (403, "cross_site")
        assert (await client.get("/v1/desk/wire", headers=headers)).status == 403
    assert not await sent(newsroom)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "desk.example"])
async def test_off_loopback_and_without_a_token_only_probes_are_served(newsroom, host):
    async with client_of(newsroom, host=host) as client:
        assert await send(client, {"Authorization": "Bearer "}) == (403, "no_token")
        paths = ["/", "/page/desk.js", "/v1/desk/wire", "/nowhere", "/healthz", "/metrics", "/readyz"]
        assert [(await client.get(path)).status for path in paths] == [403, 403, 403, 403, 200, 200, 503]


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
async def test_a_token_is_needed_wherever_one_is_set(newsroom, host):
    async with client_of(newsroom, host=host, token=TOKEN) as client:
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", TOKEN, "Basic é", f"Basic {b64encode(b'ann:no').decode()}"):
            assert await send(client, {"Authorization": wrong}) == (401, "unauthorized")
        assert (await client.get("/")).headers["WWW-Authenticate"].startswith("Bearer")
        assert (await client.get("/healthz")).status == 200
        assert not await sent(newsroom)

        for right in (f"Bearer {TOKEN}", f"Basic {b64encode(f'ann:{TOKEN}'.encode()).decode()}"):
            headers = {"Authorization": right, "Host": "desk.example", "Origin": "https://desk.example"}
            assert await send(client, headers) == (202, None)


async def test_a_compressed_body_is_refused(newsroom):
    async with client_of(newsroom) as client:
        for data in (gzip.compress(STORY), b"not gzip"):
            assert await send(client, {"Content-Encoding": "gzip"}, data) == (415, "compressed")


async def test_a_body_declared_too_large_is_refused_before_it_is_sent(newsroom):
    async with client_of(newsroom) as client:
        port = (await client.get("/healthz")).url.port
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"POST /v1/stories HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n")
        assert b" 413 " in await reader.readline()
        writer.close()


async def test_a_body_of_no_declared_length_is_refused_at_the_limit(newsroom):
    async def chunks():
        for _ in range(2 * limits.MESSAGE_BYTES // 2**16):
            yield b" " * 2**16

    async with client_of(newsroom) as client:
        assert await send(client, data=chunks()) == (413, "too_large")


async def test_a_wrong_path_or_method_gets_a_reason(newsroom):
    async with client_of(newsroom) as client:
        assert (await (await client.get("/nowhere")).json())["reason"] == "not_found"
        response = await client.get("/v1/classify")
        assert (response.status, response.headers["Allow"]) == (405, "POST")
