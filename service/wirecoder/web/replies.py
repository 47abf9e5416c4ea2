"""Every reply is JSON, a refusal too."""

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from wirecoder.errors import BadInput, WirecoderError
from wirecoder.service import Service

SERVICE = web.AppKey("service", Service)


def reply(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def refusal(reason: str, message: str, status: int) -> web.Response:
    return reply({"reason": reason, "message": message}, status)


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except BadInput as error:
        return refusal(error.reason, str(error), 413 if error.reason == "too_large" else 400)
    except WirecoderError as error:
        return refusal("unavailable", str(error), 503)
    except web.HTTPRequestEntityTooLarge as error:
        return refusal("too_large", error.text or error.reason, error.status)
    except web.HTTPClientError as error:
        return refusal(error.reason.lower().replace(" ", "_"), error.text or error.reason, error.status)
