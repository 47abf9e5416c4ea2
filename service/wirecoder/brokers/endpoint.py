"""A service beside Kafka that speaks JSON over HTTP: a schema registry, or an identity provider."""

import base64
import json
import ssl
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPErrorProcessor, HTTPSHandler, Request, build_opener

from wirecoder.domain import limits
from wirecoder.support.errors import Unavailable, WirecoderError

_SECONDS = 4
"""Less than a connection to Kafka is given, which may have to wait for a token."""


class Answer(NamedTuple):
    """`fields` is empty unless the body is a JSON object."""

    status: int
    fields: dict[str, Any]


class _AnyStatus(HTTPErrorProcessor):
    """Hands every response back. In particular it follows no redirect, which would take the password elsewhere."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


class Endpoint:
    """`url` is safe to log. `login` is the user and password that were written in it, if any."""

    def __init__(self, what: str, url: str, tls: ssl.SSLContext) -> None:
        try:
            parts = urlsplit(url.strip())
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii()
        except ValueError:
            is_sound = False
        if not is_sound or "@" in parts.path + parts.query + parts.fragment or " " in url.strip():
            raise WirecoderError(f"the address of {what} must be a URL, such as https://HOST:PORT")
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self.name = f"{what} at {self.url}"
        self.login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
        self._opener = build_opener(_AnyStatus, HTTPSHandler(context=tls))

    def ask(self, path: str, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
        """A GET, or with a body a POST. Blocks, and raises `Unavailable` if there is no answer."""
        url = f"{self.url.rstrip('/')}/{path}" if path else self.url
        try:
            with self._opener.open(Request(url, body, dict(headers)), timeout=_SECONDS) as response:
                status, content = response.status, response.read(limits.RECORD_BYTES)
        except (OSError, HTTPException) as error:
            raise Unavailable(self._explain(getattr(error, "reason", None), error)) from None
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError):
            fields = None
        return Answer(status, fields if isinstance(fields, dict) else {})

    def _explain(self, reason: object, error: Exception) -> str:
        match cause := reason if isinstance(reason, Exception) else error:
            case ssl.SSLCertVerificationError():
                return f"{self.name} has a certificate that is not trusted: {cause.verify_message}"
            case TimeoutError():
                return f"cannot reach {self.name}: no answer in {_SECONDS} s"
            case ssl.SSLError() | ConnectionResetError() | BrokenPipeError() | HTTPException():
                return f"{self.name} hung up: check whether it wants TLS or a client certificate"
        return f"cannot reach {self.name}: {getattr(cause, 'strerror', None) or cause}"


def basic_login(user: str, password: str) -> str:
    """The value of an `Authorization` header."""
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
