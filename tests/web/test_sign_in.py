"""Sessions, and refusals in words."""

import itertools
import ssl
import subprocess
from contextlib import asynccontextmanager

from aiohttp import ClientSession, DummyCookieJar, web
from aiohttp.test_utils import TestServer

from tests import needs
from tests.browser import open_page
from tests.web.test_guard import TOKEN, client_of
from wirecoder.support import clock
from wirecoder.web import session

SESSION = "/v1/desk/session"


async def cookie_from(client, token=TOKEN):
    response = await client.post("/", data={"token": token}, allow_redirects=False)
    assert (response.status, response.headers["Location"]) == (303, "./")
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


@asynccontextmanager
async def tls_proxy(folder, replicas):
    """Serves the replicas in turn under /news/desk/."""
    key, certificate, turns = folder / "key.pem", folder / "certificate.pem", itertools.cycle(replicas)
    command = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        "-subj",
        "/CN=localhost",
    ]
    subprocess.run([needs.program("openssl"), *command, "-keyout", key, "-out", certificate], check=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)

    async def forward(request):
        address = next(turns) + request.path_qs.removeprefix("/news/desk")
        sent = {"headers": request.headers, "data": await request.read(), "allow_redirects": False}
        async with client.request(request.method, address, **sent) as response:
            return web.Response(status=response.status, headers=response.headers, body=await response.read())

    app = web.Application()
    app.router.add_route("*", "/news/desk/{rest:.*}", forward)
    proxy = TestServer(app)
    await proxy.start_server(ssl=context)
    async with proxy, ClientSession(cookie_jar=DummyCookieJar()) as client:
        yield str(proxy.make_url("/news/desk/"))


async def test_a_browser_signs_in_and_out_of_two_replicas_behind_tls_and_a_prefix(newsroom, tmp_path):
    async with client_of(newsroom, token=TOKEN) as one, client_of(newsroom, token=TOKEN) as other:
        replicas = [str((await each.get("/healthz")).url.origin()) for each in (one, other)]
        async with tls_proxy(tmp_path, replicas) as address, open_page(ignore_https_errors=True) as page:

            async def sign_in(token):
                await page.get_by_label("Token").fill(token)
                async with page.expect_navigation():
                    await page.keyboard.press("Enter")

            async def statuses():
                return [await page.evaluate("fetch('v1/desk/session').then((reply) => reply.status)") for _ in replicas]

            await page.goto(f"{address}#quality")
            await sign_in("sesame")
            assert "not the token" in await page.get_by_role("alert").inner_text()
            await sign_in(f" {TOKEN} ")
            assert (page.url, await statuses()) == (f"{address}#quality", [200, 200])
            (cookie,) = await page.context.cookies()
            assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/news/desk", True, True)

            await page.evaluate("fetch('sign-out', { method: 'POST' })")
            assert await statuses() == [401, 401]


async def test_a_session_ends_with_time_or_the_token_and_cannot_be_lengthened(newsroom, monkeypatch):
    async with client_of(newsroom, token=TOKEN) as client, client_of(newsroom, token="new") as changed:
        cookie = await cookie_from(client)
        assert await (await client.get(SESSION, headers=cookie)).json() == {"editor": None, "can_sign_out": True}
        assert (await changed.get(SESSION, headers=cookie)).status == 401
        for spoilt in (cookie["Cookie"].replace("=", "=9"), cookie["Cookie"].partition("=")[0] + "=é.x"):
            assert (await client.get(SESSION, headers={"Cookie": spoilt})).status == 401
        later = clock.now() + session.LIFETIME
        monkeypatch.setattr(clock, "now", lambda: later)
        assert (await client.get(SESSION, headers=cookie)).status == 401


async def test_a_refusal_says_what_was_expected(newsroom):
    faults = [
        ("search?q=oil&limit=0", None, "limit must be a whole number from 1 to 500"),
        ("clusters?method=best", None, "method must be one of kmeans, linking, seeded"),
        ("story", None, "id is missing"),
        ("try", b"[]", "the request must be a JSON object"),
        ("try", b'{"body": ', "the request is not sound JSON in UTF-8"),
        ("gone", b'["a", ""]', "item 2 must be text of 1 to 1,024 characters"),
        ("vocabulary/split/proposal", b'{"before": [1, 2]}', "item 2 of before must be text of 1 to 1,024 characters"),
        ("nowhere", None, "there is nothing at this address"),
        ("try", None, "this address takes POST, not GET"),
    ]
    async with client_of(newsroom) as client:
        for path, body, expected in faults:
            response = await client.request("POST" if body else "GET", f"/v1/desk/{path}", data=body)
            assert (await response.json())["message"] == expected
