import random

import numpy as np
import pytest

from wirecoder import CodedStory, Coder, Recipe
from wirecoder.classifier.index.matrix import TermMatrix

CODES = "abcde"


def archive(codes_a_story):
    chance, words = random.Random(codes_a_story), [f"w{number}" for number in range(80)]
    return [
        CodedStory(id=str(n), body=" ".join(chance.choices(words, k=15)), codes=chance.sample(CODES, codes_a_story))
        for n in range(40)
    ]


def plain_cosines(stories):
    matrix = TermMatrix(stories)
    vectors = matrix.vectors.matrix(matrix.lexicon.width).toarray()
    sums = np.array([vectors[[code in story.codes for story in stories]].sum(axis=0) for code in CODES])
    return [dict(zip(CODES, row, strict=True)) for row in vectors @ sums.T / np.linalg.norm(sums, axis=1)]


def test_with_one_code_a_story_it_gives_the_nearest_sum_alone():
    stories = archive(1)
    scores = Coder.fit(stories, Recipe("centroid")).scores(stories)
    for found, cosines in zip(scores, plain_cosines(stories), strict=True):
        nearest = max(cosines, key=cosines.get)
        assert found == pytest.approx({nearest: cosines[nearest]}, abs=1e-3)


def test_with_several_it_gives_the_nearest_and_every_code_whose_cosine_reaches_the_threshold():
    stories = archive(2)
    assignments = Coder.fit(stories, Recipe("centroid", threshold=0.42)).classify(stories)
    for assignment, cosines in zip(assignments, plain_cosines(stories), strict=True):
        nearest, *others = sorted(cosines, key=cosines.get, reverse=True)
        assert [each.code for each in assignment.codes] == [nearest, *(c for c in others if cosines[c] >= 0.42)]
    assert {1, 2} <= {len(assignment.codes) for assignment in assignments}
