"""A code's page, and renaming, merging and retiring it."""

import asyncio
import json
from itertools import pairwise

from tests.newsroom import archive, open_newsroom, served, story
from tests.web.desk_tools import load_rules
from tests.web.keeping import call, edit, load, page, request, undo, volumes
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.vocabulary import Concept
from wirecoder.runtime.settings import Role
from wirecoder.store import rule_history

DESK = frozenset({Role.DESK})
TREE = [
    Concept("topic/goods", ("Goods",)),
    Concept("topic/oil", ("Oil",), ("topic/goods",)),
    Concept("topic/cocoa", ("Cocoa",), ("topic/goods",)),
    Concept("topic/rates", ("Rates",)),
]


def codes(rows):
    return [row["code"] for row in rows]


async def test_a_page_has_the_place_volume_quality_and_errors_and_nothing_held_or_killed(running):
    await load(running, *TREE)
    await running.code(*(story(name, "topic/oil", "place/north") for name in ("open", "held", "killed")))
    await running.correct(*({"story_id": name, "remove": ["topic/oil"]} for name in ("open", "held", "killed")))
    typical = (await page(running, "topic/oil"))["typical"][0]["id"]
    await running.code(
        {"id": "held", "status": "withheld"}, *({"id": id, "status": "canceled"} for id in ("killed", typical))
    )
    at_once = json.dumps(await page(running, "topic/oil"))
    assert not any(f'"{name}"' in at_once for name in ("held", "killed", typical))

    await running.settled()
    oil = await page(running, "topic/oil")
    assert (oil["summary"]["label"], codes(oil["ancestors"]), len(oil["typical"])) == ("Oil", ["topic/goods"], 5)
    assert oil["summary"]["stories"] == sum(oil["weeks"]) == 29 and oil["summary"]["quality"]["wrong"] == 1
    assert [(error["story_id"], error["kind"]) for error in oil["errors"]] == [("open", "wrong")]
    assert codes((await page(running, "topic/goods"))["children"]) == ["topic/cocoa", "topic/oil"]
    assert (await page(running, "topic/none", status=400))["reason"] == "unknown_code"


async def test_edits_reach_assignments_and_are_undone_in_any_order_that_is_safe(running):
    async def topics():
        (coded,) = served(running.service, [story("new", "topic/oil", "place/north")])
        return {code.code: code.label for code in coded.codes if code.code.startswith("topic/")}

    start = await volumes(running)
    labelled = await edit(running, "rename", "topic/oil", label=" Crude  oil ")
    assert await topics() == {"topic/oil": "Crude oil"}
    await running.correct({"story_id": "old-0", "add": ["topic/any-new-code"]})  # The scheme is as open as it was.
    renamed = await edit(running, "rename", "topic/oil", new_code="topic/energy")
    merged = await edit(running, "merge", "topic/energy", into="topic/cocoa")
    retired = await edit(running, "retire", "place/south")
    assert await topics() == {"topic/cocoa": None}
    assert await volumes(running) == {"topic/cocoa": 60, "topic/rates": 30, "place/north": 45, "topic/any-new-code": 1}
    assert await call(running, "codes", q="crude") == [
        {"code": "topic/cocoa", "label": None, "instead_of": "topic/energy"}
    ]

    assert "later merge of topic/energy" in (await undo(running, renamed, 409))["message"]
    await undo(running, merged)
    await running.correct({"story_id": "old-2", "add": ["topic/energy"]})
    for made in (renamed, labelled, retired):
        undone = await undo(running, made)
    assert "already" in (await undo(running, retired, 409))["message"]
    await undo(running, undone, 409)
    assert await topics() == {"topic/oil": None}
    assert await volumes(running) == start | {"topic/oil": 31, "topic/any-new-code": 1}

    history = await call(running, "vocabulary/history", before=5)
    assert [(each["kind"], each["undone"]) for each in history] == [
        (kind, True) for kind in ("retire", "merge", "rename", "rename")
    ]
    await edit(running, "rename", "topic/oil", new_code="topic/energy")


async def test_edits_and_loads_keep_each_others_work_and_the_tree_stays_whole(running):
    await load(running, *TREE)
    merged = await edit(running, "merge", "topic/goods", into="topic/oil")
    labelled = await edit(running, "rename", "topic/rates", label="Interest")
    await load(running, Concept("topic/rates", ("Interest rates",)))
    tree = {row["code"]: (row["parents"], row["successor"]) for row in await call(running, "vocabulary")}
    assert [tree[f"topic/{name}"] for name in ("goods", "oil", "cocoa")] == [
        ([], "topic/oil"),
        ([], None),
        (["topic/oil"], None),
    ]
    assert (await page(running, "topic/rates"))["synonyms"] == ["Interest", "Rates"]
    assert "by a load" in (await undo(running, labelled, 409))["message"]
    await undo(running, merged)
    assert codes((await page(running, "topic/goods"))["children"]) == ["topic/cocoa", "topic/oil"]

    for kind, fields, status in [
        ("rename", {"label": "Oil"}, 400),
        ("rename", {"new_code": "topic/"}, 400),
        ("rename", {"new_code": "topic/cocoa"}, 409),
        ("rename", {"label": "Crude", "revision": "stale"}, 409),
        ("merge", {"into": "topic/oil"}, 400),
        ("merge", {"into": "topic/olive"}, 400),
        ("retire", {"id": merged["id"]}, 409),
    ]:
        await edit(running, kind, "topic/oil", status, **fields)
    assert len(await call(running, "vocabulary/history")) == 3


async def test_a_merge_can_be_undone_after_the_same_vocabulary_is_loaded_again(running):
    await load(running, *TREE)
    before = await call(running, "vocabulary")
    merged = await edit(running, "merge", "topic/goods", into="topic/oil")
    await load(running, *TREE)
    await undo(running, merged)
    assert await call(running, "vocabulary") == before


async def test_of_two_keepers_on_two_replicas_one_wins_a_clash_and_both_win_otherwise(either_newsroom, tmp_path):
    one, connection = either_newsroom, either_newsroom.connection
    await one.import_stories(archive())
    await one.start(roles=DESK)
    folder = tmp_path / "other" if connection.kafka else connection.data
    async with open_newsroom(folder, connection.kafka, connection.prefix) as other:
        await other.start(roles=DESK)

        async def at_once(kind, first, second):
            sent = zip((one, other), (first, second), strict=True)
            return await asyncio.gather(*(call(room, f"vocabulary/{kind}", body, (200, 409)) for room, body in sent))

        there, back = (
            await request(one, "topic/oil", into="topic/cocoa"),
            await request(one, "topic/cocoa", into="topic/oil"),
        )
        assert sorted("turn" in answer for answer in await at_once("merge", there, back)) == [False, True]
        north, south = [await request(one, f"place/{name}", label=name) for name in ("north", "south")]
        assert {answer["turn"] for answer in await at_once("rename", north, south)} == {2, 3}
        retire = await request(one, "topic/rates")
        assert [answer["turn"] for answer in await at_once("retire", retire, retire)] == [4, 4]
        assert await call(one, "vocabulary") == await call(other, "vocabulary")
        assert sorted((await volumes(other)).values()) == [45, 45, 60]


async def test_a_misspelt_code_is_offered(running):
    await load(running, Concept("topic/rates", ("Interest rates",)))
    for typed, code in [("cocao", "topic/cocoa"), ("topic/coca", "topic/cocoa"), ("intrest rates", "topic/rates")]:
        assert codes(await call(running, "codes", q=typed)) == [code]
    assert await call(running, "codes", q="topic/bitcoin") == []


async def test_the_rules_are_shown_with_what_has_become_of_their_codes(running):
    assert (await call(running, "rules"))["rules"] == []
    text = '[[rule]]\nname = "Beans"\nwhen.words = ["beans"]\nalways = ["topic/cocoa"]\nnever = ["topic/oil"]\n'
    await running.service.store.write([rule_history.fact_for(parse_rules(text, "house.toml"))])
    await edit(running, "merge", "topic/cocoa", into="topic/rates")
    await edit(running, "retire", "topic/oil")
    shown = await call(running, "rules")
    assert (shown["version"], shown["file"], shown["text"]) == (1, "house.toml", text)
    assert [code["current"] for code in shown["rules"][0]["codes"]] == ["topic/rates", None]
    assert (await page(running, "topic/rates"))["rules"] == shown["rules"]
    assert (await page(running, "place/north"))["rules"] == []


async def test_a_code_that_only_rules_give_has_a_page_and_is_not_free(running):
    rule = 'name = "Advert"\nwhen.has = "topic"\nalways = "flag/advert"'
    await load_rules(running, f'new_codes = ["flag/advert"]\n[[rule]]\n{rule}')
    (shown,) = (await page(running, "flag/advert"))["rules"]
    assert codes(shown["codes"]) == ["flag/advert"] and (await volumes(running))["flag/advert"] == 0
    # To undo that would lead the rule's code to topic/oil.
    await edit(running, "rename", "topic/oil", 409, new_code="flag/advert")
    await undo(running, await edit(running, "merge", "topic/oil", into="flag/advert"))
    assert (await page(running, "flag/advert"))["summary"]["state"] == "in_use"


async def test_a_code_may_take_back_any_of_its_old_spellings_and_a_label_must_be_visible(running):
    for code, new_code in pairwise(["topic/oil", "topic/crude", "topic/brent", "topic/oil"]):
        await edit(running, "rename", code, new_code=new_code)
    assert (await volumes(running))["topic/oil"] == 30
    refusal = await edit(running, "rename", "topic/cocoa", 409, new_code="topic/crude")
    assert "in use before" in refusal["message"]
    await edit(running, "rename", "topic/oil", 400, label="\u200b")
    assert (await edit(running, "rename", "topic/oil", label=" Cr\x00ude \n oil"))["new_label"] == "Crude oil"
