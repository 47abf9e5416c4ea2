"""Every reply but a `Document` is JSON, a refusal too."""

import msgspec
from aiohttp import web

from wirecoder.domain.edit_requests import Clash
from wirecoder.support.errors import BadInput, WirecoderError

CHALLENGE = {"WWW-Authenticate": 'Bearer realm="wirecoder"'}
"""Not Basic, which would have a browser put its own dialog over the page."""

_STATUS_OF_REASON = {"too_large": 413, "unknown_story": 404}


class Refusal(msgspec.Struct):
    """`reason` is for programs, and `message` for people."""

    reason: str
    message: str


class Document(msgspec.Struct):
    """A story in the format that it was sent in."""

    body: bytes
    content_type: str
    headers: dict[str, str]


class Refused(WirecoderError):
    """A request that is at fault in something other than its data."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


def reply(value: object, status: int = 200) -> web.Response:
    if isinstance(value, Document):
        return web.Response(body=value.body, status=status, content_type=value.content_type, headers=value.headers)
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def refusal(error: WirecoderError | web.HTTPClientError) -> web.Response:
    message = str(error)
    match error:
        case web.HTTPClientError():
            status, reason = error.status, error.reason.lower().replace(" ", "_")
            message = _in_words(error)
        case Refused():
            status, reason = error.status, error.reason
        case Clash():
            status, reason = 409, "clash"
        case BadInput():
            status, reason = _STATUS_OF_REASON.get(error.reason, 400), error.reason
        case _:
            status, reason = 503, "unavailable"
    # A message may quote input that is not valid Unicode.
    response = reply(Refusal(reason, message.encode(errors="replace").decode()), status)
    if status == 401:
        response.headers.update(CHALLENGE)
    elif isinstance(error, web.HTTPMethodNotAllowed):
        response.headers["Allow"] = error.headers["Allow"]
    return response


def _in_words(error: web.HTTPClientError) -> str:
    if isinstance(error, web.HTTPMethodNotAllowed):
        return f"this address takes {' or '.join(sorted(error.allowed_methods))}, not {error.method}"
    return "there is nothing at this address" if error.status == 404 else f"refused: {error.reason.lower()}"
