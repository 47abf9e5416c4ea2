"""The desk's page: files that are served as they are written."""

from functools import partial
from pathlib import Path

from aiohttp import web

_FOLDER = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def pages() -> list[web.RouteDef]:
    """A route for each file, so that no part of a request ever becomes a path."""
    return [
        web.get(_path_of(file), partial(_send, file.read_bytes(), kind))
        for file in _FOLDER.rglob("*")
        if (kind := _TYPES.get(file.suffix))
    ]


def _path_of(file: Path) -> str:
    return "/" if file.name == "index.html" else f"/page/{file.relative_to(_FOLDER).as_posix()}"


async def _send(content: bytes, kind: str, request: web.Request) -> web.Response:
    return web.Response(body=content, content_type=kind, charset="utf-8")
