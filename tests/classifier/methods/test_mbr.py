import math
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from wirecoder import CodedStory, Coder, Recipe, Story
from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.methods import mbr
from wirecoder.classifier.methods.mbr_distance import PositionedTerms, Proximity, similarities, term_weights
from wirecoder.classifier.text.lexicon import Lexicon
from wirecoder.classifier.text.terms import COUNT, POSITION, read


def scan(bodies):
    return read(Story(id="-", body=body) for body in bodies)


def weighed(bodies):
    """The stories' numbered terms, and every term's weight."""
    scanned = scan(bodies)
    lexicon = Lexicon.of(scanned.terms.keys)
    terms = lexicon.numbered(scanned.terms)
    return terms, term_weights(lexicon, np.bincount(terms.keys, scanned.mentions[:, COUNT], lexicon.width))


def searchable(bodies):
    (terms, weights), scanned = weighed(bodies), scan(bodies)
    return {scanned.spelling(entry): weights[term] for entry, term in enumerate(terms.keys) if weights[term]}


def distances(bodies, proximity):
    terms, weights = weighed(bodies)
    stories = PositionedTerms.of(terms, scan(bodies).mentions[:, POSITION], weights)
    everyone = Rows.of([range(len(bodies))] * len(bodies))
    return 1 - similarities(stories, stories, everyone, weights, proximity).values.reshape(len(bodies), -1)


def plain_likeness(one, other, weights, proximity):
    def score(first, second):
        shared = [word for word in weights if word in first and word in second]
        close = (
            min(weights[a], weights[b])
            for a, b in combinations(shared, 2)
            if all(abs(words.index(a) - words.index(b)) <= proximity.window for words in (first, second))
        )
        return sum(weights[word] for word in shared) + proximity.bonus * sum(close)

    return score(one.split(), other.split()) / (score(one.split(), one.split()) or 1)


def random_bodies(seed, count):
    chance, words = random.Random(seed), [f"w{number}" for number in range(60)]
    return [" ".join(chance.choices(words, range(60, 0, -1), k=chance.randint(8, 30))) for _ in range(count)]


def test_the_worked_example_of_the_vote():
    names = ["R/FE", "R/CA", "R/CO", "R/JA", "R/MI"]
    codes = Rows.of([[0, 1, 2], [0, 3, 1], [0, 3, 4], [0, 3, 1]])
    nearest = Rows.of([range(4)])._replace(values=1 - np.float32([0.076, 0.346, 0.369, 0.393]))
    votes = mbr.votes(nearest, np.ones(4, np.float32), codes, len(names))
    sums = {names[code]: total for code, total in zip(votes.keys, votes.values, strict=True)}
    assert sums == pytest.approx({"R/FE": 2.816, "R/CA": 2.185, "R/JA": 1.892, "R/CO": 0.924, "R/MI": 0.631})
    assert [name for name in sums if sums[name] >= 1.0] == ["R/FE", "R/CA", "R/JA"]


def test_common_words_go_then_a_fifth_of_all_occurrences_and_the_rest_weigh_by_rarity():
    # Of 32 words, "the" and "of" are common. "oil" alone is under a fifth, so "gas" goes too.
    body = "the " * 9 + "of " * 5 + "oil " * 6 + "gas " * 5 + "tin " * 4 + "zinc zinc gold"
    assert searchable([body]) == {"tin": 3, "zinc": 4, "gold": 5}


def test_a_pair_of_capitalised_words_is_a_term():
    found = searchable(["oil oil oil in New Mexico, Texas drilling"])
    assert found == {"New": 3, "Mexico": 3, "New Mexico": 3, "Texas": 3, "drilling": 3}


def test_distance_is_nought_to_itself_and_is_not_symmetric():
    found = distances(["oil oil oil oil", "tin zinc", "tin zinc gold lead", "cocoa"], Proximity(5, 0.5))
    assert found[1:, 1:].diagonal().tolist() == [0, 0, 0]
    assert found[1, 2] == 0 < found[2, 1] < found[2, 3] == 1


def test_shared_terms_that_stand_together_bring_a_story_nearer():
    bodies = ["oil " * 8, "tin zinc", "tin zinc gold lead coal", "tin gold lead coal zinc"]
    assert distances(bodies, Proximity(2, 0.0))[1, 2:].tolist() == [0, 0]
    assert distances(bodies, Proximity(2, 1.0))[1, 2:] == pytest.approx([0, 1 / 3])


@pytest.mark.parametrize("proximity", mbr.PROXIMITIES[:4])
def test_distances_agree_with_a_plain_twin(proximity):
    bodies = ["", *random_bodies(1, 20)]
    weights = searchable(bodies)
    plain = [[1 - plain_likeness(one, other, weights, proximity) for other in bodies] for one in bodies]
    assert distances(bodies, proximity) == pytest.approx(np.array(plain), abs=1e-5)


def test_a_coder_sums_the_votes_of_the_k_nearest_and_drops_codes_under_the_threshold(monkeypatch):
    proximity = Proximity(3, 0.5)
    monkeypatch.setattr(mbr, "PROXIMITIES", [proximity])
    bodies, chance = random_bodies(2, 20), random.Random(2)
    archive = [CodedStory(id=str(n), body=body, codes=chance.sample("abcde", 2)) for n, body in enumerate(bodies)]
    coder = Coder.fit(archive, Recipe("mbr", neighbours=5, threshold=1.0))
    # A word that the archive lacks is as rare as can be, and no story shares it.
    weights = searchable(bodies) | {"zither": math.log2(len(" ".join(bodies).split()))}
    for body in bodies[:6]:
        query = Story(id="new", body=body + " zither")
        likeness = {each.id: plain_likeness(query.body, each.body, weights, proximity) for each in archive}
        sums = Counter()
        for neighbour in sorted(archive, key=lambda each: -likeness[each.id])[:5]:
            sums.update(dict.fromkeys(neighbour.codes, likeness[neighbour.id]))
        assert coder.scores([query]) == [pytest.approx(sums, abs=1e-3)]
        assert {each.code for each in coder.classify([query])[0].codes} == {code for code in sums if sums[code] >= 1}


def test_the_fit_chooses_a_bonus_where_only_word_order_tells_codes_apart():
    chance, words = random.Random(3), [f"w{number}" for number in range(12)]
    phrasings = {code: chance.sample(words, 12) for code in "abc"}

    def written(number):
        code, own = "abc"[number % 3], [f"own{number}x{word}" for word in range(4)]
        return CodedStory(id=str(number), body=" ".join(["oil"] * 6 + phrasings[code] + own), codes=[code])

    coder = Coder.fit(map(written, range(36)), Recipe("mbr"))
    assert [[code.code for code in each.codes] for each in coder.classify(map(written, range(36, 39)))] == [
        ["a"],
        ["b"],
        ["c"],
    ]
