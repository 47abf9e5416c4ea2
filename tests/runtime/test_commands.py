import asyncio
import re
import signal
import subprocess
import uuid

import pytest

from tests.commands import COMMAND, json_lines, printed, wirecoder
from tests.newsroom import archive, coded, eventually, story


@pytest.fixture
def archive_file(tmp_path):
    path = tmp_path / "archive.jsonl"
    path.write_text(json_lines(archive()))
    return path


def test_the_demo_learns_a_new_code_from_one_correction():
    shown = wirecoder("demo").stdout
    before, after = shown.split("An editor corrects it")
    assert "topic/volcanoes" not in before
    assert "topic/volcanoes" in after.split("4. The next story")[1]
    assert re.search(r'wirecoder_precision\{scheme="all"\} [01]\.\d\d', after)


async def test_every_command_works_while_the_service_runs_and_sigterm_ends_it(archive_file, address, monkeypatch):
    monkeypatch.setenv("WIRECODER_PREFIX", f"test-{uuid.uuid4().hex[:8]}")
    if address:
        monkeypatch.setenv("WIRECODER_KAFKA", address)
    with subprocess.Popen([*COMMAND, "serve", "--listen", "127.0.0.1:0", "--log-format", "json"]) as service:
        try:
            assert "Imported 90 stories." in wirecoder("import", archive_file).stderr
            assert "Imported 0 stories; 90 already there." in wirecoder("import", archive_file).stderr
            wirecoder("send", "-", given=json_lines([story("a", "topic/oil", "place/south")]))
            (assignment,) = printed("tail", "--count", 1)
            assert {code["code"] for code in assignment["codes"]} == {"topic/oil", "place/south"}

            def exported():
                return {each["id"]: each["codes"] for each in printed("export")}

            correction = {"story_id": "a", "codes": ["topic/gas"], "editor": "night-desk", "correction_id": "c-1"}
            wirecoder("correct", "-", given=json_lines([correction]))
            await eventually(lambda: exported().get("a") == ["topic/gas"])
            (undone,) = printed("undo", "--editor", "night-desk", "--since", "2020-01-01")
            assert (undone["correction_id"], undone["undone"]) == ("c-1", True)
            assert exported() == {each["id"]: each["codes"] for each in archive()}
        finally:
            service.send_signal(signal.SIGTERM)
    assert service.returncode == 0


async def test_a_refused_correction_is_replayed_once_after_the_vocabulary_is_mended(running, tmp_path):
    reach = ["--data", running.connection.data, "--prefix", running.connection.prefix]
    codes = tmp_path / "codes.csv"

    async def load(text):
        codes.write_text(text)
        await asyncio.to_thread(wirecoder, "vocabulary", codes, *reach)
        await running.caught_up()

    await load("code,label\ntopic/oil,Oil\n")
    await running.publish(running.topics.corrections, {"story_id": "old-1", "add": ["topic/gas", "topic/coal"]})
    await eventually(running.dead_letters)
    await load("code,label\ntopic/oil,Oil\ntopic/gas,Gas\ntopic/coal,Coal\n")
    await running.correct({"story_id": "old-1", "remove": ["topic/coal"]})

    assert "Replayed 1 " in wirecoder("dead-letters", "--replay", *reach).stderr
    assert "Replayed 0 " in wirecoder("dead-letters", "--replay", *reach).stderr
    assert [(each["reason"], each["replayed"]) for each in printed("dead-letters", *reach)] == [("unknown_code", True)]
    await eventually(lambda: "topic/gas" in running.stored()["old-1"].codes)
    assert "topic/coal" not in running.stored()["old-1"].codes, "the replay overturned a later correction"


def test_a_saved_model_codes_as_its_archive_does(archive_file, tmp_path):
    stories = json_lines([story("b", "topic/oil", "place/south"), {"id": "a"}])
    wirecoder("fit", archive_file, "--output", tmp_path / "model")
    saved = printed("classify", "--model", tmp_path / "model", "-", given=stories)
    assert [(each["story_id"], each["status"]) for each in saved] == [("b", "coded"), ("a", "abstained")]
    assert saved == printed("classify", "--archive", archive_file, "-", given=stories)


def test_an_import_with_one_bad_line_stores_nothing(archive_file):
    wirecoder("import", "-", given=json_lines([coded("first", "topic/oil")]))
    archive_file.write_text(json_lines(archive()) + "{oops\n")
    complaint = wirecoder("import", archive_file, status=1).stderr
    assert "archive.jsonl" in complaint and "91" in complaint
    assert [each["id"] for each in printed("export")] == ["first"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "absent.jsonl"], "absent.jsonl"),
        (["export"], "no training store"),
        (["classify", "stories.jsonl"], "--model"),
        (["serve", "--listen", "nowhere"], "HOST:PORT"),
        (["serve", "--refit-every", "soon"], "15m"),
        (["serve", "--retention", "6M"], "30d"),
        (["serve", "--target-precision", "95"], "0.95"),
        (["serve", "--neighbours", "many"], "--neighbours"),
        (["undo", "--editor", "night-desk"], "--since"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, cause):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    assert cause in line
