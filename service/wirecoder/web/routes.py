"""Endpoints are typed functions. Their annotations check each request, and describe it in the OpenAPI file."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, TypeVar, get_origin, get_type_hints

import msgspec
from aiohttp import web

from wirecoder.domain import limits
from wirecoder.support.errors import BadInput
from wirecoder.web.expectations import explained
from wirecoder.web.replies import Refused, reply

Context = TypeVar("Context")
Function = TypeVar("Function", bound=Callable[..., Awaitable[object]])

_TOO_LARGE = f"a request may hold at most {limits.MESSAGE_BYTES:,} bytes"


class Nothing(msgspec.Struct):
    """What a GET with no parameters takes."""


@dataclass(frozen=True)
class Endpoint:
    """`takes` is read from the query of a GET, or the JSON body of a POST. A `raw` function reads the body itself."""

    method: str
    path: str
    function: Callable[[Any, Any], Awaitable[object]]
    takes: Any
    gives: Any
    status: int
    raw: bool

    async def handle(self, context: object, request: web.Request) -> web.Response:
        body = await read_body(request) if self.method == "POST" else None
        return reply(await self.function(context, body if self.raw else self._read(request, body)), self.status)

    def _read(self, request: web.Request, body: bytes | None) -> object:
        try:
            if body is None:
                return msgspec.json.decode(self._query(request), type=self.takes, strict=False)
            return msgspec.json.decode(body, type=self.takes)
        except msgspec.ValidationError as error:
            raise BadInput(explained(error, self.takes)) from None
        except (ValueError, RecursionError):
            raise BadInput("the request is not sound JSON in UTF-8", "malformed") from None

    def _query(self, request: web.Request) -> bytes:
        """As a JSON object. An empty parameter, as a form sends it, is one that was not given."""
        query, kinds = {}, _kinds(self.takes)
        for field in msgspec.structs.fields(self.takes):
            if given := [value for value in request.query.getall(field.encode_name, ()) if value]:
                query[field.encode_name] = given if get_origin(kinds[field.name]) is list else given[-1]
        return msgspec.json.encode(query)


class Routes(Generic[Context]):
    """Functions of a context, such as the service, and of what was asked."""

    def __init__(self) -> None:
        self.endpoints: list[Endpoint] = []

    def get(self, path: str) -> Callable[[Function], Function]:
        return partial(self._declare, "GET", path, 200, None)

    def post(self, path: str, status: int = 200, *, raw: object = None) -> Callable[[Function], Function]:
        """`raw` is the type that the body stands for, where the function takes it as bytes."""
        return partial(self._declare, "POST", path, status, raw)

    def given(self, context: Context) -> list[web.RouteDef]:
        return [web.route(each.method, each.path, partial(each.handle, context)) for each in self.endpoints]

    def given_by(self, context_of: Callable[[web.Request], Context]) -> list[web.RouteDef]:
        """For a context that depends on the request."""

        async def handle(endpoint: Endpoint, request: web.Request) -> web.Response:
            return await endpoint.handle(context_of(request), request)

        return [web.route(each.method, each.path, partial(handle, each)) for each in self.endpoints]

    def _declare(self, method: str, path: str, status: int, raw: object, function: Function) -> Function:
        _, takes, gives = get_type_hints(function, include_extras=True).values()
        self.endpoints.append(Endpoint(method, path, function, raw or takes, gives, status, raw is not None))
        return function


_kinds = cache(get_type_hints)


async def read_body(request: web.Request) -> bytes:
    """What is declared too large is refused unread, and the rest as soon as it passes the limit."""
    if request.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise Refused(415, "compressed", "send the body as it is, with no Content-Encoding")
    try:
        if request.content.is_eof():  # As most do, it came with its headers.
            if len(body := request.content.read_nowait()) <= limits.MESSAGE_BYTES:
                return body
        elif (request.content_length or 0) <= limits.MESSAGE_BYTES:
            return await request.read()
    except web.HTTPRequestEntityTooLarge:
        pass
    except (web.RequestPayloadError, ConnectionError):
        raise BadInput("the body was cut short", "malformed") from None
    raise BadInput(_TOO_LARGE, "too_large")
