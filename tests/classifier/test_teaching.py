import numpy as np
import pytest
from msgspec.structs import replace
from scipy import sparse

from tests.classifier.wire import copy_of, corrected, fitted, given, reworded, stories, story
from wirecoder import Coder, Story
from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.methods.residuals import Shrinkage, adjust

STORY = story("wrong", "topic/t1", "place/p1")
CORRECTED = corrected(STORY, add=["topic/t2"], remove=["topic/t1"])
PINNED = {"topic/t2": "editor", "place/p1": "model"}


@pytest.fixture(params=["taught", "refitted", "loaded"])
def learn(request, tmp_path):
    """Each way that a corrected story can reach a coder."""

    def coder_with(*corrections):
        if request.param == "refitted":
            return Coder.fit([*stories("old", 240), *corrections])
        if request.param == "loaded":
            fitted().taught(corrections).save(tmp_path / "model")
            return Coder.load(tmp_path / "model")
        return fitted().taught(corrections)

    return coder_with


def test_pins_bind_the_story_its_versions_and_its_near_duplicates(learn):
    coder = learn(replace(CORRECTED, earlier_ids=("first",)))
    rewritten = story("other", "topic/t1", "place/p1")
    for bound in (
        copy_of(STORY, "same text"),
        copy_of(STORY, "near duplicate", " Reuter"),
        replace(rewritten, id="wrong", version=2),
        replace(rewritten, replaces="wrong"),
        replace(rewritten, id="first"),
    ):
        assert given(coder, bound) == PINNED
    assert given(coder, rewritten) == {"topic/t1": "model", "place/p1": "model"}
    assert coder.classify([STORY])[0].codes[0].confidence == 1


def test_a_later_version_can_gain_codes_but_the_same_text_cannot(learn):
    coder = learn(replace(corrected(STORY), codes=["place/p1"]))
    assert given(coder, copy_of(STORY, "same")) == {"place/p1": "model"}
    assert "topic/t5" in given(coder, story("wrong", "topic/t5", "place/p1", version=2))


def test_an_editor_can_settle_on_no_codes(learn):
    (assignment,) = learn(corrected(STORY, remove=STORY.codes)).classify([STORY])
    assert (assignment.status, assignment.codes, assignment.review) == ("coded", [], None)


def test_the_newest_correction_wins_among_many_copies(learn):
    older = [corrected(STORY, add=["topic/t7"], when=n, id=f"a-{n}") for n in range(1, 60)]
    newest = corrected(STORY, add=["topic/t2"], remove=["topic/t1", "topic/t7"], when=60, id="z")
    coder = learn(*older, newest)
    assert given(coder, copy_of(STORY, "same")) == given(coder, copy_of(STORY, "near", " Reuter")) == PINNED


def test_a_taught_story_with_no_text_binds_by_id_and_is_no_neighbour(learn):
    coder = learn(replace(CORRECTED, headline="", body=""))
    assert given(coder, STORY) == PINNED
    assert "topic/t1" in given(coder, copy_of(STORY, "copy"))
    assert len(coder) == 240
    assert coder.classify([Story(id="wrong")])[0].reason == "no_text"


@pytest.mark.parametrize("method", ["blend", "knn"])
def test_a_close_story_follows_a_correction_and_a_distant_one_does_not(method):
    coder, close = fitted(method).taught([CORRECTED]), reworded(STORY, "close")
    nearest = coder.classify([close])[0].neighbours[0]
    assert nearest.id == "wrong"
    assert nearest.similarity < 0.9
    assert given(coder, close) == {"topic/t2": "model", "place/p1": "model"}
    assert given(coder, story("distant", "topic/t1", "place/p2")).keys() == {"topic/t1", "place/p2"}
    assert "topic/t1" in given(fitted(method), close)


def test_a_new_code_with_new_words_is_given_after_a_handful_of_stories():
    coder = fitted().taught(stories("other", 50))
    for number in range(5):
        coder = coder.taught([story(f"lesson-{number}", "topic/new", "place/p0")])
    assignments = coder.classify([story(f"next-{number}", "topic/new", "place/p2") for number in range(20)])
    new = [code for assignment in assignments for code in assignment.codes if code.code == "topic/new"]
    assert len(new) >= 15
    assert all(code.terms and code.neighbours for code in new)
    assert sum("topic/new" in given(coder, other) for other in stories("unrelated", 50)) <= 1
    assert (coder.fresh, len(coder), coder.codes[-1]) == (55, 295, "topic/new")


def test_an_empty_coder_learns_from_taught_stories_alone():
    coder = Coder.fit([]).taught(story(f"s{n}", f"c{n % 4}", code_words=12) for n in range(20))
    assert [list(given(coder, story(f"new{n}", f"c{n}"))) for n in range(4)] == [["c0"], ["c1"], ["c2"], ["c3"]]


def test_forgetting_masks_a_story_and_drops_its_pins(learn):
    coder = learn(CORRECTED).taught([], forget=["wrong", "old-0", "never seen"])
    assert "editor" not in given(coder, STORY).values()
    assert len(coder) == 239
    for gone in (STORY, stories("old", 1)[0]):
        assert gone.id not in {found.id for found in coder.search(gone, 500) + coder.classify([gone])[0].neighbours}


def test_a_taught_story_takes_the_place_of_the_one_with_its_id():
    coder = fitted().taught([replace(STORY, id="old-0")]).taught([replace(CORRECTED, earlier_ids=("old-0", "old-1"))])
    assert (len(coder), coder.fresh) == (239, 1)
    assert not {"old-0", "old-1"} & {found.id for found in coder.search(STORY, 500)}


def test_stories_taught_in_many_steps_are_found_like_those_taught_in_one():
    taught, stepwise = stories("lesson", 1500), fitted()
    for first in range(0, 1500, 70):
        stepwise = stepwise.taught(taught[first : first + 70])
    at_once = fitted().taught(taught)
    for one in taught[::100]:
        assert stepwise.search(one, 30) == at_once.search(one, 30)
        assert stepwise.classify([one])[0].neighbours[0].id == one.id


@pytest.mark.parametrize("seed", range(5))
def test_the_adjustment_agrees_with_plain_algebra(seed):
    random = np.random.default_rng(seed)
    confidences, taught = (sparse.random_array((20, width), density=0.3, rng=random) for width in (9, 12))
    residuals = sparse.csr_array(random.choice([0, 0, 0.8, -0.6], (12, 9)))
    nearest, shrinkage = random.random((20, 1)), Shrinkage(*random.random((3, 9)))
    rows = map(Rows.from_matrix, (confidences, sparse.csr_array(nearest), taught, residuals))
    weights = taught.toarray() ** 2 + 10 * taught.toarray() ** 8
    sums = weights @ residuals
    against = (
        shrinkage.prior
        + shrinkage.fitted * nearest**2
        + shrinkage.disagreement * (weights.sum(axis=1)[:, None] - abs(sums))
    )
    plain = (confidences.toarray() + sums / (abs(sums) + against)).clip(0, 1)
    assert adjust(*rows, shrinkage).matrix(9).toarray() == pytest.approx(plain, abs=1e-5)
