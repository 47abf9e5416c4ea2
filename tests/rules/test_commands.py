"""The manual's rules from the command line, in the store and in a running service."""

import asyncio
import json
import re
import subprocess
import sys

import msgspec
import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import archive, coded, codes_of, open_newsroom, story
from tests.rules.writing import EXAMPLES, MANUAL, rules, toml
from tests.store.stores import ask, reach, store_of
from wirecoder import WirecoderError
from wirecoder.brokers.interface import Record
from wirecoder.domain.rules.checking import check_rules
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import facts, rule_history

VOCABULARY = "code,label,replaced_by\nplace/north,North,\nplace/south,South,\nplace/arctic,Arctic,place/north\n"
WIRE = [
    story("cocoa", "topic/cocoa", "place/north"),
    story("rates", "topic/rates", "place/north", source="pr wire"),
    story("palm", "topic/rates", "place/south", desk="Softs", headline="Chocolate and palm oil"),
]
EXPECTED = [
    ({"topic/cocoa": None, "place/south": "Cocoa is from the south"}, {}, {"place/north": "Cocoa is from the south"}),
    ({"flag/sponsored": "Press releases", "place/north": None}, {"topic/rates": "An editor checks rates"}, {}),
    ({"topic/cocoa": "Commodities desk", "place/south": None}, {"topic/rates": "An editor checks rates"}, {}),
]


def brief(assignment):
    lists = (msgspec.to_builtins(assignment)[name] for name in ("codes", "suggested", "removed"))
    return tuple({each["code"]: each.get("rule") for each in some} for some in lists)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.toml").write_text(EXAMPLES[0])
    (tmp_path / "archive.jsonl").write_text(json_lines(archive()))
    (tmp_path / "wire.jsonl").write_text(json_lines(WIRE))


async def run(room, *arguments, **options):
    done = await asyncio.to_thread(wirecoder, *arguments, *reach(room), **options)
    await room.caught_up()
    return done


async def load(room, **named):
    async with store_of(room) as store:
        await store.write([rule_history.fact_for(rules(**named))])
    await room.caught_up()


def test_every_example_in_the_manual_is_sound():
    codes = ["topic/cocoa", "topic/oil", "topic/rates", "topic/crime", "topic/health", "place/north", "place/south"]
    assert len(EXAMPLES) == 2
    check_rules(parse_rules("\n".join(EXAMPLES)), Vocabulary(), [*codes, "person/a"])


def test_fit_saves_the_rules_and_classify_may_use_others(files, tmp_path):
    wirecoder("fit", "archive.jsonl", "--output", "model", "--rules", "rules.toml")
    assert list(map(brief, printed("classify", "wire.jsonl", "--model", "model"))) == EXPECTED
    without = printed("classify", "wire.jsonl", "--model", "model", "--rules", "-", given="")
    assert brief(without[0]) == ({"topic/cocoa": None, "place/north": None}, {}, {})

    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert "('flag/sponsored', 'Press releases')" in done.stdout, done.stderr


def test_evaluate_measures_the_rules_and_each_of_them(files, tmp_path):
    test = [coded("a", "topic/cocoa", "place/north"), coded("b", "topic/rates", "place/south")]
    (tmp_path / "test.jsonl").write_text(json_lines(test))
    (result,) = printed("evaluate", "archive.jsonl", "--test", "test.jsonl", "--rules", "rules.toml", "--json")
    assert (result["precision"], result["recall"]) == pytest.approx((2 / 3, 2 / 4))
    effects = {each.pop("rule"): [name for name, count in each.items() if count] for each in result["rules"]}
    assert {name: counted for name, counted in effects.items() if counted} == {
        "Cocoa is from the south": ["added", "removed"],
        "An editor checks rates": ["suggested", "suggested_rightly"],
    }


async def test_the_service_does_what_classify_does_through_a_refit_and_a_restart(files, running, tmp_path):
    (tmp_path / "codes.csv").write_text(VOCABULARY)
    assert "Version 1 is in force, with 7 rules" in (await run(running, "rules", "rules.toml")).stderr
    assert list(map(brief, await running.code(*WIRE))) == EXPECTED

    await run(running, "vocabulary", "codes.csv")
    await running.stop()
    await running.start()
    options = "--archive", "archive.jsonl", "--rules", "rules.toml", "--vocabulary", "codes.csv"
    offline = await asyncio.to_thread(printed, "classify", "wire.jsonl", *options)
    served = await running.code(*WIRE)
    assert list(map(brief, served)) == list(map(brief, offline)) == EXPECTED
    assert served[0].removed[0].label == offline[0]["removed"][0]["label"] == "North"
    assert [rule.name for rule in running.service.model.rules.rules][:2] == ["Commodities desk", "Press releases"]


async def test_history_lists_prints_and_reverts_and_a_mistake_changes_nothing(files, newsroom):
    await newsroom.import_stories(archive())
    await run(newsroom, "rules", "rules.toml")
    assert "unchanged" in (await run(newsroom, "rules", "rules.toml")).stderr
    refused = await run(newsroom, "rules", "-", given=toml(r={"never": "topic/coca"}), status=1)
    assert "line 3: no story has the code 'topic/coca': did you mean 'topic/cocoa'?" in refused.stderr
    assert "0 rules would be" in (await run(newsroom, "rules", "--clear", "--dry-run")).stderr
    assert "added: 'r'" in (await run(newsroom, "rules", "-", given=toml(r={"never": "topic/oil"}))).stderr
    assert (await run(newsroom, "rules", "--show", 1)).stdout == EXAMPLES[0]
    await run(newsroom, "rules", "--revert", 1)
    assert (await run(newsroom, "rules")).stdout == EXAMPLES[0]

    versions = map(json.loads, (await run(newsroom, "rules", "--history")).stdout.splitlines())
    assert [(each["version"], each["file"], each["rules"], each["in_force"]) for each in versions] == [
        (3, "version 1", 7, True),
        (2, "standard input", 1, False),
        (1, "rules.toml", 7, False),
    ]


async def test_every_version_survives_a_backup_in_its_order(newsroom, tmp_path):
    for code in "cabd":
        await load(newsroom, **{code: {"never": f"topic/{code}"}})
    await run(newsroom, "backup", tmp_path / "backup")
    async with open_newsroom(tmp_path / "other") as other:
        await run(other, "restore", tmp_path / "backup")

        def state(snapshot):
            return rule_history.versions(snapshot.session), snapshot.rules(), snapshot.stamp().format

        assert await ask(other, state) == await ask(newsroom, state)
        assert (await ask(other, state))[1].rules[0].name == "d"


def test_compaction_keeps_every_version_and_an_older_replica_stops(monkeypatch):
    first, second = (rule_history.fact_for(rules(r={"never": "topic/a"})) for _ in range(2))
    assert first.key != second.key
    stamp = facts.as_message("topic", facts.FormatStamp("store", first.FORMAT))
    monkeypatch.setattr(facts, "FORMAT", 2)
    with pytest.raises(WirecoderError, match="upgrade this one"):
        facts.read(Record("topic", 0, 0, 0, stamp.key, stamp.value, ()))


async def test_an_editor_accepts_or_turns_down_a_suggestion_and_confirms_a_rules_code(running):
    await load(running, check={"suggest": "topic/rates"}, flag={"always": "place/south"})
    stories = [story(name, "topic/rates", "place/north") for name in ("accepted", "declined")]
    assert [each.review for each in await running.code(*stories)] == ["unsure"] * 2
    await running.correct({"story_id": "accepted", "add": ["topic/rates"]}, {"story_id": "declined", "confirm": True})

    places = {"place/north", "place/south"}
    again = await running.code(*stories)
    assert [(codes_of(each), each.suggested) for each in again] == [({"topic/rates", *places}, []), (places, [])]
    assert set(running.stored()["declined"].codes) == places

    await load(running)
    assert codes_of(await running.code_one(story("later", "topic/oil", "place/north"))) == {"topic/oil", "place/north"}


async def test_a_suggestion_is_not_put_into_an_enriched_story(running):
    await load(running, check={"suggest": "topic/rates"}, flag={"always": "place/south"})
    text = story("new", "topic/rates", "place/north")
    ninjs = {"uri": "urn:new", "headlines": [{"value": text["headline"]}], "bodies": [{"value": text["body"]}]}
    async with running.http.post("/v1/enrich", json=ninjs) as response:
        enriched = await response.text()
    assert "place/south" in enriched and "topic/rates" not in enriched
