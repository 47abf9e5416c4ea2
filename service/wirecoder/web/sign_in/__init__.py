"""Signing in and out. The form stands at the desk's own address, so a link to any view survives it."""

from functools import partial
from pathlib import Path
from string import Template
from urllib.parse import parse_qs

from aiohttp import web
from msgspec import Struct

from wirecoder.web.replies import CHALLENGE
from wirecoder.web.routes import Nothing, Routes, read_body
from wirecoder.web.session import Sessions
from wirecoder.web.visitor import proxy_name

session_routes = Routes[bool]()
"""Their context is whether the request has a session."""

_FOLDER = Path(__file__).parent
_FORM = Template((_FOLDER / "form.html").read_text("utf-8"))
_STYLE = (_FOLDER / "form.css").read_bytes()


class Session(Struct):
    """`editor` is the name from the sign-on proxy, which every change then carries. If null, editors give their own."""

    editor: str | None
    can_sign_out: bool


@session_routes.get("/v1/desk/session")
async def session(is_signed_in: bool, _: Nothing) -> Session:
    """Who the visitor is."""
    return Session(proxy_name.get(), is_signed_in)


def form(fault: str = "") -> web.Response:
    return web.Response(text=_FORM.substitute(fault=fault), status=401, content_type="text/html", headers=CHALLENGE)


def routes(sessions: Sessions | None) -> list[web.RouteDef]:
    """With no token there are no sessions, and no form."""
    if sessions is None:
        return session_routes.given(False)
    return [
        *session_routes.given_by(sessions.is_open),
        web.post("/", partial(_sign_in, sessions)),
        web.post("/sign-out", partial(_sign_out, sessions)),
        web.get("/sign-in.css", _style),
    ]


async def _sign_in(sessions: Sessions, request: web.Request) -> web.Response:
    # Latin-1 keeps the bytes as they came.
    fields = parse_qs((await read_body(request)).decode("latin-1"), encoding="latin-1")
    if not sessions.is_token(fields.get("token", [""])[0].encode("latin-1").strip()):
        return form("That is not the token. Check it and try again.")
    response = web.Response(status=303, headers={"Location": "./"})
    sessions.open(request, response)
    return response


async def _sign_out(sessions: Sessions, request: web.Request) -> web.Response:
    response = web.Response(status=204)
    sessions.close(request, response)
    return response


async def _style(request: web.Request) -> web.Response:
    return web.Response(body=_STYLE, content_type="text/css", charset="utf-8")
