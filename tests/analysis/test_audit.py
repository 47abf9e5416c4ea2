import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.audit import DILIGENT, Desk, simulate
from wirecoder.domain.intervals import interval


def wire(accuracy, together):
    """Right, wrong and missed codes for each story. A share `together` of the stories is all right or all wrong."""
    chance = np.random.default_rng(1)
    codes = chance.geometric(0.35, 2000)
    odds = np.where(chance.random(2000) < together, chance.random(2000) < accuracy, accuracy)
    right = chance.binomial(codes, odds)
    return np.column_stack([right, chance.binomial(codes - right, 0.6), codes - right])


@pytest.mark.parametrize("stories", [[], [(0, 0), (0, 0)]])
def test_no_codes_give_no_interval(stories):
    assert interval(stories) is None


@pytest.mark.parametrize(("right", "wrong"), [(800, 200), (500, 500), (990, 10), (1000, 0), (0, 1000)])
def test_with_one_code_a_story_it_is_wilsons_interval(right, wrong):
    expected = binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert interval([(1, 0)] * right + [(0, 1)] * wrong) == pytest.approx(tuple(expected), abs=2e-4)


def test_codes_that_go_wrong_together_count_as_one():
    assert interval([(5, 0)] * 80 + [(0, 5)] * 20) == pytest.approx(interval([(1, 0)] * 80 + [(0, 1)] * 20))


def test_a_few_perfect_stories_prove_little():
    lower, upper = interval([(10, 0)] * 3)
    assert lower < 0.5 and upper == pytest.approx(1)


def test_any_sample_lies_inside_its_interval():
    chance = np.random.default_rng(2)
    for _ in range(500):
        stories = [*chance.integers(0, 4, (chance.integers(0, 6), 2)).tolist(), (1, 0)]
        lower, upper = interval(stories)
        share = sum(right for right, _ in stories) / sum(map(sum, stories))
        assert 0 <= lower < share <= upper + 1e-12 and upper <= 1


@pytest.mark.parametrize("share", ["precision", "recall"])
@pytest.mark.parametrize(("accuracy", "together"), [(0.8, 0), (0.8, 1), (0.95, 0.5)])
def test_the_interval_covers_the_truth_while_all_feedback_reads_low(share, accuracy, together):
    found = simulate(wire(accuracy, together), 200, DILIGENT, share, trials=500)
    assert 0.92 <= found.covered <= 0.99
    assert found.audit == pytest.approx(found.truth, abs=0.005)
    assert found.reviewed < found.truth - 0.1


def test_skipping_audit_stories_is_harmless_only_at_random():
    counts = wire(0.8, 0.5)
    at_random = simulate(counts, 400, Desk("at random", 0.5, 0.5), "recall", trials=300)
    when_right = simulate(counts, 400, Desk("when right", 1, 0.3), "recall", trials=300)
    assert at_random.covered >= 0.92
    assert when_right.covered < 0.2 and when_right.audit < when_right.truth
