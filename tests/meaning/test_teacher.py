"""The library with the real models, which are downloaded on first use."""

import numpy as np
import pytest

from tests.meaning.wire import VOCABULARY, meaning, share_right, stories
from wirecoder import Coder, Meaning, Recipe, WirecoderError
from wirecoder.analysis.matching import propose
from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import TrainingStory
from wirecoder.domain.validation.records import as_coded_story, as_story
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.pretrained import models
from wirecoder.pretrained.meaning import Encoder
from wirecoder.runtime.trial import Teacher, marks_of

WIRE, NEW = stories("wire", 300), stories("new", 30)
MEDIA_TOPICS = Vocabulary(
    [
        Concept("medtop:15000000", ("sport",)),
        Concept("medtop:07000000", ("health",)),
        Concept("medtop:04000000", ("economy, business and finance",)),
        Concept("medtop:20001065", ("football",), parents=("medtop:15000000",)),
    ]
)


def wire_ids(coder):
    return [id for id in coder.provisional_ids if not id.startswith("words for ")]


@pytest.fixture(scope="module")
def taught():
    return Coder.fit([], vocabulary=VOCABULARY, meaning=meaning(), uncoded=WIRE)


def test_names_alone_are_enough_and_nothing_passes_as_an_editors(taught):
    assignments = taught.classify(NEW)
    assert share_right(Coder.fit([], vocabulary=VOCABULARY).classify(NEW), NEW) == 0
    assert share_right(assignments, NEW) > 0.9
    codes = [code for each in assignments for code in each.codes]
    assert all(code.provisional and code.terms and not code.neighbours and code.confidence < 0.99 for code in codes)
    assert not any(each.neighbours for each in assignments) and not taught.search(NEW[0])
    assert (len(taught), len(wire_ids(taught)), taught.holdout) == (0, 300, {"topic": Tally()})


def test_a_saved_model_codes_the_same(taught, tmp_path):
    taught.save(tmp_path / "model")
    assert Coder.load(tmp_path / "model").classify(NEW) == taught.classify(NEW)


def test_editors_codings_take_over(taught):
    coder = taught.taught(WIRE[:270])
    assert (len(coder), len(wire_ids(coder))) == (270, 30)
    assert all(each.codes[0].neighbours and not each.codes[0].provisional for each in coder.classify(NEW))


def test_an_archive_that_needs_no_help_is_left_as_it_is():
    coder = Coder.fit(WIRE[:200], meaning=meaning(), uncoded=WIRE[200:])
    assert not coder.is_provisional and coder.classify(NEW) == Coder.fit(WIRE[:200]).classify(NEW)


def test_a_lone_code_is_not_given_to_every_story():
    coder = Coder.fit([], vocabulary=Vocabulary(VOCABULARY.concepts[:1]), meaning=meaning(), uncoded=WIRE)
    assert not any(each.codes for each in coder.classify(NEW))


def test_a_story_about_something_that_the_vocabulary_lacks_gets_no_code():
    coder = Coder.fit([], vocabulary=Vocabulary(VOCABULARY.concepts[:2]), meaning=meaning(), uncoded=WIRE)
    covered = [story for story in NEW if story["codes"] != ["topic/3"]]
    assert share_right(coder.classify(covered), covered) > 0.9
    assert not any(each.codes for each in coder.classify(NEW[2::3]))


def test_a_short_wire_that_codes_rightly_is_not_unsure():
    assignments = Coder.fit([], vocabulary=MEDIA_TOPICS, meaning=meaning(), uncoded=WIRE[:60]).classify(NEW)
    assert [each.codes[0].code[7:9] for each in assignments] == ["15", "07", "04"] * 10
    assert np.mean([each.codes[0].confidence for each in assignments]) > 0.8


def test_a_list_of_people_is_not_applied_to_every_story():
    people = [Concept(f"person/{at}", (name,)) for at, name in enumerate(["Einstein", "Mozart", "Cleopatra", "Darwin"])]
    coder = Coder.fit([], vocabulary=Vocabulary([*VOCABULARY.concepts, *people]), meaning=meaning(), uncoded=WIRE)
    assert [[code.code for code in each.codes] for each in coder.classify(NEW)] == [it["codes"] for it in NEW]


@pytest.mark.parametrize("count", [1, 2])
def test_the_first_coded_stories_do_not_crowd_out_the_other_codes(count, tmp_path):
    Coder.fit(WIRE[::3][:count], vocabulary=VOCABULARY, meaning=meaning(), uncoded=WIRE[1:3]).save(tmp_path / "model")
    coder = Coder.load(tmp_path / "model")
    assert len(coder) == count and share_right(coder.classify(NEW), NEW) > 0.8


def test_a_trial_fits_with_the_teacher_but_not_on_the_judged_stories():
    judged = [TrainingStory(**story) for story in NEW]
    teacher = Teacher(meaning(), list(map(as_story, WIRE[:60] + NEW)))
    alone, helped = (marks_of([], Recipe(), VOCABULARY, judged, each).tallies for each in (None, teacher))
    assert sum(each.right for each in alone.values()) == 0
    assert sum(each.right for each in helped.values()) > 25


def test_a_language_that_the_archive_lacks_becomes_familiar():
    french = stories("neuf", 30, "fr")
    assert share_right(Coder.fit(WIRE[:90]).classify(french), french) < 0.4
    coder = Coder.fit(WIRE[:90], meaning=meaning(), uncoded=stories("fil", 90, "fr"))
    assert share_right(coder.classify(french), french) > 0.9
    assert not any(code.provisional for each in coder.classify(NEW) for code in each.codes)


@pytest.mark.parametrize("method", ["blend", "knn"])
def test_a_house_archive_gains_a_scheme_and_keeps_its_own(method):
    coder = Coder.fit(WIRE[:120], Recipe(method), vocabulary=MEDIA_TOPICS, meaning=meaning())
    codes = {code.code: code.provisional for code in coder.classify(NEW[1:2])[0].codes}
    assert codes == {"topic/2": False, "medtop:07000000": True}


def test_held_and_killed_stories_never_reach_the_model(monkeypatch):
    read, vectors = [], Encoder.vectors
    monkeypatch.setattr(Encoder, "vectors", lambda self, texts, *rest: read.extend(texts) or vectors(self, texts))
    secrets = [
        {"id": "held", "headline": "Secret one", "status": "withheld"},
        {"id": "embargoed", "headline": "Secret two", "embargo_until": "2999-01-01T00:00:00Z"},
        {"id": "killed", "headline": "Secret three"},
        {"id": "killed", "version": 2, "status": "canceled"},
        {"id": "killed-in-archive", "headline": "Secret four"},
    ]
    archive = [{"id": "killed-in-archive", "status": "canceled", "codes": []}]
    coder = Coder.fit(archive, vocabulary=VOCABULARY, meaning=meaning(), uncoded=WIRE + secrets)
    assert len(wire_ids(coder)) == 300 < len(read) and "Secret" not in " ".join(read)


def test_vectors_are_reused_and_do_not_outlive_their_texts(tmp_path, monkeypatch):
    first = Meaning(cache=tmp_path)
    vectors = first.encoder(english=True).vectors(["kept", "dropped"])
    first.save()
    monkeypatch.delattr(Encoder, "_bert")
    second = Meaning(cache=tmp_path)
    assert np.array_equal(second.encoder(english=True).vectors(["kept"]), vectors[:1])
    second.save()
    with pytest.raises(AttributeError, match="_bert"):
        Meaning(cache=tmp_path).encoder(english=True).vectors(["dropped"])


def test_media_topics_are_proposed_from_the_stories():
    proposals = propose(map(as_coded_story, WIRE[:60]), MEDIA_TOPICS, meaning())
    best = {each.code: each.match for each in proposals}
    assert (best["topic/2"], best["topic/3"]) == ("medtop:07000000", "medtop:04000000")


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    with pytest.raises(WirecoderError, match="without `meaning`"):
        Coder.fit([], uncoded=NEW)
    with pytest.raises(WirecoderError, match=r"has no config\.json"):
        models.Choice.checked(str(tmp_path))
    for name in models.FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(WirecoderError, match="cannot read the model"):
        Meaning(tmp_path).encoder(english=True).vectors(["text"])
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    with pytest.raises(WirecoderError, match=r"pip install '\.\[meaning\]'"):
        Meaning()
