"""A browser's session: a cookie that is signed with the token, so every replica accepts it and none stores it."""

import hmac
from dataclasses import dataclass, field

from aiohttp import web

from wirecoder.support import clock

LIFETIME = 7 * clock.DAY


@dataclass(frozen=True)
class Sessions:
    """A cookie names no path. A browser then keeps it to the folder that set it, whatever prefix a proxy has added."""

    token: str = field(repr=False)

    def is_open(self, request: web.Request) -> bool:
        ends, _, signature = request.cookies.get(self._cookie, "").partition(".")
        return hmac.compare_digest(_raw(signature), _raw(self._signed(ends))) and clock.now() < int(ends)

    def open(self, request: web.Request, response: web.StreamResponse) -> None:
        ends = str(clock.now() + LIFETIME)
        self._set(request, response, f"{ends}.{self._signed(ends)}", LIFETIME // 1000)

    def close(self, request: web.Request, response: web.StreamResponse) -> None:
        self._set(request, response, "", 0)

    def is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, _raw(self.token))

    @property
    def _cookie(self) -> str:
        """Cookies ignore ports, so two services on one host need two names. Few letters tell nothing of the token."""
        return f"wirecoder-{self._signed('name')[:3]}"

    def _signed(self, text: str) -> str:
        return hmac.new(_raw(self.token), _raw(f"session {text}"), "sha256").hexdigest()

    def _set(self, request: web.Request, response: web.StreamResponse, value: str, seconds: int) -> None:
        """The browser's `Origin` says whether it reached us by TLS, which a proxy hides."""
        secure = request.headers.get("Origin", "").startswith("https://")
        response.set_cookie(self._cookie, value, max_age=seconds, path="", secure=secure, httponly=True, samesite="Lax")


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
