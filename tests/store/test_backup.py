"""`backup` and `restore`."""

import io
import stat
import subprocess
from pathlib import Path

import msgspec
import pytest

from tests.commands import COMMAND, printed, wirecoder
from tests.newsroom import archive, coded, eventually, open_newsroom, story
from tests.store.stores import Interrupted, after_each, ask, reach, shown, store_of, watch_writes
from wirecoder.brokers.embedded import broker as embedded
from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.store import backup_file, corrections, facts, import_list, scoreboard
from wirecoder.store.backing_up import back_up, is_empty
from wirecoder.store.import_undo import undo_import
from wirecoder.store.restoring import CheckedBackup, restore
from wirecoder.store.safe_file import replacing
from wirecoder.store.snapshot import vocabulary_fact
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

VERSION_1 = Path(__file__).with_name("version-1.backup")
"""Of the facts in format-1.jsonl and two imports. Never regenerate it: add a file for each new version."""


@pytest.fixture
async def target(tmp_path):
    async with open_newsroom(tmp_path / "target") as opened:
        yield opened


async def write(room, *new):
    async with store_of(room) as store:
        await store.write(new)


async def backup_of(room):
    file = io.BytesIO()
    await ask(room, lambda snapshot: back_up(snapshot, file))
    return file.getvalue()


async def restore_to(room, data):
    checked = CheckedBackup(io.BytesIO(data), "the file")
    async with store_of(room) as store:
        await restore(store, checked)


def file_of(values):
    backup_file.write(file := io.BytesIO(), values)
    return file.getvalue()


def everything(snapshot):
    return (
        list(shown(snapshot).values()),
        snapshot.corrections(),
        snapshot.vocabulary().concepts,
        scoreboard.by_code(snapshot.session),
        scoreboard.audit_scores(snapshot.session),
        import_list.entries(snapshot),
        dict(snapshot.session.run("SELECT id, state FROM stories")),
    )


def version(story_id, body, **fields):
    return facts.Imported(CodedStory(id=story_id, body=body, codes=["topic/oil"], **fields))


def correction(story_id, order):
    return facts.Corrected(story_id, order, Correction(story_id=story_id, add=["topic/rates"]), 1, None)


async def test_a_running_service_is_moved_to_either_broker_and_back(newsroom, tmp_path, address):
    await newsroom.import_stories(archive())
    second = await newsroom.import_stories([coded("old-5", "topic/oil")])
    await newsroom.start(audit_share=1)
    await newsroom.code(story("w", "topic/oil"), story("old-1", status="canceled"), story("old-2", status="withheld"))
    await newsroom.correct(
        {"story_id": "w", "codes": ["topic/rates"]},
        *({"story_id": f"old-{number}", "add": ["topic/rates"], "correction_id": f"c{number}"} for number in (9, 3, 7)),
    )
    await newsroom.settled()
    await write(newsroom, vocabulary_fact(Vocabulary([Concept(code) for code in ("topic/oil", "topic/rates")])))
    file = tmp_path / "store.backup"
    wirecoder("backup", file, *reach(newsroom))
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    await newsroom.stop()
    before = await ask(newsroom, everything)
    assert all(before) and (before[-1]["old-1"], before[-1]["old-2"]) == ("killed", "held")

    async with open_newsroom(tmp_path / "there", address) as there, open_newsroom(tmp_path / "back") as back:
        wirecoder("restore", file, *reach(there))
        await restore_to(back, await backup_of(there))
        assert await ask(there, everything) == await ask(back, everything) == before

        for room in (newsroom, there):
            assert (await room.import_stories([coded("old-1", "topic/oil")])).killed == 1
            async with store_of(room) as store:
                assert await corrections.undo(store, corrections.Selection("c3"), room.topics.corrections)
                assert (await undo_import(store, second.import_id)).put_back == 1
        assert await ask(there, everything) == await ask(newsroom, everything)


async def test_corrections_of_one_millisecond_keep_their_order(newsroom, target):
    await write(newsroom, *(correction(story_id, (5, 0, 0)) for story_id in "bcad"), facts.Killed("a"))
    await restore_to(target, await backup_of(newsroom))
    assert [fact.story_id for fact, _ in await ask(target, lambda store: store.corrections())] == list("dacb")


async def test_a_new_correction_follows_a_restored_one_from_the_same_place(newsroom, target):
    await newsroom.import_stories(archive())
    await write(newsroom, correction("old-0", (clock.now(), 0, 0)))
    await restore_to(target, await backup_of(newsroom))
    await target.start()
    await target.correct({"story_id": "old-0", "remove": ["topic/rates"]})
    assert [fact.order[1:] for fact, _ in target.ask(lambda store: store.corrections())] == [(0, 0), (0, 0)]
    assert "topic/rates" not in target.stored()["old-0"].codes


async def test_killed_text_that_no_learner_has_erased_is_not_in_the_file(newsroom, target):
    await newsroom.import_stories(
        [coded("old", "topic/oil", body="zebrafish"), coded("other", "topic/oil", body="cod")]
    )
    await newsroom.import_stories([coded("old", "topic/oil")])
    await write(
        newsroom, facts.Received(Story(id="new", body="zebrafish", replaces="old"), (1, 1)), facts.Killed("new")
    )
    data = await backup_of(newsroom)
    unpacked = b"".join(value for block in backup_file.Reader(io.BytesIO(data), "").blocks() for value in block)
    assert b"cod" in unpacked and b"zebrafish" not in unpacked
    await restore_to(target, data)
    assert await ask(target, lambda store: store.killed(["old", "new", "other"])) == {"old", "new"}


async def test_half_a_restore_shows_no_held_text_and_has_no_correction_to_apply_again(
    newsroom, target, monkeypatch, tmp_path
):
    applied = correction("public", (5, 0, 0))
    await write(
        newsroom,
        facts.Waiting("public", applied.order, applied.correction, (None, None)),
        *(version("public", "clean"), applied),
        *(version("a", "secret"), facts.Received(Story(id="a", version=0, status="withheld"), (1, 1))),
        *(version("b", "secret"), facts.Erased("import/1/c", "c", "b")),
        version("d", "secret", replaces="c", status="withheld"),
    )
    written = watch_writes(target, monkeypatch)
    await restore_to(target, await backup_of(newsroom))
    assert {story.body for seen in after_each(written, shown, tmp_path) for story in seen.values()} == {"clean"}
    assert not any(after_each(written, lambda store: store.waiting(), tmp_path))
    assert await ask(target, lambda store: store.stories(["b"])[0].text.story.body) == "secret"


async def test_an_interrupted_restore_is_refused_by_other_commands_until_it_is_run_again(newsroom, target, monkeypatch):
    await newsroom.import_stories([*archive(10), coded("late", "topic/oil", body="zebrafish")])
    data = await backup_of(newsroom)
    async with store_of(target):
        pass
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        watch_writes(target, patch, stop_after=8)
        await restore_to(target, data)
    assert "a restore has not finished" in wirecoder("export", *reach(target), status=1).stderr
    with pytest.raises(WirecoderError, match="part of another backup"):
        await restore_to(target, VERSION_1.read_bytes())

    await write(target, facts.Killed("late"))
    await restore_to(target, data)
    assert (await ask(target, shown)).keys() == {each["id"] for each in archive(10)}
    assert await ask(target, lambda store: store.stories(["late"])[0].text) is None
    with pytest.raises(WirecoderError, match="not empty"):
        await restore_to(target, data)


async def test_a_service_waits_for_an_interrupted_restore_however_long_it_is_silent(newsroom, target, monkeypatch):
    await newsroom.import_stories(archive())
    data = await backup_of(newsroom)
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        watch_writes(target, patch, stop_after=50)
        await restore_to(target, data)
    monkeypatch.setattr("wirecoder.store.snapshot.IMPORT_SILENCE", 0)
    await target.start(ready=False)
    await eventually(lambda: "a restore has not finished" in (target.service.not_ready or ""), seconds=20)
    await restore_to(target, data)
    await eventually(lambda: target.service.not_ready is None)
    assert target.service.model.fitted_stories == len(archive())


def test_a_file_with_any_byte_changed_missing_or_added_is_refused():
    data = VERSION_1.read_bytes()
    cut = (data[:end] for end in range(len(data)))
    changed = (data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data)))
    for bad in (*cut, *changed, data + b"\n"):
        with pytest.raises(WirecoderError, match=r"cut off|damaged|not a wirecoder backup"):
            CheckedBackup(io.BytesIO(bad), "the file")


@pytest.mark.parametrize(
    "data", [b"wirecoder backup 2\n", file_of([msgspec.msgpack.encode({"fact": "yet-to-come"})])], ids=["file", "fact"]
)
def test_a_later_version_is_refused_before_the_broker_is_opened(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    assert "later wirecoder" in wirecoder("restore", tmp_path / "file", "--data", tmp_path / "new", status=1).stderr
    assert not (tmp_path / "new").exists()


async def test_a_fact_too_large_for_the_topic_is_refused_before_any_is_written(newsroom, target, monkeypatch):
    large = version("large", "x" * 70_000)
    await write(newsroom, version("small", "text"), large)
    monkeypatch.setattr(backup_file, "_BLOCK_BYTES", 1)
    data, message = await backup_of(newsroom), facts.as_message("", large)
    monkeypatch.setattr(embedded.limits, "RECORD_BYTES", len(message.key + message.value) - 1)
    with pytest.raises(WirecoderError, match=r"max\.message\.bytes"):
        await restore_to(target, data)
    assert await ask(target, lambda store: (store.position, is_empty(store))) == (1, True)
    monkeypatch.setattr(embedded.limits, "RECORD_BYTES", len(message.key + message.value))
    await restore_to(target, data)
    assert (await ask(target, shown)).keys() == {"small", "large"}


async def test_a_good_file_outlives_a_backup_that_fails(newsroom, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    (file := folder / "nightly").write_bytes(b"good")
    with pytest.raises(Interrupted), replacing(file) as aside:
        aside.write(b"half")
        raise Interrupted
    async with store_of(newsroom):
        assert "is empty" in wirecoder("backup", file, *reach(newsroom), status=1).stderr
    assert [(each.name, each.read_bytes()) for each in folder.iterdir()] == [("nightly", b"good")]


def test_a_file_of_version_1_is_restored_and_goes_through_a_pipe(tmp_path):
    told = wirecoder("restore", VERSION_1, "--data", tmp_path / "one").stderr
    assert "now counts from today" in told and "clock" not in told
    piped = subprocess.run([*COMMAND, "backup", "-", "--data", tmp_path / "one"], capture_output=True, check=True)
    subprocess.run([*COMMAND, "restore", "-", "--data", tmp_path / "two"], input=piped.stdout, check=True)
    assert {each["id"]: (each["body"], each["codes"]) for each in printed("export", "--data", tmp_path / "two")} == {
        "imported": ("from the archive", ["topic/a"]),
        "corrected": ("from the wire", ["topic/a", "topic/c"]),
        "twice": ("second", ["topic/a"]),
    }


def test_a_restore_warns_of_a_clock_that_is_behind_the_corrections(tmp_path):
    ahead = correction("a", (clock.now() + clock.DAY, 0, 0))
    (tmp_path / "file").write_bytes(file_of([msgspec.msgpack.encode(ahead)]))
    assert "Check this machine's clock" in wirecoder("restore", tmp_path / "file").stderr


async def test_a_service_that_has_lost_its_store_neither_spoils_the_backup_nor_blocks_the_restore(newsroom, target):
    await newsroom.import_stories(archive())
    file = newsroom.connection.data / "nightly.backup"
    wirecoder("backup", file, *reach(newsroom))
    good = file.read_bytes()
    await target.start(start_empty=True)
    await target.code({"id": "old-0", "status": "canceled"}, {"id": "old-1", "status": "withheld"})
    await target.publish(target.topics.corrections, {"story_id": "never", "confirm": True})
    await target.until(lambda store: store.count_waiting())
    await target.settled()
    await target.stop()

    assert "was kept" in wirecoder("backup", file, *reach(target), status=1).stderr
    assert file.read_bytes() == good
    wirecoder("restore", file, *reach(target))
    assert (await ask(target, shown)).keys() == {f"old-{number}" for number in range(2, 90)}
