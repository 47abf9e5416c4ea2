import gc
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from msgspec.structs import replace

from tests.classifier.wire import copy_of, fitted, given, stories, story, words_of
from wirecoder import BadInput, CodedStory, Coder, Recipe, Story

NEW = stories("new", 60)
TOMORROW = datetime.now(UTC) + timedelta(days=1)
methods = pytest.mark.parametrize("method", ["blend", "knn"])


@methods
def test_new_stories_get_their_codes_and_the_reasons(method):
    archive = {old.id: old for old in stories("old", 240)}
    for new, assignment in zip(NEW, fitted(method).classify(NEW), strict=True):
        assert (assignment.assignment_id, assignment.status) == (f"{new.id}#1", "coded")
        assert {code.code for code in assignment.codes} <= set(new.codes)
        assert len(assignment.codes) == 2 or method == "knn"
        for code in assignment.codes:
            assert code.terms[0] in words_of(code.code)
            assert set(code.terms) <= {*new.headline.split(), *new.body.split()}
            assert {code.code in archive[id].codes for id in code.neighbours} == {True}
            assert set(code.neighbours) <= {neighbour.id for neighbour in assignment.neighbours}


def test_reasons_are_spelt_as_the_writer_did_and_leave_out_empty_words():
    archive = [replace(old, body=old.body + " the of" * ("topic/t1" in old.codes)) for old in stories("old", 100)]
    body = "The of " + " ".join(words_of("topic/t1")).upper()
    terms = {code.code: code.terms for code in Coder.fit(archive).classify([Story(id="new", body=body)])[0].codes}
    assert terms["topic/t1"]
    assert all(term in body and term.isupper() for term in terms["topic/t1"])


def test_leaving_out_the_reasons_changes_no_code():
    for full, bare in zip(fitted().classify(NEW), fitted().classify(NEW, reasons=False), strict=True):
        assert bare == replace(full, neighbours=[], codes=[replace(c, terms=[], neighbours=[]) for c in full.codes])


def test_batches_threads_and_dicts_change_nothing():
    batched = fitted().classify(NEW)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda new: fitted().classify([new])[0], NEW)) == batched
        assert list(threads.map(fitted().classify, [NEW * 40] * 4)) == [batched * 40] * 4
    assert fitted().classify(msgspec.to_builtins(NEW)) == batched
    assert gc.isenabled()


def test_the_garbage_collector_is_left_as_it_was_found_even_after_a_failure(monkeypatch):
    coder = fitted()
    gc.disable()
    try:
        coder.classify(NEW)
        assert not gc.isenabled()
    finally:
        gc.enable()
    monkeypatch.setattr("wirecoder.classifier.finishing.thresholds.decide", None)
    with pytest.raises(TypeError):
        coder.classify(NEW)
    assert gc.isenabled()


@methods
def test_any_order_of_rows_gives_the_same_model(method, tmp_path):
    archive = [*stories("old", 120), replace(NEW[0], id="old-3", version=3), replace(NEW[1], id="old-3", version=2)]
    for name in "ab":
        random.Random(name).shuffle(archive)
        Coder.fit(iter(archive), Recipe(method=method)).save(tmp_path / name)
    assert (tmp_path / "a/manifest.json").read_text() == (tmp_path / "b/manifest.json").read_text()


def test_only_the_latest_usable_version_is_learnt():
    coder = Coder.fit(
        [
            replace(NEW[0], id="updated", version=11),
            replace(NEW[1], id="updated", version=2),
            replace(NEW[2], id="killed", status="canceled"),
            replace(NEW[2], id="killed", version=2),
            replace(NEW[3], id="withheld", status="withheld"),
            replace(NEW[4], id="embargoed", embargo_until=TOMORROW),
            replace(NEW[5], id="replaced"),
            replace(NEW[6], id="replacement", replaces="replaced"),
        ]
    )
    assert {found.id for new in NEW[:7] for found in coder.search(new)} == {"updated", "replacement"}
    assert coder.search(NEW[0])[0].similarity == pytest.approx(1, abs=1e-5)
    assert len(coder) == 2


def test_a_hold_hides_earlier_versions_and_a_kill_takes_the_whole_line():
    rows = [
        replace(NEW[0], id="earlier"),
        replace(NEW[1], id="held", replaces="earlier", status="withheld"),
        replace(NEW[2], id="first"),
        replace(NEW[3], id="killed", replaces="first", status="canceled"),
        replace(NEW[4], id="later", replaces="killed"),
        replace(NEW[5], id="other-branch", replaces="first"),
        replace(NEW[6], id="fine"),
    ]
    coder = Coder.fit(rows)
    assert {found.id for row in rows for found in coder.search(row)} == {"fine"}


@pytest.mark.parametrize(
    ("fields", "status", "reason"),
    [
        ({"body": " \n"}, "abstained", "no_text"),
        ({"body": "qqq xxx"}, "abstained", "no_known_terms"),
        ({"body": "😀 \0 \ud800 !"}, "abstained", "no_known_terms"),
        ({"body": "x" * 4_000_000}, "abstained", "no_known_terms"),
        ({"body": "漢a" * 500_000}, "abstained", "unfamiliar_language"),
        ({"body": "a" + "\u0301\u0323" * 900_000}, "abstained", "no_known_terms"),
        ({"body": NEW[0].body, "status": "canceled"}, "withdrawn", None),
    ],
    ids=["blank", "unknown", "odd", "one word", "most terms", "heaped marks", "canceled"],
)
def test_a_story_with_nothing_to_go_on_says_why(fields, status, reason):
    (assignment,) = fitted().classify([Story(id="odd", **fields)])
    assert (assignment.status, assignment.reason, assignment.codes, assignment.neighbours) == (status, reason, [], [])


def test_a_story_that_no_code_is_sure_enough_for_is_marked_for_review():
    (assignment,) = Coder.fit(NEW, Recipe(threshold=1.5)).classify(NEW[:1])
    assert (assignment.status, assignment.reason, assignment.review) == ("abstained", "low_confidence", "unsure")


def test_a_held_story_is_coded_and_says_so():
    held = [replace(NEW[0], embargo_until=TOMORROW), replace(NEW[0], status="withheld", replaces="earlier"), NEW[0]]
    assert [(a.status, a.held, a.replaces) for a in fitted().classify(held)] == [
        ("coded", True, None),
        ("coded", True, "earlier"),
        ("coded", False, None),
    ]


def test_a_bad_dict_is_bad_input():
    with pytest.raises(BadInput, match="id"):
        fitted().classify([{"body": "no id"}])


@methods
def test_the_smallest_archives(method):
    def fit(archive):
        return Coder.fit(archive, Recipe(method=method))

    assert fit([]).classify(NEW[:1])[0].reason == "empty_index"
    assert fit([replace(new, codes=[]) for new in NEW]).classify(NEW[:1])[0].reason == "low_confidence"
    assert given(fit(NEW[:1]), NEW[0]).keys() == set(NEW[0].codes)
    assert given(fit([story(f"s{n}", "only") for n in range(10)]), story("new", "only")).keys() == {"only"}
    twenty = fit([story(f"s{n}", f"c{n % 4}") for n in range(20)])
    assert [list(given(twenty, story(f"new{n}", f"c{n}"))) for n in range(4)] == [["c0"], ["c1"], ["c2"], ["c3"]]


def test_a_story_may_have_dozens_of_codes():
    def many(story_id, kind):
        return replace(story(story_id, f"c{kind}"), codes=[f"c{kind}/{part}" for part in range(50)])

    coder = Coder.fit(many(f"s{n}", n % 4) for n in range(60))
    assert given(coder, many("new", 2)).keys() == set(many("new", 2).codes)


def test_a_script_without_spaces():
    subjects = {"sport": "野球試合投手監督優勝選手", "money": "銀行金利株価為替市場投資"}

    def japanese(number, code):
        chance = random.Random(number)
        words = [
            subjects[code][at : at + 2] + chance.choice("のがをはに") for at in chance.choices(range(0, 12, 2), k=8)
        ]
        return CodedStory(id=str(number), body="".join(words) + "。", codes=[code])

    coder = Coder.fit(japanese(number, code) for number, code in enumerate([*subjects] * 15))
    assert [list(given(coder, japanese(99, code))) for code in subjects] == [["sport"], ["money"]]


@methods
def test_near_duplicates_share_one_vote(method):
    odd = replace(story("odd", "topic/t1", "place/p1"), codes=["topic/t2", "place/p1"])
    copies = [replace(odd, id=f"odd-{n}", body=f"{odd.body} {n}") for n in range(50)]
    coder = Coder.fit(stories("old", 240) + copies, Recipe(method=method))
    like_it = replace(story("new", "topic/t1", "place/p1"), headline=odd.headline)
    assert given(coder, like_it).keys() == {"topic/t1", "place/p1"}
    assert len(coder.search(copy_of(odd, "query"), 50, among={copy.id for copy in copies})) == 50


def test_a_code_with_only_a_label_can_be_suggested():
    coder = Coder.fit(stories("old", 240), labels={"medtop:20000161": ["volcanic eruption"]})
    eruption = Story(id="new", headline="Volcanic eruption closes airport", body="Ash from the eruption fell all day.")
    (assignment,) = coder.classify([eruption])
    assert [code.code for code in assignment.codes] == ["medtop:20000161"]
    assert "eruption" in assignment.codes[0].terms
    assert "medtop:20000161" not in given(coder, NEW[0])
