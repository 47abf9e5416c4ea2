"""Rules with a real model, editors' pins and a vocabulary."""

import pytest

from tests.classifier.wire import corrected, fitted, given, story
from tests.rules.writing import rules
from wirecoder import BadInput, Coder, Story
from wirecoder.classifier import finishing
from wirecoder.domain.rules.rule import NO_RULES
from wirecoder.domain.vocabulary import Concept, Vocabulary

STORY = story("new", "topic/t1", "place/p1")
VOCABULARY = Vocabulary(
    [
        Concept("topic/crime", ("Crime",)),
        Concept("topic/t1", ("Fraud",), ("topic/crime",), matches=("iptc/fraud",)),
        Concept("topic/t2", ("Theft",), ("topic/crime",)),
        Concept("iptc/law"),
        Concept("iptc/fraud", parents=("iptc/law",)),
    ]
)


def coded(coder, one=STORY, **named):
    return coder.with_rules(rules(**named)).classify([one])[0]


def by_rule(codes):
    return {each.code: each.rule for each in codes}


def with_ancestors():
    return fitted().with_vocabulary(VOCABULARY, ancestors=True)


def test_with_no_rules_their_steps_never_run():
    context = with_ancestors().with_rules(rules(r={"never": "topic/t1"})).with_rules(NO_RULES)._context
    assert not finishing.rules.is_needed(context) and not finishing.derived_rules.is_needed(context)


def test_a_suggestion_keeps_its_reasons_and_sends_the_story_to_review():
    (plain,), assignment = fitted().classify([STORY]), coded(fitted(), r={"suggest": "topic/t1"})
    assert (plain.review, assignment.review, by_rule(assignment.codes)) == (None, "unsure", {"place/p1": None})
    assert by_rule(assignment.suggested) == {"topic/t1": "r"}
    assert assignment.suggested[0].terms == next(each.terms for each in plain.codes if each.code == "topic/t1") != []


def test_a_limit_adds_no_code():
    both = story("both", "topic/t1", "topic/t2", "place/p1")
    assignment = coded(fitted(), both, r={"scheme": "topic", "most": 3})
    assert assignment == fitted().classify([both])[0] and len(assignment.codes) == 2


def test_excluding_a_broad_code_excludes_those_below_it_unless_one_of_them_does_it():
    assert by_rule(coded(with_ancestors(), r={"code": "place/p1", "excludes": "topic/crime"}).codes) == {
        "place/p1": None
    }
    narrow = coded(with_ancestors(), r={"code": "topic/t1", "excludes": "topic/crime"}, s={"always": "topic/t2"})
    assert {"topic/t1", "topic/t2"} < by_rule(narrow.codes).keys() and by_rule(narrow.removed) == {"topic/crime": "r"}


def test_fewest_goes_beyond_the_limit_that_the_fit_found():
    both = story("both", "topic/t1", "topic/t2", "place/p1")
    assert len(given(fitted(), both)) == 2
    assignment = coded(fitted(), both, r={"scheme": "topic", "fewest": 2})
    assert by_rule(assignment.codes).keys() == set(both.codes)
    (filler,) = (each for each in assignment.codes if each.rule)
    assert filler.terms and filler.neighbours and set(filler.neighbours) <= {each.id for each in assignment.neighbours}
    assert assignment.review == "unsure"


def test_a_story_left_with_no_code_abstains_and_one_that_the_model_cannot_read_is_coded():
    emptied = coded(fitted(), r={"never": STORY.codes})
    assert (emptied.status, emptied.reason, len(emptied.removed)) == ("abstained", "ruled_out", 2)
    foreign = coded(fitted(), Story(id="x", body="東京の株価"), r={"when_words": ["株価", "円"], "always": "topic/t1"})
    assert (foreign.status, foreign.reason) == ("coded", None)
    assert [(each.code, each.by, each.terms) for each in foreign.codes] == [("topic/t1", "rule", ["株価"])]


def test_kills_and_notices_get_nothing_and_a_hold_stays():
    killed, notice, held = (
        coded(fitted(), one, r={"always": "topic/t5"})
        for one in (story("x", status="canceled"), Story(id="x", status="withheld"), story("x", status="withheld"))
    )
    assert (killed.status, killed.codes, notice.reason, notice.codes) == ("withdrawn", [], "no_text", [])
    assert held.held and by_rule(held.codes)["topic/t5"] == "r"


def test_editors_overrule_rules_on_the_same_text_and_on_later_versions():
    coder = fitted().with_rules(
        rules(r={"always": ["topic/t5", "topic/t6"], "suggest": "topic/t2", "never": "place/p1"})
    )
    coder = coder.taught([corrected(STORY, add=["topic/t2"], remove=["topic/t5", "topic/t1"])])
    assert given(coder, STORY) == {"topic/t2": "editor", "place/p1": "model"}
    later = Story(id=STORY.id, version=2, headline="Update", body=STORY.body)
    assert given(coder, later) == {"topic/t2": "editor", "topic/t6": "rule"}


def test_a_broad_code_covers_narrower_ones_unless_it_says_not_to():
    assert by_rule(coded(with_ancestors(), r={"suggest": "topic/crime"}).suggested) == {"topic/t1": "r"}
    exact = coded(with_ancestors(), r={"never": "topic/crime", "narrower": False})
    assert "topic/t1" in by_rule(exact.codes) and by_rule(exact.removed) == {"topic/crime": "r"}
    assert by_rule(coded(with_ancestors(), r={"code": "iptc/law", "implies": "place/p2"}).codes)["place/p2"] == "r"


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ({"never": "iptc/fraud"}, set()),
        ({"suggest": "iptc/law"}, set()),
        ({"code": "place/p1", "excludes": "iptc/law"}, set()),
        ({"code": "place/p1", "excludes": "iptc/law", "narrower": False}, {"iptc/fraud"}),
        ({"scheme": "iptc", "most": 1, "fewest": 1}, {"iptc/fraud"}),
    ],
)
def test_no_barred_code_comes_back_as_a_match_or_an_ancestor(rule, left):
    assert by_rule(coded(with_ancestors(), r=rule).codes).keys() == {"topic/t1", "topic/crime", "place/p1", *left}


def test_what_derives_from_an_accepted_suggestion_is_given():
    coder = with_ancestors().taught([corrected(STORY, add=["topic/t1"])])
    assignment = coded(coder, r={"suggest": ["topic/crime", "iptc/law"]})
    assert {"topic/crime", "iptc/law"} < by_rule(assignment.codes).keys()
    assert (assignment.suggested, assignment.review) == ([], None)


def test_rules_follow_a_later_merge_and_give_no_code_that_is_blocked_later():
    coder = fitted().with_rules(rules(r={"always": ["topic/t5", "topic/t6"], "never": "topic/t2"}))
    merged = [Concept("topic/t5", replaced_by="topic/t7"), Concept("topic/t2", replaced_by="topic/t1")]
    later = coder.with_vocabulary(Vocabulary([*merged, Concept("topic/t6", blocked=True)]))
    assert given(later, STORY) == {"topic/t7": "rule", "place/p1": "model"}


def test_rules_are_checked_against_the_model_and_saved_with_it(tmp_path):
    with pytest.raises(BadInput, match="line 3: no story has the code 'topic/t11'"):
        fitted().with_rules(rules(r={"never": "topic/t11"}))
    fitted().with_rules(rules(r={"never": "topic/t1"})).save(tmp_path / "model")
    assert given(Coder.load(tmp_path / "model"), STORY) == {"place/p1": "model"}
