"""Every reply is JSON, a refusal too."""

import msgspec
from aiohttp import web

from wirecoder.support.errors import BadInput, WirecoderError

_STATUS_OF_REASON = {"too_large": 413, "unknown_story": 404}


class Refusal(msgspec.Struct):
    """`reason` is for programs, and `message` for people."""

    reason: str
    message: str


class Refused(WirecoderError):
    """A request that is at fault in something other than its data."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


def reply(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def refusal(error: WirecoderError | web.HTTPClientError) -> web.Response:
    match error:
        case web.HTTPClientError():
            status, reason = error.status, error.reason.lower().replace(" ", "_")
        case Refused():
            status, reason = error.status, error.reason
        case BadInput():
            status, reason = _STATUS_OF_REASON.get(error.reason, 400), error.reason
        case _:
            status, reason = 503, "unavailable"
    # A message may quote input that is not valid Unicode.
    response = reply(Refusal(reason, str(error).encode(errors="replace").decode()), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Basic realm="wirecoder", charset="UTF-8"'
    elif isinstance(error, web.HTTPMethodNotAllowed):
        response.headers["Allow"] = error.headers["Allow"]
    return response
