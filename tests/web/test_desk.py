"""The desk's endpoints, each reply held to the OpenAPI file."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import pytest

from tests.newsroom import archive, coded, eventually, story
from wirecoder.runtime.settings import Role
from wirecoder.support import clock
from wirecoder.web.openapi import describe

OPENAPI = json.loads((Path(__file__).parents[2] / "schemas/openapi.json").read_text())


async def call(room, path, body=None, status=200, **query):
    method, path = "get" if body is None else "post", f"/v1/desk/{path}"
    async with room.http.request(method, path, json=body, params=query) as response:
        answer = await response.json()
    assert response.status == status, answer
    described = OPENAPI["paths"][path][method]["responses"]["4XX" if status >= 400 else str(status)]
    jsonschema.validate(
        answer, described["content"]["application/json"]["schema"] | {"components": OPENAPI["components"]}
    )
    return answer


def ids(cards):
    return [card["id"] for card in cards]


def codes(card):
    return {code["code"]: code["by"] for code in card["codes"]}


def test_the_openapi_file_is_current():
    assert json.loads(json.dumps(describe())) == OPENAPI, "run: python -m wirecoder.web.openapi > schemas/openapi.json"


async def test_an_editor_reviews_corrects_searches_and_undoes(either_newsroom):
    room = either_newsroom
    await room.import_stories([each | {"published": f"2020-01-{n % 9 + 1:02}"} for n, each in enumerate(archive())])
    await room.start(audit_share=1)
    await room.code(story("a", "topic/oil", "place/south"))

    (card,) = await call(room, "review")
    assert {code["confidence"] for code in card["codes"]} == {None} and "audit" not in json.dumps(card)
    whole = await call(room, "story", id="a")
    assert all(code["terms"] and code["precedents"] and code["confidence"] for code in whole["codes"])
    assert [each["code"] for each in await call(room, "codes", q="coc")] == ["topic/cocoa"]

    said = {"story_id": "a", "remove": ["place/south"], "editor": "night-desk", "correction_id": "c"}
    await call(room, "corrections", [said], 202)
    await room.until_state("a", "coded")
    assert await call(room, "review") == []
    assert [code["code"] for code in (await call(room, "wire"))[0]["codes"]] == ["topic/oil"]
    assert (await call(room, "quality"))["schemes"]["place"]["precision"] == 0

    found = await call(room, "search", like="a", code="topic/oil", since="2020-01-02", until="2020-01-02", limit=50)
    assert sorted(ids(found)) == sorted(f"old-{n}" for n in range(1, 90, 9))
    assert [each["similarity"] for each in found] == sorted((each["similarity"] for each in found), reverse=True)

    assert await call(room, "undo", {"editor": "night-desk", "since": "2020-01-01T00:00:00Z"}) == {"undone": 1}
    assert [event["correction"]["undone"] for event in await call(room, "history")] == [True]
    assert ids(await call(room, "review")) == ["a"]


async def test_held_stories_show_only_for_review_and_killed_ones_nowhere(running, monkeypatch):
    embargo = datetime.now(UTC) + timedelta(hours=1)
    first = story("e", "topic/oil", headline="zebrafish merger")
    await running.code(first, story("k", "topic/oil", headline="zebrafish libel"))
    await running.correct(*({"story_id": each, "confirm": True} for each in "ek"))
    cites = await running.code_one(first | {"id": "cites", "headline": "merger"})
    assert "e" in cites.codes[0].neighbours

    await running.code(
        first | {"id": "e2", "replaces": "e", "embargo_until": embargo},
        story("w", "topic/oil", headline="zebrafish scoop", status="withheld"),
        {"id": "k", "status": "canceled"},
    )
    everywhere_else = [
        await call(running, "wire"),
        await call(running, "story", id="cites"),
        await call(running, "search", q="zebrafish crude"),
        await call(running, "search", like="cites"),
        await call(running, "try", {"headline": "merger", "body": first["body"]}),
        await call(running, "clusters"),
        await call(running, "history"),
    ]
    assert "zebrafish" not in json.dumps(everywhere_else)
    for hidden in ("e", "e2", "w", "k"):
        await call(running, "story", status=404, id=hidden)
        await call(running, "search", status=404, like=hidden)
    assert ("w", "withheld") in [(card["id"], card["hold"]) for card in await call(running, "review")]
    await call(running, "review/story", status=404, id="k")

    await running.until_state("e2", "held")
    monkeypatch.setattr(clock, "now", lambda: clock.milliseconds(embargo))
    await running.until_state("e2", "coded")
    assert ids(await call(running, "search", q="zebrafish")) == ["e2"]


async def test_a_draft_is_read_as_a_story_from_the_wire_is(running):
    clean = story("draft", "topic/oil")["body"]
    pasted = await call(running, "try", {"body": f"<p class='cocoa beans harvest'>{clean}</p>"})
    assert (pasted["body"], codes(pasted)) == (clean, {"topic/oil": "model"})


async def test_a_bad_request_gets_its_reason(newsroom):
    await newsroom.start(start_empty=True)
    for path, body, query in [
        ("wire", None, {"limit": "many"}),
        ("search", None, {}),
        ("search", None, {"q": "x", "since": "yesterday"}),
        ("clusters", None, {"method": "magic"}),
        ("corrections", [{"story_id": "a"}], {}),
        ("corrections", [{"story_id": "a", "add": ["  "]}], {}),
        ("undo", {"editor": "night-desk"}, {}),
    ]:
        assert (await call(newsroom, path, body, 400, **query))["reason"] == "invalid"


@pytest.mark.parametrize(("role", "status"), [(Role.CODE, 404), (Role.DESK, 200)])
async def test_only_the_desk_role_serves_the_desk_and_every_role_the_api(newsroom, role, status):
    await newsroom.start(start_empty=True, roles=frozenset({role}))
    for path in ("/", "/v1/desk/wire"):
        async with newsroom.http.get(path) as response:
            assert response.status == status
    async with newsroom.http.post("/v1/classify", json={"id": "a", "body": "words"}) as response:
        assert (await response.json())["reason"] == "empty_index"


async def test_stories_and_corrections_can_be_posted(newsroom):
    await newsroom.start(start_empty=True)
    for path, body in (
        ("/v1/stories", story("a", "topic/oil")),
        ("/v1/corrections", {"story_id": "a", "codes": ["x"]}),
    ):
        async with newsroom.http.post(path, json=body) as response:
            assert (response.status, await response.json()) == (202, {"accepted": ["a"]})
    assert (await eventually(newsroom.stored))["a"].codes == ["x"]


@pytest.mark.parametrize("undone_first", [True, False])
async def test_undo_reaches_past_a_later_version(running, undone_first):
    sent, more = story("a", "topic/oil", "place/south"), {"story_id": "a", "add": ["topic/x"]}
    await running.code(sent)
    await running.correct({"story_id": "a", "add": ["topic/junk"], "remove": ["place/south"], "correction_id": "slip"})
    await running.code(sent | {"version": 2, "headline": "update"})
    if not undone_first:
        await running.correct(more)
    await call(running, "undo", {"correction_id": "slip"})
    assert codes(await call(running, "story", id="a")).keys() - {"topic/x"} == {"topic/oil", "place/south"}
    if undone_first:
        await running.correct(more)
    assert running.stored()["a"].codes == ["place/south", "topic/oil", "topic/x"]


async def test_a_near_copy_keeps_the_pin_that_it_was_confirmed_with(running):
    sent = story("a", "topic/oil", "place/south")
    await running.code(sent)
    await running.correct({"story_id": "a", "add": ["topic/x"]})
    await running.code(sent | {"id": "copy"})
    await running.correct({"story_id": "copy", "confirm": True})
    assert "topic/x" in running.stored()["copy"].codes


async def test_a_correction_starts_from_the_assignment_that_its_editor_saw(running):
    await running.import_stories([coded("a", "topic/oil", "place/north")])
    await running.code(story("a", "topic/oil", "place/south", version=2))
    shown = codes(await call(running, "story", id="a"))
    assert shown == {"topic/oil": "model", "place/south": "model"}
    await running.correct({"story_id": "a", "add": ["topic/x"]})
    assert running.stored()["a"].codes == sorted([*shown, "topic/x"])
    total = (await call(running, "quality"))["total"]
    assert (total["right"], total["wrong"], total["missed"]) == (2, 0, 1)


@pytest.mark.parametrize(("status", "state"), [("usable", "coded"), ("canceled", "killed")])
async def test_a_held_story_counts_in_the_totals_and_names_no_code_unless_released(running, status, state):
    async def figures():
        async with running.http.get("/metrics") as response:
            return await response.text(), json.dumps(await call(running, "quality"))

    await running.code(story("h", "topic/oil", "place/south", status="withheld"))
    await running.correct({"story_id": "h", "add": ["zenith/takeover"]})
    assert not any("zenith" in each for each in await figures())
    recall = await running.metric("wirecoder_recall", scheme="all", sample="reviewed")
    assert recall == (await call(running, "quality"))["total"]["recall"] == 2 / 3

    await running.code({"id": "h", "version": 2, "status": status})
    await running.until_state("h", state)
    assert ["zenith/takeover" in each for each in await figures()] == [status == "usable"] * 2


async def test_a_held_story_stays_in_the_queue_once_judged_and_takes_no_place_in_the_history(running):
    await running.code(story("open", "topic/oil"), story("h", "topic/oil", status="withheld"))
    await running.correct({"story_id": "open", "confirm": True})
    await running.correct(*({"story_id": "h", "add": [code]} for code in "xyz"))
    assert [(card["id"], card["judged"]) for card in await call(running, "review")] == [("h", True)]
    assert [event["correction"]["story_id"] for event in await call(running, "history", limit=1)] == ["open"]


async def test_the_audit_is_answered_when_the_queue_is_empty(newsroom):
    await newsroom.import_stories(archive())
    await newsroom.start(audit_share=1)
    oil = [story(each, "topic/oil") for each in ("replaced", "killed", "judged", "killed-first")]
    await newsroom.code(*oil, story("cocoa", "topic/cocoa"), {"id": "textless"})
    await newsroom.correct({"story_id": "judged", "confirm": True})
    await newsroom.code(
        *(story(f"{each}-2", "topic/oil", replaces=each) for each in ("replaced", "judged", "killed-first"))
    )
    await newsroom.code(*({"id": each, "status": "canceled"} for each in ("killed", "killed-first")))
    await newsroom.until_state("killed-first-2", "killed")
    await newsroom.until_state("judged", "replaced")
    assert await newsroom.metric("wirecoder_audit_response_ratio") == 1 / 3

    await newsroom.correct(*({"story_id": each, "confirm": True} for each in ids(await call(newsroom, "review"))))
    assert await newsroom.metric("wirecoder_audit_response_ratio") == 1
    whole, cocoa = await call(newsroom, "quality"), await call(newsroom, "quality", code="topic/cocoa")
    assert whole["audit_response"] == {"answered": 3, "marked": 3}
    assert [(each["stories"], each["audit_stories"]) for each in (whole, cocoa)] == [(3, 3), (1, 1)]
    lower = await newsroom.metric("wirecoder_audit_recall_bound", bound="lower")
    assert cocoa["audit_intervals"]["recall"][0] < whole["audit_intervals"]["recall"][0] == lower


async def test_an_undone_correction_waits_no_longer(running):
    await running.publish(running.topics.corrections, {"story_id": "never", "confirm": True, "correction_id": "c"})
    await running.until(lambda store: store.count_waiting() == 1)
    await call(running, "undo", {"correction_id": "c"})
    await eventually(lambda: running.ask(lambda store: store.count_waiting() == 0), 20)
    assert [event["correction"]["undone"] for event in await call(running, "history")] == [True]


async def test_an_id_that_several_stories_corrections_share_undoes_none_until_the_story_is_named(running):
    await running.correct(*({"story_id": f"old-{n}", "add": ["topic/x"], "correction_id": "1"} for n in range(3)))
    assert "3 stories" in (await call(running, "undo", {"correction_id": "1"}, 400))["message"]
    assert await call(running, "undo", {"correction_id": "1", "story_id": "old-1"}) == {"undone": 1}
    undone = {
        event["correction"]["story_id"]: event["correction"]["undone"] for event in await call(running, "history")
    }
    assert undone == {"old-0": False, "old-1": True, "old-2": False}


async def test_a_story_that_a_notice_gives_a_new_id_is_corrected_under_that_id(running):
    sent = story("a", "topic/oil", "place/south")
    await running.code(sent)
    await running.code({"id": "b", "replaces": "a"})
    (card,) = await call(running, "wire")
    await running.correct({"story_id": card["id"], "remove": ["place/south"], "assignment_id": card["assignment_id"]})
    assert (card["id"], running.stored()["b"].body, running.stored()["b"].codes) == ("b", sent["body"], ["topic/oil"])
