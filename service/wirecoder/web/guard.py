"""Decides who may be answered, from the address that the service listens on and a request's headers."""

from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from wirecoder.web.replies import Refused
from wirecoder.web.session import Sessions

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})

_SIGNING_IN = frozenset({("POST", "/"), ("GET", "/sign-in.css"), ("POST", "/sign-out")})


@lru_cache
def is_loopback(host: str) -> bool:
    """Nothing is looked up, so another name for this machine counts as an outside address."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Guard:
    """`sessions` is None if no token is set."""

    host: str
    sessions: Sessions | None

    def check(self, request: web.Request) -> None:
        """Raises `Refused`. Reads no body."""
        if request.path in OPEN_PATHS:
            return
        if _is_from_another_site(request):
            raise Refused(403, "cross_site", "a page on another site may not use this service")
        if sessions := self.sessions:
            is_signing_in = (request.method, request.path) in _SIGNING_IN
            if not (sessions.is_token(_credential(request)) or sessions.is_open(request) or is_signing_in):
                raise Refused(401, "unauthorized", "sign in, or give the token as `Authorization: Bearer`")
        elif not is_loopback(self.host):
            raise Refused(403, "no_token", "off loopback, only probes and metrics are served without WIRECODER_TOKEN")
        elif not _names_loopback(request.headers.get("Host", "localhost")):
            # A site can point its own name at 127.0.0.1, and its pages are then of the same origin as ours.
            raise Refused(403, "unknown_host", "use localhost or 127.0.0.1; any other name needs WIRECODER_TOKEN")


def _is_from_another_site(request: web.Request) -> bool:
    """Browsers say so in headers that no page can change. Other programs send neither header."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site is None:
        return origin is not None and origin.partition("://")[2].lower() != request.headers.get("Host", "").lower()
    follows_link = (request.method, request.path, request.headers.get("Sec-Fetch-Dest")) == ("GET", "/", "document")
    return site not in ("same-origin", "none") and not follows_link


@lru_cache
def _names_loopback(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit("//" + host_header).hostname or "")
    except ValueError:
        return False


def _credential(request: web.Request) -> bytes:
    """The token may also be the password of Basic, under any name, which is all that some proxies can add."""
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return given.strip().encode(errors="surrogateescape")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(given).partition(b":")[2]
    return b""
