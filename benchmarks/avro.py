"""Stories as Avro in Confluent's wire format, and a schema registry that knows their one schema."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import fastavro

from benchmarks.newsroom import as_fields
from benchmarks.replica import HOST
from wirecoder import Story
from wirecoder.formats.envelopes.confluent_wire import frame

SCHEMA = {
    "type": "record",
    "name": "Story",
    "fields": [{"name": name, "type": "string"} for name in ("id", "headline", "body")],
}
_PARSED = fastavro.parse_schema(SCHEMA)


def avro(story: Story) -> bytes:
    payload = BytesIO()
    fastavro.schemaless_writer(payload, _PARSED, as_fields(story, story.id))
    return frame(1, payload.getvalue())


class _Registry(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(HTTPStatus.OK)
        self.end_headers()
        self.wfile.write(json.dumps({"schema": json.dumps(SCHEMA)}).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def open_registry() -> Iterator[str]:
    """Gives its URL."""
    with ThreadingHTTPServer((HOST, 0), _Registry) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()
