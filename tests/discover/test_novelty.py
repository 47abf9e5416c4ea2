"""New subjects, among stories that have a sure code in another scheme."""

import random
from functools import cache

from tests.newsroom import archive, story
from wirecoder import Coder, Story
from wirecoder.discover.novelty import doubtful, new_subjects

BITCOIN = ["bitcoin", "wallet", "miners", "blockchain", "tokens", "hackers"]


def on_bitcoin(story_id):
    plain = story(story_id, "place/north")
    return plain | {"headline": f"bitcoin {random.Random(story_id).choice(BITCOIN)}"}


def wire():
    return [story(f"wire-{n}", *old["codes"]) for n, old in enumerate(archive(60))]


@cache
def coder():
    return Coder.fit(archive(300))


def coded(stories):
    stories = [Story(**each) for each in stories]
    return list(zip(stories, coder().classify(stories), strict=True))


def test_a_run_with_a_sure_place_is_found_and_known_subjects_are_not():
    run = [on_bitcoin(f"new-{n}") for n in range(12)]
    assert all(given.codes[0].code == "place/north" and given.review is None for _, given in coded(run))
    for stories in (run, wire() + run, run[::-1] + wire()):
        (subject,) = new_subjects(coded(stories), coder())
        assert subject.scheme == "topic" and (stories is run or subject.cluster.terms[0] == "bitcoin")
        assert set(subject.cluster.stories) == {each["id"] for each in run}
    assert new_subjects(coded(wire()), coder()) == []
    assert {each["id"] for each in run} <= {each.id for each in doubtful(coded(wire() + run), coder())}


def test_copies_of_one_story_and_stories_with_no_text_are_no_subject():
    copies = [on_bitcoin("new") | {"id": f"copy-{n}"} for n in range(12)]
    assert new_subjects(coded(wire() + copies), coder()) == []
    assert new_subjects(coded([{"id": f"blank-{n}"} for n in range(5)]), coder()) == []
    assert new_subjects(coded(wire()), Coder.fit([])) == []
