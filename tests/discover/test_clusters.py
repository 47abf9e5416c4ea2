import random

import pytest

from tests.commands import json_lines, printed, wirecoder
from tests.newsroom import WORDS, story
from wirecoder import BadInput, Story
from wirecoder.discover import grouping
from wirecoder.discover.clusters import cluster
from wirecoder.domain.validation.records import as_story

TOPICS = ["topic/cocoa", "topic/oil", "topic/rates"]
every_method = pytest.mark.parametrize("method", ["seeded", "kmeans", "linking"])


def rows(count):
    return [story(f"{TOPICS[number % 3]}#{number}", TOPICS[number % 3]) for number in range(count)]


def wire(count):
    return list(map(as_story, rows(count)))


def told(*bodies):
    return [Story(id=str(number), body=body) for number, body in enumerate(bodies)]


def members(clusters):
    return sorted(sorted(each.stories) for each in clusters)


@pytest.mark.parametrize(("count", "clusters"), [(30, 3), (30, None), (300, None), (2400, 3)])
def test_each_topic_becomes_a_cluster_that_its_own_words_describe(count, clusters):
    found = cluster(wire(count), clusters)
    assert [len(each.stories) for each in found] == [count // 3] * 3
    for each in found:
        (topic,) = {id.partition("#")[0] for id in each.stories}
        assert set(each.terms[:5]) <= set(WORDS[topic].split())
        assert each.typical == each.stories[:3]


@pytest.mark.parametrize("clusters", [3, None])
def test_linking_stops_at_a_count_or_at_the_first_dip(clusters):
    chance = random.Random(1)
    bodies = [" ".join(chance.sample(WORDS[topic].split(), 7)) + " today" for topic in TOPICS for _ in range(3)]
    assert members(cluster(told(*bodies), clusters, "linking")) == [list("012"), list("345"), list("678")]


def test_linking_follows_a_chain_whose_ends_have_nothing_in_common():
    chain = told("ant bee", "bee cat", "cat dog", "dog eel", "yak zebu", "yak zebu")
    assert members(cluster(chain, 2, "linking")) == [list("0123"), list("45")]


@every_method
def test_the_order_of_the_stories_makes_no_difference(method):
    stories = wire(60)
    assert cluster(stories, 5, method) == cluster(stories[::-1], 5, method)


@every_method
@pytest.mark.parametrize("clusters", [None, 1, 2, 3, 5000])
@pytest.mark.parametrize(
    "bodies",
    [
        [],
        ["cocoa"],
        ["cocoa beans", "cocoa pods"],
        ["cocoa", "crude"],
        ["", " ", "?!"],
        ["the and of", "of the"],
        ["cocoa beans"] * 6,
        ["cocoa beans", "cocoa pods", "", "crude oil", "crude wells", "zither"],
    ],
)
def test_every_story_is_in_one_cluster_however_little_there_is_to_go_on(bodies, clusters, method):
    found = cluster(told(*bodies), clusters, method)
    assert sorted(id for each in found for id in each.stories) == [each.id for each in told(*bodies)]
    assert clusters is None or len(found) == min(clusters, len(bodies))


def test_held_canceled_and_replaced_stories_are_left_out():
    secret = {"body": "cocoa secret"}
    stories = [
        {"id": "withheld", "status": "withheld", **secret},
        {"id": "embargoed", "embargo_until": "2999-01-01T00:00:00Z", **secret},
        {"id": "killed", "status": "canceled"},
        {"id": "killed", "version": 2, **secret},
        {"id": "replaced", **secret},
        {"id": "replacement", "replaces": "replaced", "body": "cocoa pods"},
        {"id": "updated", "version": 11, "body": "cocoa beans"},
        {"id": "updated", "version": 2, **secret},
        {"id": "released", "embargo_until": "2001-01-01T00:00:00Z", "body": "cocoa bags"},
    ]
    (found,) = cluster(list(map(as_story, stories)), 1)
    assert sorted(found.stories) == ["released", "replacement", "updated"]
    assert sorted(found.terms) == ["bags", "beans", "cocoa", "pods"]


def test_terms_are_spelt_as_writers_spelt_them_and_are_not_figures_or_common_words():
    stories = told("the ÖMV raised 1987 crude", "and the ÖMV cut 1987 CRUDE")
    assert sorted(cluster(stories, 1)[0].terms) == ["crude", "cut", "raised", "ÖMV"]


def test_what_cannot_be_done_is_refused(monkeypatch):
    monkeypatch.setattr(grouping, "MAX_LINKED", 10)
    monkeypatch.setattr(grouping, "MAX_CLUSTERS", 4)
    for clusters, method, cause in [
        (0, "seeded", "1 or more"),
        (2, "ward", "unknown method"),
        (2, "linking", "at most 10 stories"),
        (5, "seeded", "at most 4 clusters"),
    ]:
        with pytest.raises(BadInput, match=cause):
            cluster(wire(12), clusters, method)


def test_the_command_prints_one_cluster_a_line():
    given = json_lines(rows(30))
    found = printed("cluster", "-", "--clusters", 3, "--json", given=given)
    assert [len(each["stories"]) for each in found] == [10, 10, 10]
    lines = wirecoder("cluster", "-", given=given).stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["10", each["terms"][0] + ","] for each in found]
