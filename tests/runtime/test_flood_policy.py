import pytest

from wirecoder.runtime.flood_policy import FloodPolicy, Verdict, ends_pause, suggests_bug

HOUR, DAY = 3600, 24 * 3600


def verdicts(letters):
    names = {".": Verdict.CODED, "k": Verdict.WITHDRAWN, "x": Verdict.REFUSED, "!": Verdict.CRASHED}
    return [names[letter] for letter in letters]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        pytest.param("", False, id="nothing"),
        pytest.param(("." * 24 + "x") * 400, False, id="one in 25"),
        pytest.param("xxx", False, id="a quiet feed"),
        pytest.param("." + "x" * 99, False, id="a burst"),
        pytest.param("." + "x" * 100, True, id="a flood"),
        pytest.param("x!" * 50, True, id="crashes count"),
        pytest.param("x" * 500 + ".", False, id="a story behind"),
        pytest.param("x" * 500 + "k", False, id="a kill behind"),
    ],
)
def test_only_a_long_run_with_nothing_good_behind_it_is_a_flood(letters, expected):
    assert FloodPolicy().is_flood(verdicts(letters)) is expected


@pytest.mark.parametrize(("letters", "expected"), [("!", True), ("!k!x", True), ("!!!.", False), ("xxk", False)])
def test_crashes_suggest_a_bug_unless_a_story_was_coded(letters, expected):
    assert suggests_bug(verdicts(letters)) is expected


def test_a_kill_ends_the_pause_for_a_flood_but_not_that_for_a_bug():
    assert [ends_pause("flood", verdict) for verdict in verdicts(".kx!")] == [True, True, False, False]
    assert [ends_pause("bug", verdict) for verdict in verdicts(".kx!")] == [True, False, False, False]


@pytest.mark.parametrize(
    ("paused", "age", "expected"),
    [(2 * DAY, 2 * DAY, False), (60, 6 * DAY, False), (HOUR, 3 * DAY, True), (3 * DAY, -DAY, True)],
)
def test_a_pause_gives_way_before_its_messages_expire_but_never_at_once(paused, age, expected):
    assert FloodPolicy().must_give_way(paused, age) is expected
