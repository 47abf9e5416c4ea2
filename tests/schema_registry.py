"""A stand-in for a schema registry, on loopback, and Confluent's own serialisers to go with it."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from wirecoder.brokers.connection import RegistryAccess
from wirecoder.brokers.schema_registry import SchemaRegistry
from wirecoder.domain.registered_schema import Reference, RegisteredSchema
from wirecoder.formats.envelopes.protoc import compile_schema


@contextmanager
def json_server(answer, tls=None):
    """Gives its URL. `answer` takes the request and its body, and gives a status and a document."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, document = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            body = json.dumps(document).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            if 300 <= status < 400:
                self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class StandIn:
    """`fault` is an answer to give to everything. A subject that is `frozen` takes no second version."""

    def __init__(self):
        self.url = self.fault = self.authorization = None
        self.schemas, self.subjects, self.frozen, self.asked = [], {}, set(), []

    def answer(self, request, body):
        path = urlsplit(request.path).path
        self.asked.append(path)
        if self.fault:
            return self.fault
        if self.authorization and request.headers["Authorization"] != self.authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if found := re.fullmatch(r"/schemas/ids/(\d+)", path):
            known = 0 < int(found[1]) <= len(self.schemas)
            return (200, self.schemas[int(found[1]) - 1]) if known else (404, {"error_code": 40403})
        if not (found := re.fullmatch(r"/subjects/([^/]+)(/versions)?(?:/(\d+))?", path)):
            return 404, {"error_code": 404}
        subject, registers, version = unquote(found[1]), found[2], found[3]
        versions = self.subjects.setdefault(subject, [])
        if version:
            schema = versions[int(version) - 1] if int(version) <= len(versions) else None
        else:
            schema = {key: value for key, value in json.loads(body).items() if value and value != "AVRO"}
        if schema not in versions:
            if version or not registers:
                return 404, {"error_code": 40402 if version else 40403}
            if versions and subject in self.frozen:
                return 409, {"error_code": 409, "message": "incompatible with an earlier schema"}
            versions.append(schema)
            self.schemas += [schema] * (schema not in self.schemas)
        return 200, schema | {
            "subject": subject,
            "version": versions.index(schema) + 1,
            "id": self.schemas.index(schema) + 1,
        }

    def client(self, **access):
        """wirecoder's."""
        return SchemaRegistry(RegistryAccess(self.url, **access))


@contextmanager
def open_registry(tls=None):
    registry = StandIn()
    with json_server(registry.answer, tls) as registry.url:
        yield registry


def message_class(name, text, **imports):
    """As protoc would generate it. Each import is given by its name without `.proto`."""
    references = [Reference(f"{path}.proto", "", 1, RegisteredSchema("PROTOBUF", it)) for path, it in imports.items()]
    pool = DescriptorPool()
    for file in compile_schema(RegisteredSchema("PROTOBUF", text, tuple(references))):
        pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(name))


class Confluent:
    """A producer's and a consumer's side of the wire format, by Confluent's library alone."""

    def __init__(self, url, topic="stories"):
        self.client = SchemaRegistryClient({"url": url})
        self._context = SerializationContext(topic, "value")

    def register(self, subject, kind, schema, *references):
        """Each reference is a name and a subject. Gives the first five bytes of a message."""
        return b"\0" + self.client.register_schema(subject, _schema(kind, schema, references)).to_bytes(4)

    def avro(self, schema, record, *references):
        return AvroSerializer(self.client, _schema("AVRO", schema, references))(record, self._context)

    def json(self, schema, record, *references):
        schema = _schema("JSON", {"title": "Story"} | schema, references)
        return JSONSerializer(schema, self.client)(record, self._context)

    def protobuf(self, message):
        return ProtobufSerializer(type(message), self.client)(message, self._context)

    def read_avro(self, value, reader_schema=None):
        return AvroDeserializer(self.client, reader_schema and json.dumps(reader_schema))(value, self._context)

    def read_json(self, value):
        return JSONDeserializer(None, schema_registry_client=self.client)(value, self._context)

    def read_protobuf(self, value, kind):
        return ProtobufDeserializer(kind, {}, self.client)(value, self._context)


def _schema(kind, schema, references):
    links = [SchemaReference(name, subject, 1) for name, subject in references]
    return Schema(schema if kind == "PROTOBUF" else json.dumps(schema), kind, links)
