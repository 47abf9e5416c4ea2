"""The comparison of two models, and which stories it may use."""

import random
from statistics import mean, stdev

import pytest

from tests.newsroom import archive, coded
from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import TrainingStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.runtime.comparison import compare
from wirecoder.runtime.trial import last_judged, marks_of

RIGHT, WRONG = Tally(2, 0, 0), Tally(0, 2, 2)


@pytest.mark.parametrize(
    ("other", "is_worse"),
    [
        ([WRONG] * 29, False),
        ([WRONG] * 30, True),
        ([WRONG] * 2 + [RIGHT] * 28, False),
        ([WRONG] * 20 + [RIGHT] * 280, True),
        ([WRONG] * 80 + [RIGHT] * 9920, False),
    ],
    ids=["too few", "enough", "could be chance", "the same share of more", "sure but slight"],
)
def test_what_is_clearly_worse(other, is_worse):
    assert compare([RIGHT] * len(other), other).is_clearly_worse == is_worse
    assert not compare(other, [RIGHT] * len(other)).is_clearly_worse


def test_the_error_is_how_much_the_difference_varies_between_samples():
    chance = random.Random(0)

    def sample():
        serving = [Tally(chance.randint(0, 4), chance.randint(0, 1), chance.randint(0, 2)) for _ in range(100)]
        return compare(serving, [WRONG if chance.random() < 0.2 else tally for tally in serving])

    samples = [sample() for _ in range(300)]
    spread = stdev(each.other.f1 - each.serving.f1 for each in samples)
    assert mean(each.error for each in samples) == pytest.approx(spread, rel=0.1)


def test_the_last_judged_stories_are_taken_once_each_and_leave_half_to_fit_on():
    stories = [TrainingStory(**each, corrected=(number, 0, 0)) for number, each in enumerate(archive(8))]
    stories[6].headline, stories[6].body = stories[7].headline, stories[7].body
    assert {story.id for story in last_judged(stories)} == {"old-4", "old-5", "old-7"}


def test_no_story_is_scored_by_a_model_that_knows_a_copy_of_it():
    copied, nearly, replaced = (
        coded(name, topic) | {"codes": ["topic/secret"]}
        for name, topic in {"a": "topic/rates", "b": "topic/cocoa", "c": "topic/oil"}.items()
    )
    copies = [
        copied | {"id": "copy"},
        nearly | {"id": "near", "body": nearly["body"] + " cocoa"},
        coded("later", "topic/oil") | {"codes": ["topic/secret"], "earlier_ids": ("c",)},
    ]
    stories = [TrainingStory(**each) for each in (*archive(), copied, nearly, replaced, *copies)]
    marks = marks_of(stories, Recipe("knn", neighbours=1), Vocabulary(), stories[90:93])
    assert {id: tally.right for id, tally in marks.tallies.items()} == {"a": 0, "c": 0}
    assert marks.stories == 90 + 3 + 1
