import json
import random
from pathlib import Path

import pytest

from tests.classifier.wire import fitted, stories
from wirecoder import Coder, Recipe, WirecoderError

NEW = stories("new", 20)


@pytest.fixture
def saved(tmp_path):
    fitted().save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("size", [0, 60])
@pytest.mark.parametrize("method", ["blend", "knn"])
def test_a_loaded_model_is_the_one_that_was_saved(method, size, tmp_path):
    coder = Coder.fit(stories("old", size), Recipe(method, 7, target_recall={"place": 0.9})).taught(NEW[:3], ["old-1"])
    coder.save(str(tmp_path / "deep/model"))
    loaded = Coder.load(str(tmp_path / "deep/model"))
    assert loaded.classify(NEW) == coder.classify(NEW)
    for name in ("recipe", "threshold", "codes", "holdout", "fresh"):
        assert getattr(loaded, name) == getattr(coder, name)


def test_a_model_holds_no_text(saved):
    contents = b"".join(file.read_bytes() for file in saved.iterdir())
    assert not any(word.encode() in contents for word in stories("old", 1)[0].body.split())


def test_a_model_in_use_can_be_replaced(saved):
    in_use = Coder.load(saved)
    Coder.fit(NEW).save(saved)
    assert len(Coder.load(saved)) == 20
    assert in_use.classify(NEW) == fitted().classify(NEW)
    assert [entry.name for entry in saved.parent.iterdir()] == ["model"]


def test_nothing_else_is_ever_replaced(saved):
    (saved / "notes.txt").write_text("mine")
    for path in (saved, saved / "notes.txt", saved.parent):
        with pytest.raises(WirecoderError, match="is not a saved model"):
            fitted().save(path)
    assert (saved / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["manifest.json", "model.json", "arrays.bin"])
def test_damage_is_refused(saved, name):
    whole = (saved / name).read_bytes()
    flips = [random.Random(seed).randrange(len(whole)) for seed in range(10)]
    for damaged in (b"", whole[:-9], *(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in flips)):
        (saved / name).write_bytes(damaged)
        with pytest.raises(WirecoderError, match="model"):
            Coder.load(saved)
    (saved / name).unlink()
    with pytest.raises(WirecoderError, match="model"):
        Coder.load(saved)


def test_a_quick_load_still_refuses_a_file_that_was_changed(saved):
    assert len(Coder.load(saved, quick=True)) == len(Coder.load(saved))
    with (saved / "arrays.bin").open("r+b") as arrays:
        arrays.write(b"damage")
    with pytest.raises(WirecoderError, match="checksums"):
        Coder.load(saved, quick=True)


def test_another_format_is_refused(saved):
    manifest = saved / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(WirecoderError, match="has format 99"):
        Coder.load(saved)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_model_saved_by_an_earlier_release_still_codes(version):
    """If this fails, terms or structures have changed their meaning: raise the format's version, and save anew."""
    coder = Coder.load(Path(__file__).with_name(f"model-format-{version}"))
    first, second = coder.classify(
        [{"id": "a", "body": "Cocoa arrivals at Bahia"}, {"id": "b", "body": "原油 barrels"}]
    )
    assert ([code.code for code in first.codes], first.codes[0].terms[0]) == (["topic/cocoa"], "Cocoa")
    assert [code.code for code in second.codes] == ["topic/oil"]
    assert coder.search({"id": "c", "body": "原油"})[0].id == "oil-2"
