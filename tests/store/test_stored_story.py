import random
from datetime import UTC, datetime

from msgspec.structs import replace

from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.domain.training_story import Pin
from wirecoder.store import facts
from wirecoder.store.coding import Score
from wirecoder.store.facts import Corrected, Imported, Judged, Killed, Received, Released, Undone, Waiting
from wirecoder.store.stored_story import stored_story
from wirecoder.support import clock

EMBARGO = datetime(2040, 1, 1, tzinfo=UTC)


def text(story_id="a", seen=0, **fields):
    return Received(Story(id=story_id, **{"body": "words"} | fields), (seen, 0))


def corrected(at, own=None, pinned=(), assignment="first", version=1, **said):
    judged = None if own is None else Judged(assignment, list(own), list(pinned), [], audit=False)
    return Corrected("a", (at, 0, 0), Correction(story_id="a", **said), version, judged)


def test_each_kind_of_correction_pins_only_what_it_changes():
    for said, codes, pins in [
        ({"codes": ["x", "z"]}, ["x", "z"], {"y": False, "z": True}),
        ({"add": ["z"], "remove": ["y"]}, ["x", "z"], {"y": False, "z": True}),
        ({"confirm": True}, ["x", "y"], {}),
        ({"codes": []}, [], {"x": False, "y": False}),
    ]:
        coding = stored_story(["a"], [text(), corrected(1, "xy", **said)]).coding
        assert (coding.codes, {pin.code: pin.wanted for pin in coding.pins}) == (codes, pins)


def test_the_score_is_the_first_judged_assignment_against_the_final_set():
    first = corrected(1, "xy", add=["z"])
    second = corrected(2, "xyw", pinned="z", assignment="second", version=2, remove=["y"])
    assert stored_story(["a"], [second, first]).coding.score == Score(1, False, ["x"], ["y"], ["w", "z"])


def test_pinned_codes_earn_the_model_nothing():
    assert stored_story(["a"], [corrected(1, "x", pinned="z", confirm=True)]).coding.score == Score(
        1, False, ["x"], [], ["z"]
    )


def test_a_set_is_settled_only_for_the_version_that_the_editor_saw():
    known = [text(), corrected(1, "x", add=["z"])]
    assert stored_story(["a"], known).settling_correction == (1, 0, 0)
    later = stored_story(["a"], [*known, text(version=2)])
    assert (later.settling_correction, later.coding.pins) == (None, (Pin("z", True, (1, 0, 0)),))


def test_an_addition_to_codes_that_nobody_saw_settles_nothing():
    assert stored_story(["a"], [text(), corrected(1, add=["z"])]).settling_correction is None


def test_a_repeat_of_an_undone_correction_stays_undone():
    repeated = [corrected(at, "x", codes=["z"], correction_id="same") for at in (1, 2)]
    assert stored_story(["a"], [text(), *repeated, Undone("a", (1, 0, 0))]).state == "uncoded"


def test_a_release_lifts_no_later_embargo():
    imported = Imported(CodedStory(id="a", body="words", codes=["x"], embargo_until=EMBARGO))
    time = clock.milliseconds(EMBARGO)
    assert (stored_story(["a"], [imported]).due, stored_story(["a"], [imported, Released("a", time - 1)]).state) == (
        time,
        "held",
    )
    assert stored_story(["a"], [imported, Released("a", time)]).state == "coded"


def test_stories_that_replace_each_other_in_a_ring_still_have_a_newest():
    assert stored_story(["a", "b"], [text("a", 2, replaces="b"), text("b", 1, replaces="a")]).life.id == "a"


def test_neither_the_order_of_facts_nor_their_encoding_changes_a_story():
    chance = random.Random(7)
    pool = [
        Imported(CodedStory(id="a", body="archive", codes=["x"])),
        text(version=2, seen=5),
        text(version=2, seen=6, status="withheld"),
        text("b", 7, replaces="a", embargo_until=EMBARGO),
        text("c", 8, replaces="a"),
        Released("b", clock.milliseconds(EMBARGO)),
        Waiting("a", (3, 0, 0), Correction(story_id="a", add=["y"]), (b"a", b"{}")),
        corrected(3, "x", add=["y"]),
        corrected(4, "xz", codes=["z"]),
        Undone("a", (4, 0, 0)),
        Killed("c"),
    ]
    assert len({fact.key for fact in pool}) == len(pool)
    for _ in range(300):
        known = chance.sample(pool, chance.randint(1, len(pool)))
        shuffled = [facts.decode(facts.as_message("t", fact).value) for fact in chance.sample(known, len(known))]
        one, other = stored_story(["a", "b", "c"], known), stored_story(["c", "b", "a"], shuffled)
        assert one == replace(other, facts=known)
