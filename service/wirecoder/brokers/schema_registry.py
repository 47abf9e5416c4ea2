"""A client for the REST API of Confluent's schema registry, which other registries offer too."""

import json
from typing import Any
from urllib.parse import quote

import msgspec

from wirecoder.brokers.connection import RegistryAccess
from wirecoder.brokers.endpoint import Answer, Endpoint, basic_login
from wirecoder.domain.registered_schema import Incompatible, InvalidSchema, Reference, RegisteredSchema
from wirecoder.support import clock
from wirecoder.support.errors import BadInput, Unavailable, WirecoderError
from wirecoder.support.tls import tls_context

_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"

_NOT_FOUND = (40401, 40402, 40403)
"""The registry's codes for a missing subject, version and schema. A bare 404 comes from a wrong URL or a proxy."""

_INVALID_SCHEMA = 42201

_UNKNOWN_SECONDS = 2
"""How long an id is taken to be unknown, so that a page of such messages asks once."""

_DEEPEST_REFERENCE = 32


class _Link(msgspec.Struct):
    name: str
    subject: str
    version: int


class _Stored(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str | None = None
    references: list[_Link] | None = None


class SchemaRegistry:
    """The `Registry` protocol. A schema never changes, so each is fetched once and then outlasts any outage."""

    def __init__(self, access: RegistryAccess) -> None:
        tls = tls_context("--schema-registry", access.ca_file, access.cert_file, access.key_file, access.key_password)
        endpoints = [Endpoint("the schema registry", url, tls) for url in access.urls.split(",")]
        self._endpoints = [(endpoint, _headers(access, endpoint)) for endpoint in endpoints]
        self._schemas: dict[int, RegisteredSchema] = {}
        self._versions: dict[tuple[str, int], RegisteredSchema] = {}
        self._ids: dict[tuple[str, RegisteredSchema], int] = {}
        self._unknown: set[int] = set()
        self._unknown_until = 0.0

    def schema(self, schema_id: int) -> RegisteredSchema:
        if schema := self._schemas.get(schema_id):
            return schema
        if clock.monotonic() > self._unknown_until:
            self._unknown, self._unknown_until = set(), clock.monotonic() + _UNKNOWN_SECONDS
        if schema_id in self._unknown or not (schema := self._fetch(f"schemas/ids/{schema_id}")):
            self._unknown.add(schema_id)
            raise BadInput(f"the schema registry has no schema with the id {schema_id}", "unknown_schema")
        self._schemas[schema_id] = schema
        return schema

    def id_of(self, subject: str, schema: RegisteredSchema) -> int:
        if (subject, schema) not in self._ids:
            links = [{"name": it.name, "subject": it.subject, "version": it.version} for it in schema.references]
            body = {"schemaType": schema.kind, "schema": schema.text, "references": links}
            path = f"subjects/{quote(subject, safe='')}"
            # Looking first lets a user who may only read use a schema that someone else has registered.
            status, fields = self._ask(path, body)
            if status != 200:
                status, fields = self._ask(f"{path}/versions", body)
            if status != 200 or type(fields.get("id")) is not int:
                is_invalid = fields.get("error_code") == _INVALID_SCHEMA
                refusal = Incompatible if status == 409 else InvalidSchema if is_invalid else Unavailable
                raise refusal(f"the schema registry refuses our schema for {subject}: {fields.get('message')!s:.300}")
            self._ids[subject, schema] = fields["id"]
        return self._ids[subject, schema]

    def _fetch(self, path: str, depth: int = 0) -> RegisteredSchema | None:
        status, fields = self._ask(path)
        if status == 404:
            return None
        try:
            stored = msgspec.convert(fields, _Stored)
        except msgspec.ValidationError:
            raise Unavailable(f"the schema registry's answer for {path} is no schema: check its URL") from None
        references = tuple(self._reference(link, depth + 1) for link in stored.references or ())
        return RegisteredSchema(stored.schema_type or "AVRO", stored.schema, references)

    def _reference(self, link: _Link, depth: int) -> Reference:
        if depth > _DEEPEST_REFERENCE:
            raise BadInput(f"the schema's references go more than {_DEEPEST_REFERENCE} deep", "unknown_schema")
        # A version that was deleted is still needed by the messages that were written with it.
        path = f"subjects/{quote(link.subject, safe='')}/versions/{link.version}?deleted=true"
        if not (schema := self._versions.get((link.subject, link.version)) or self._fetch(path, depth)):
            raise BadInput(f"the schema registry has no version {link.version} of {link.subject}", "unknown_schema")
        self._versions[link.subject, link.version] = schema
        return Reference(link.name, link.subject, link.version, schema)

    def _ask(self, path: str, body: dict[str, Any] | None = None) -> Answer:
        """The first answer that is about the request. Whichever address gives it is asked first next time."""
        endpoints, content = self._endpoints, None if body is None else json.dumps(body).encode()
        for at, (endpoint, headers) in enumerate(endpoints):
            try:
                answer = _checked(endpoint.ask(path, headers, content), endpoint, path)
            except Unavailable as error:
                outage = error
            else:
                self._endpoints = endpoints[at:] + endpoints[:at]
                return answer
        raise outage


def _checked(answer: Answer, endpoint: Endpoint, path: str) -> Answer:
    status, fields = answer
    if status in (200, 409, 422) or (status == 404 and fields.get("error_code") in _NOT_FOUND):
        return answer
    if status == 401:
        raise Unavailable(f"{endpoint.name} refused the login: check its user and password, or its token")
    if status == 403:
        raise Unavailable(f"{endpoint.name} forbids this user {path}")
    raise Unavailable(f"{endpoint.name} answered {status} for {path}" + (": check its URL" if status < 429 else ""))


def _headers(access: RegistryAccess, endpoint: Endpoint) -> dict[str, str]:
    headers = {"Accept": f"{_MEDIA_TYPE}, application/json", "Content-Type": _MEDIA_TYPE}
    if bool(access.username) != bool(access.password):
        raise WirecoderError("--schema-registry-username and --schema-registry-password need each other")
    # A secret that was made from a file ends in a newline.
    login = (access.username, access.password.rstrip("\r\n")) if access.username and access.password else endpoint.login
    if token := (access.token or "").strip():
        if login or not (token.isascii() and token.isprintable()):
            raise WirecoderError("--schema-registry-token must be one line, and takes the place of a user and password")
        return headers | {"Authorization": f"Bearer {token}"}
    return headers | {"Authorization": basic_login(*login)} if login else headers
