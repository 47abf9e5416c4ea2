import json
import random

import msgspec
import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.commands import printed
from tests.newsroom import archive, coded, story
from wirecoder import BadInput, find_suspects
from wirecoder.analysis import suspects_folds
from wirecoder.analysis.suspects_evidence import centroid_products
from wirecoder.classifier.compiled import Rows


@pytest.fixture(autouse=True)
def few_folds(monkeypatch):
    monkeypatch.setattr(suspects_folds, "MOST_FOLDS", 5)


def miscoded(story_id, *codes, **fields):
    """A story about oil in the south, with these codes."""
    return story(story_id, "topic/oil", "place/south", **fields) | {"codes": list(codes)}


def named(suspects):
    return [(each.story_id, each.code, each.kind) for each in suspects]


def test_wrong_and_missing_codes_lead_the_list_with_precedents_that_disagree():
    stories = [
        *archive(),
        miscoded("added", "topic/oil", "place/south", "topic/cocoa"),
        miscoded("dropped", "place/south"),
        miscoded("swapped", "topic/oil", "place/north"),
    ]
    found = find_suspects(stories)
    assert set(named(found[:4])) == {
        ("added", "topic/cocoa", "wrong"),
        ("dropped", "topic/oil", "missing"),
        ("swapped", "place/north", "wrong"),
        ("swapped", "place/south", "missing"),
    }
    assert found[3].confidence > 0.5
    assert all(each.confidence < 0.1 for each in found if each.story_id.startswith("old"))
    codes = {each["id"]: each["codes"] for each in stories}
    for each in found[:4]:
        assert {each.code in codes[precedent.id] for precedent in each.precedents} == {each.kind == "missing"}
    assert find_suspects(random.Random(0).sample(stories, len(stories)), limit=3) == found[:3]


def test_a_sound_archive_has_no_likely_suspect():
    assert all(each.confidence < 0.3 for each in find_suspects(archive()))


def test_a_story_that_no_coder_can_read_is_no_suspect():
    unread = {"id": "unread", "body": "Цены на нефть выросли после встречи министров", "codes": ["topic/oil"]}
    assert "unread" not in {each.story_id for each in find_suspects([*archive(40), unread])}


def test_one_mistake_is_found_among_twenty_stories():
    found = find_suspects([*archive(19), miscoded("odd", "topic/rates", "place/south")])
    assert set(named(found[:2])) == {("odd", "topic/rates", "wrong"), ("odd", "topic/oil", "missing")}


def test_copies_of_a_mistake_do_not_vouch_for_each_other_and_a_sound_copy_is_the_first_precedent():
    mistake = miscoded("copy", "topic/oil", "place/south", "topic/rates")
    copies = [mistake | {"id": f"copy-{number}"} for number in range(3)]
    found = find_suspects([*archive(), *copies, mistake | {"codes": ["topic/oil", "place/south"]}])
    assert sorted(named(found[:3])) == [(each["id"], "topic/rates", "wrong") for each in copies]
    assert {each.precedents[0].id for each in found[:3]} == {"copy"}


@pytest.mark.parametrize(
    "stories",
    [
        [],
        archive(1),
        archive(2),
        [each | {"codes": []} for each in archive(5)],
        [each | {"codes": ["only"]} for each in archive(5)],
        [archive(1)[0] | {"id": each} for each in "abc"],
        [{"id": each, "body": "!", "codes": [each]} for each in "abc"],
    ],
)
def test_an_archive_with_nothing_to_go_by_has_no_likely_suspect(stories):
    assert all(each.confidence < 0.5 for each in find_suspects(stories))


def test_a_limit_must_leave_something():
    with pytest.raises(BadInput, match="limit"):
        find_suspects(archive(), limit=0)


def test_the_command_names_no_held_killed_or_outdated_story(tmp_path):
    stories = [
        *archive(40),
        miscoded("odd", "topic/oil", "place/south", "topic/cocoa"),
        miscoded("held", "topic/rates", status="withheld"),
        miscoded("killed", "topic/rates"),
        {"id": "killed", "status": "canceled"},
        miscoded("mended", "topic/rates"),
        coded("mended", "topic/oil", "place/south", version=2),
    ]
    (tmp_path / "archive.jsonl").write_bytes(b"\n".join(map(msgspec.json.encode, stories)))
    found = printed("suspects", tmp_path / "archive.jsonl", "--json")
    assert list(found[0]) == ["story_id", "code", "kind", "confidence", "precedents"]
    assert {each["story_id"] for each in found if each["confidence"] > 0.5} == {"odd"}
    assert "held" not in json.dumps(found) and "killed" not in json.dumps(found)


def test_a_story_that_was_never_coded_for_a_scheme_is_not_missing_its_codes():
    early = [each | {"codes": each["codes"][:1]} for each in archive()[:45]]
    assert all(code.startswith("topic/") for each in early for code in each["codes"])
    found = find_suspects([*early, *archive()[45:], miscoded("odd", "topic/rates", "place/south")])
    assert found[0].story_id == "odd"
    assert [each for each in found if each.kind == "missing" and each.code.startswith("place/")] == []


def test_products_with_centroids_are_those_of_dense_matrices():
    chance = np.random.default_rng(0)
    vectors = chance.random((30, 12)) * (chance.random((30, 12)) < 0.2)
    members, asked = chance.random((2, 40, 30)) < 0.06
    rows = (Rows.from_matrix(csr_array(each)) for each in (vectors, members, asked))
    products, squares = centroid_products(*rows, 12)
    centroids = members @ vectors
    assert products == pytest.approx((centroids @ vectors.T)[asked], abs=1e-5)
    assert squares == pytest.approx((centroids**2).sum(axis=1) * asked.any(axis=1), abs=1e-5)
