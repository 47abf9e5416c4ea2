import random

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.preprocessing import MultiLabelBinarizer

from wirecoder.analysis.curves import Ranking, calibration, calibration_error
from wirecoder.analysis.scoring import Confusion, most_confused, score, worst_codes

CODES = [f"{scheme}/{number}" for scheme in ("place", "topic") for number in range(8)]


def codings(seed, stories=300):
    """Scores and expected codes. Some stories have none, the first code is never expected and the last never given."""
    chance = random.Random(seed)
    expected = [chance.sample(CODES[1:], chance.randint(0, 4)) for _ in range(stories)]
    scores = [
        {code: chance.random() ** 0.5 for code in CODES[:-1] if chance.random() < (0.8 if code in wants else 0.05)}
        for wants in expected
    ]
    return scores, expected


def table(coding):
    return MultiLabelBinarizer(classes=CODES).fit_transform(coding)


def flattened(scores, expected):
    pairs = [(code in wants, story[code]) for story, wants in zip(scores, expected, strict=True) for code in story]
    return map(np.array, zip(*pairs, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_figures_agree_with_scikit_learn(seed):
    given, expected = codings(seed)
    card = score(given, expected)

    def theirs(codes, average):
        labels = [CODES.index(code) for code in codes]
        return metrics.precision_recall_fscore_support(
            table(expected), table(given), labels=labels, average=average, zero_division=0
        )[:3]

    assert (card.precision, card.recall, card.micro_f1) == pytest.approx(theirs(CODES, "micro"))
    assert card.macro_f1 == pytest.approx(theirs(CODES[1:], "macro")[2])
    assert list(card.schemes) == ["place", "topic"]
    assert list(card.codes) == CODES
    for name, figures in (card.schemes | card.codes).items():
        members = [code for code in CODES if code.startswith(name)]
        assert (figures.precision, figures.recall, figures.f1) == pytest.approx(theirs(members, "micro"))


def test_a_code_given_to_100_stories_90_rightly_where_110_should_have_it():
    card = score([["a"]] * 100 + [[]] * 20, [[]] * 10 + [["a"]] * 110)
    assert (card.precision, card.recall) == pytest.approx((0.9, 0.818), abs=5e-4)


def test_accuracy_takes_the_surest_code_and_counts_an_abstention_as_wrong():
    card = score([["a", "b"], ["a", "b"], [], ["c"]], [["a"], ["b"], ["a"], ["c"]])
    assert card.accuracy == metrics.accuracy_score(list("abac"), list("aa-c")) == 0.5
    assert score([["a"], ["a"]], [["a"], ["a", "b"]]).accuracy is None


def test_nothing_given_and_nothing_expected_scores_zero():
    card = score([[]], [[]])
    assert (card.precision, card.recall, card.micro_f1, card.macro_f1) == (0, 0, 0, 0)
    assert calibration_error(calibration([{}], [[]])) is None
    assert Ranking([{}], [[]]).curve(10) == []


def test_confusions_stay_within_a_scheme_and_the_worst_codes_cost_most_mistakes():
    given = [["topic/corn", "place/uk"], ["topic/corn"], ["topic/oil"], ["topic/gold"]]
    expected = [["topic/wheat"], ["topic/wheat"], ["topic/wheat"], ["topic/gold"]]
    assert most_confused(given, expected, 5) == [
        Confusion("topic/wheat", "topic/corn", 2),
        Confusion("topic/wheat", "topic/oil", 1),
    ]
    assert list(worst_codes(score(given, expected), 9)) == ["topic/wheat", "topic/corn", "place/uk", "topic/oil"]


def test_calibration_bins_agree_with_scikit_learn():
    scores, expected = codings(4)
    precision, confidence = calibration_curve(*flattened(scores, expected), n_bins=10)
    bins = calibration(scores, expected)
    assert [each.precision for each in bins] == pytest.approx(precision)
    assert [each.confidence for each in bins] == pytest.approx(confidence)


def test_calibration_error_weighs_bins_by_size_and_puts_certainty_in_the_last():
    bins = calibration([{"a": 1.0, "b": 0.9, "c": 0.95}, {"a": 0.55}], [["a", "b", "c"], []])
    assert [each.codes for each in bins] == [1, 3]
    assert calibration_error(bins) == pytest.approx((0.55 + 3 * 0.05) / 4)


def test_a_cut_is_the_same_as_scoring_the_codes_that_reach_it():
    scores, expected = codings(5)
    tied = [{code: round(value, 1) for code, value in story.items()} for story in scores]
    for cut in Ranking(tied, expected).cuts([0, 0.5, 0.9, 1, 2]):
        card = score([[code for code in story if story[code] >= cut.threshold] for story in tied], expected)
        assert (cut.precision, cut.recall, cut.micro_f1) == (card.precision, card.recall, card.micro_f1)


def test_the_curve_lies_on_scikit_learns_but_counts_codes_that_were_never_candidates():
    scores, expected = codings(6)
    right, values = flattened(scores, expected)
    precision, recall, thresholds = metrics.precision_recall_curve(right, values)
    reach = right.sum() / sum(map(len, expected))
    curve = Ranking(scores, expected).curve(20)
    assert len(curve) == 20
    assert curve[-1].recall == pytest.approx(reach)
    for cut in curve:
        at = np.searchsorted(thresholds, cut.threshold)
        assert (cut.precision, cut.recall) == pytest.approx((precision[at], recall[at] * reach))
