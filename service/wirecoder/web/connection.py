"""One client's connection, for the refusals that are made before there is a request to route."""

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.http_exceptions import LineTooLong

from wirecoder.support.errors import BadInput
from wirecoder.web.replies import refusal


class Connection(web.RequestHandler):
    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: BaseException | None = None, message: str | None = None
    ) -> web.StreamResponse:
        """aiohttp would quote the line at fault, in the reply and in the log. It may hold the token, or a story."""
        if not isinstance(exc, HttpProcessingError):
            return super().handle_error(request, status, exc, message)
        if isinstance(exc, LineTooLong):
            why = f"the address or a header is longer than {self.max_line_size:,} bytes: send long text in a POST"
        else:
            why = "the request is not sound HTTP: look for a stray line ending in its address or a header"
        response = refusal(BadInput(why, "malformed"))
        response.force_close()
        return response
