"""Describes the HTTP interface. `python -m wirecoder.web.openapi > schemas/openapi.json` brings the file up to date."""

import json
from importlib.metadata import version
from typing import Any

import msgspec

from wirecoder.web import api, desk_api, sign_in
from wirecoder.web.keeper import api as keeper_api
from wirecoder.web.probes import Health, Readiness
from wirecoder.web.replies import Document, Refusal
from wirecoder.web.routes import Endpoint

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_ROUTES = (api.routes, desk_api.routes, desk_api.suspects_routes, keeper_api.routes, sign_in.session_routes)


def describe() -> Json:
    endpoints = [endpoint for routes in _ROUTES for endpoint in routes.endpoints]
    bodies = [each.takes for each in endpoints if each.method == "POST"]
    types = [Refusal, Health, Readiness, *bodies, *(each.gives for each in endpoints if each.gives is not Document)]
    _, components = msgspec.json.schema_components(types, ref_template=_REFERENCE)
    metrics = {"200": {"description": "Prometheus text.", "content": {"text/plain": {"schema": {"type": "string"}}}}}
    probes = {
        "/healthz": ("Whether every loop is making progress.", _either_way(Health)),
        "/readyz": ("Whether a story can be coded now.", _either_way(Readiness)),
        "/metrics": ("The service's metrics.", metrics),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "wirecoder", "version": version("wirecoder")},
        "security": [{}, {"bearer": []}, {"basic": []}],
        "paths": {
            **{
                path: {each.method.lower(): _operation(each) for each in endpoints if each.path == path}
                for path in (each.path for each in endpoints)
            },
            **{
                path: {"get": {"operationId": path[1:], "summary": summary, "security": [], "responses": responses}}
                for path, (summary, responses) in probes.items()
            },
        },
        "components": {
            "schemas": components,
            "securitySchemes": {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")},
        },
    }


def _operation(endpoint: Endpoint) -> Json:
    operation: Json = {"operationId": endpoint.function.__name__, "summary": endpoint.function.__doc__}
    if endpoint.method == "POST":
        operation["requestBody"] = {"required": True, "content": _content(endpoint.takes)}
    else:
        query = msgspec.json.schema(endpoint.takes)["$defs"][endpoint.takes.__name__]
        operation["parameters"] = [
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    operation["responses"] = {
        str(endpoint.status): {"description": "Done.", "content": _content(endpoint.gives)},
        "4XX": {"description": "The request is at fault.", "content": _content(Refusal)},
        "503": {"description": "Not ready, or the broker is away. Try again.", "content": _content(Refusal)},
    }
    return operation


def _either_way(kind: object) -> Json:
    return {
        status: {"description": text, "content": _content(kind)} for status, text in (("200", "Yes."), ("503", "No."))
    }


def _content(kind: object) -> Json:
    if kind is Document:
        return {"*/*": {}}
    (schema,), _ = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    return {"application/json": {"schema": schema}}


if __name__ == "__main__":
    print(json.dumps(describe(), indent=2))
