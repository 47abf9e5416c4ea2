"""A code that editors take up while the service runs, and a correction that is undone after a refit."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.classifier.wire import TOPICS, corrected, fitted, given, reworded, stories, story, words_of
from wirecoder import Coder, Story
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.methods import new_codes


def about(name, subject, topic="topic/t1"):
    """A story on `subject`, which the archive's editors did not code."""
    return replace(story(name, subject, topic, "place/p0"), codes=[topic, "place/p0"])


OLD = stories("old", 240)
LESSONS = [corrected(about(f"lesson{n}", "coffee"), add=["crop/coffee"], when=n) for n in range(7)]
COFFEE, TEA = ([about(f"{subject}{n}", subject) for n in range(30)] for subject in ("coffee", "tea"))
UNCODED = [about(f"earlier{n}", "coffee", TOPICS[n % 8]) for n in range(40)]


def share_with(code, coder, some):
    return np.mean([code in given(coder, one) for one in some])


@pytest.mark.parametrize("earlier", [[], UNCODED], ids=["a new subject", "a subject that was not coded"])
@pytest.mark.parametrize("refitted", [False, True])
def test_it_goes_to_its_own_subject_and_not_to_stories_that_are_otherwise_alike(earlier, refitted):
    archive = stories("old", 1000) + earlier
    coder = Coder.fit(archive + LESSONS) if refitted else Coder.fit(archive).taught(LESSONS)
    assert share_with("crop/coffee", coder, COFFEE) > 0.8
    # A refit gives the code to some older stories that share only the lessons' topic and place, as tea does. That takes
    # this share to between 0.3 and 0.57, by the archive's seed.
    assert share_with("crop/coffee", coder, TEA) < (0.6 if earlier and refitted else 0.35)
    assert share_with("crop/coffee", coder, stories("new", 50)) <= 0.02
    cited = {
        id for each in coder.classify(COFFEE) for c in each.codes if c.code == "crop/coffee" for id in c.neighbours
    }
    assert cited and cited <= {lesson.id for lesson in LESSONS}


def test_one_correction_reaches_a_close_story_at_once_and_few_others():
    coder = fitted().taught(LESSONS[:1])
    assert given(coder, reworded(LESSONS[0], "close"))["crop/coffee"] == "model"
    assert share_with("crop/coffee", coder, stories("new", 100)) < 0.1


def test_a_removal_teaches_where_it_does_not_belong():
    coder, close = fitted().taught(LESSONS), reworded(COFFEE[0], "close")
    assert "crop/coffee" in given(coder, close)
    coder = coder.taught([corrected(COFFEE[0], remove=["crop/coffee"])])
    assert "crop/coffee" not in given(coder, close)
    assert share_with("crop/coffee", coder, COFFEE[1:]) > 0.7


@pytest.mark.parametrize("restored", [False, True], ids=["forgotten", "back to the archive's codes"])
def test_it_stops_when_its_corrections_are_undone_after_a_refit(restored, tmp_path):
    coder = Coder.fit(OLD + UNCODED + LESSONS)
    assert share_with("crop/coffee", coder, COFFEE) > 0.5
    originals = [about(lesson.id, "coffee") for lesson in LESSONS]
    undone = coder.taught(originals) if restored else coder.taught([], forget=[lesson.id for lesson in LESSONS])
    undone.save(tmp_path / "model")
    assert share_with("crop/coffee", Coder.load(tmp_path / "model"), COFFEE + originals) == 0
    assert share_with("crop/coffee", undone.taught(LESSONS), COFFEE) > 0.5


def test_an_old_code_is_drawn_back_from_the_subject_of_undone_corrections():
    def on_coffee(name):
        return replace(story(name, "coffee", "place/p0", code_words=14), codes=["place/p0"])

    lessons = [corrected(on_coffee(f"lesson{n}"), add=["topic/t3", "place/p0"]) for n in range(7)]
    similar = [on_coffee(f"next{n}") for n in range(20)]
    coder = Coder.fit(OLD + lessons)
    undone = coder.taught([], forget=[lesson.id for lesson in lessons])
    assert (share_with("topic/t3", coder, similar), share_with("topic/t3", undone, similar)) == (1, 0)
    assert share_with("place/p0", undone, similar) == 1
    assert share_with("topic/t3", undone, [story(f"own{n}", "topic/t3", "place/p1") for n in range(20)]) == 1


def test_a_label_alone_is_no_surer_in_a_scheme_of_one_code():
    coder = Coder.fit(OLD, labels={"topic/eruption": ["volcanic eruption"]})
    text = Story(id="new", headline="Volcanic eruption", body=" ".join(words_of("place/p1")[:3]))
    assert 0.3 < coder.scores([text])[0]["topic/eruption"] < 0.7


def test_profiles_agree_with_plain_algebra():
    archive = Archive.of(take_in(OLD), {})
    segment, groups = archive.segment, [np.arange(1), np.arange(1, 4), np.arange(4, 11)]
    vectors = segment.vectors.matrix(segment.lexicon.width).toarray()

    def profile(rows):
        weights = vectors[rows].sum(axis=0) * (vectors[rows] > 0).sum(axis=0) * archive.idf
        return weights / max(np.linalg.norm(weights), 1e-9)

    profiles = new_codes.Profiles.of([segment.hashed(rows) for rows in groups], segment, archive.idf)
    cosines = profiles.cosines(segment.hashed(np.arange(len(OLD))))
    assert cosines == pytest.approx(np.column_stack([vectors @ profile(rows) for rows in groups]), abs=1e-5)
    sizes = np.array(list(map(len, groups)))
    own = new_codes._weights(segment.vectors.take(np.arange(11)), sizes, archive.idf)[1]
    plain = [np.mean([vectors[row] @ profile(rows[rows != row]) for row in rows]) for rows in groups]
    assert own == pytest.approx(plain, abs=1e-4)
