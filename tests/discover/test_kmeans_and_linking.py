"""Each against a plain twin, on random vectors."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from wirecoder.classifier.compiled import Rows
from wirecoder.discover import linking
from wirecoder.discover.kmeans import UNASSIGNED, run_kmeans


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def random_vectors(seed, stories):
    chance = np.random.default_rng(seed)
    return unit(chance.random((stories, 40)) * (chance.random((stories, 40)) < 0.4))


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_agrees_with_the_textbook(seed):
    vectors = random_vectors(seed, 120)
    seeds = np.append(np.arange(6), np.full(114, UNASSIGNED))
    labels, before = seeds, None
    while not np.array_equal(labels, before):
        sums = np.array([vectors[labels == cluster].sum(axis=0) for cluster in range(6)])
        before, labels = labels, (vectors @ unit(sums).T).argmax(axis=1)
    assert run_kmeans(Rows.from_matrix(csr_array(vectors)), seeds).tolist() == labels.tolist()


def test_a_cluster_that_loses_its_stories_takes_the_worst_fitted_one():
    vectors = unit(np.array([[1, 0, 0], [1, 0, 0], [1, 0.1, 0], [0.2, 0, 1]]))
    labels = run_kmeans(Rows.from_matrix(csr_array(vectors)), np.array([0, 1, UNASSIGNED, UNASSIGNED]))
    assert labels.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_linking_joins_the_closest_pair_and_then_the_next(seed, monkeypatch):
    monkeypatch.setattr(linking, "BLOCK", 7)
    vectors = random_vectors(seed, 30)
    links = linking.Dendrogram(Rows.from_matrix(csr_array(vectors)), "single")
    labels, joins = np.arange(30), 0
    for one, other in sorted(combinations(range(30), 2), key=lambda pair: -vectors[pair[0]] @ vectors[pair[1]]):
        if labels[one] != labels[other]:
            labels[labels == labels[one]] = labels[other]
            joins += 1
            assert adjusted_rand_score(labels, links.after(joins)) == 1
    assert joins == 29
