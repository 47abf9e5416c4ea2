"""A keeper of the vocabulary at work. Each reply is held to the OpenAPI description."""

import uuid

import jsonschema

from wirecoder.domain.vocabulary_load import Load
from wirecoder.domain.vocabulary_merge import Entry
from wirecoder.store.vocabulary_loading import load_vocabulary
from wirecoder.web.openapi import describe

OPENAPI = describe()


async def call(room, path, body=None, status=200, **query):
    method, path = "get" if body is None else "post", f"/v1/desk/{path}"
    async with room.http.request(method, path, json=body, params=query) as response:
        answer = await response.json()
    assert response.status in (status if isinstance(status, tuple) else [status]), answer
    described = OPENAPI["paths"][path][method]["responses"]["200" if response.ok else "4XX"]
    schema = described["content"]["application/json"]["schema"]
    jsonschema.Draft202012Validator(schema | {"components": OPENAPI["components"]}).validate(answer)
    return answer


async def page(room, code, **options):
    return await call(room, "vocabulary/code", code=code, **options)


async def request(room, code, **fields):
    return {"id": uuid.uuid4().hex, "code": code, "revision": (await page(room, code))["revision"], **fields}


async def edit(room, kind, code, status=200, **fields):
    return await call(room, f"vocabulary/{kind}", await request(room, code, **fields), status)


async def undo(room, made, status=200):
    return await call(room, "vocabulary/undo", {"id": uuid.uuid4().hex, "undoes": made["id"]}, status)


async def volumes(room):
    return {row["code"]: row["stories"] for row in await call(room, "vocabulary") if row["state"] == "in_use"}


async def load(room, *concepts):
    await load_vocabulary(room.service.store, Load([[Entry(concept) for concept in concepts]]))
    await room.service.store.catch_up()


async def proposed_split(room, code, *parts, **options):
    """The request that accepts the proposal as it is."""
    proposal = await call(room, "vocabulary/split/proposal", {"code": code, "parts": parts, **options})
    stories = [{name: story[name] for name in ("id", "revision", "codes")} for story in proposal["stories"]]
    return {name: proposal[name] for name in ("code", "revision", "parts")} | {
        "id": uuid.uuid4().hex,
        "stories": stories,
    }
