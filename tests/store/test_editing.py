"""Edits of the vocabulary that meet another writer, or a backup."""

import io

import pytest

from tests.newsroom import archive, open_newsroom
from wirecoder.domain.edit_requests import Clash, Merge, Rename, revision_of
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.domain.vocabulary_load import Load
from wirecoder.domain.vocabulary_merge import Entry
from wirecoder.store import recoding
from wirecoder.store.backing_up import back_up
from wirecoder.store.editing import Finisher, make_edit
from wirecoder.store.restoring import CheckedBackup, restore
from wirecoder.store.training_store import open_training_store
from wirecoder.store.vocabulary_loading import load_vocabulary
from wirecoder.web.keeper.held import place_held


@pytest.fixture
async def store(newsroom):
    await newsroom.import_stories(archive(6))
    async with open_training_store(newsroom.broker, newsroom.connection) as opened:
        yield opened


def request(kind, code, **fields):
    return kind(id=code, code=code, revision=revision_of(Vocabulary(), code), **fields)


def overtake(store, other):
    """Has `other` happen between the next writer's look at the store and its write."""

    async def write(facts):
        del store.write
        await other()
        await store.write(facts)

    store.write = write


async def test_an_edit_that_loses_its_turn_is_checked_again_and_counts_nowhere(store, tmp_path):
    overtake(store, lambda: make_edit(store, request(Merge, "topic/cocoa", into="topic/oil"), place_held))
    with pytest.raises(Clash, match="topic/cocoa is retired"):
        await make_edit(store, request(Merge, "topic/oil", into="topic/cocoa"), place_held)
    overtake(store, lambda: make_edit(store, request(Rename, "place/north", label="North"), place_held))
    await make_edit(store, request(Rename, "place/south", label="South"), place_held)

    with store.cache.snapshot() as snapshot:
        back_up(snapshot, file := io.BytesIO())
    file.seek(0)
    async with open_newsroom(tmp_path / "new") as room, open_training_store(room.broker, room.connection) as restored:
        await restored.catch_up()
        await restore(restored, CheckedBackup(file, "backup"))
        await restored.catch_up()
        for vocabulary in (store.vocabulary(), restored.vocabulary()):
            assert vocabulary.current(["topic/cocoa", "topic/oil"]) == ["topic/oil"]
            assert [vocabulary.label(code) for code in ("place/north", "place/south")] == ["North", "South"]


@pytest.mark.parametrize("load_is_overtaken", [True, False])
async def test_a_load_and_an_edit_at_the_same_time_both_count(store, load_is_overtaken):
    def load():
        return load_vocabulary(store, Load([[Entry(Concept("org/un", ("UN",)))]]))

    def edit():
        return make_edit(store, request(Rename, "topic/oil", label="Oil"), place_held)

    slow, fast = (load, edit) if load_is_overtaken else (edit, load)
    overtake(store, fast)
    await slow()
    await store.catch_up()
    assert store.vocabulary().labels() == {"org/un": ("UN",), "topic/oil": ("Oil",)}
    assert store.vocabulary().schemes == {"org"}

    await load_vocabulary(store, Load(replaces=True))
    await store.catch_up()
    assert not store.vocabulary()


async def test_each_edit_is_checked_for_unwritten_recoding_once(store, monkeypatch):
    finisher, checked = Finisher(store), []
    for code in ("topic/oil", "topic/cocoa"):
        await make_edit(store, request(Rename, code, label="New"), place_held)
        with monkeypatch.context() as patch:
            patch.setattr(recoding, "unwritten", lambda _, edits: checked.append(edits[-1].code) or [])
            await finisher.finish()
            await finisher.finish()
    assert checked == ["topic/oil", "topic/cocoa"]
