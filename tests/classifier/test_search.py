import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tests.classifier.wire import copy_of, made_up_words, stories
from wirecoder import CodedStory
from wirecoder.classifier.compiled import Rows, starts_of
from wirecoder.classifier.index import postings, search
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.duplicates import MOST_VOTING_DUPLICATES, NEAR_DUPLICATE, vote_weights_of
from wirecoder.classifier.index.fresh import nearest_of
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.index.matrix import TermMatrix
from wirecoder.classifier.index.segment import mask_of


def unit_rows(random, height, width):
    """Some rows are empty, and some are the same."""
    rows = random.random((height, width)) * (random.random((height, width)) < random.uniform(0.02, 0.4))
    rows[1::7] = rows[:1]
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_a_search_with_budget_to_spare_agrees_with_a_matrix_product(seed):
    random = np.random.default_rng(seed)
    height, width, count = random.integers(0, 700), random.integers(1, 60), random.integers(1, 40)
    archive, queries, wanted = (
        unit_rows(random, height, width),
        unit_rows(random, 9, width),
        random.random(height) < 0.8,
    )
    vectors, mask = Rows.from_matrix(sparse.csr_array(archive)), mask_of(wanted)
    inverted = postings.invert(vectors, starts_of((archive > 0).sum(axis=0)))
    scratch, rows = search.Scratch.of(len(mask), width), Rows.from_matrix(sparse.csr_array(queries))
    candidates, estimated = search.candidates(rows, inverted, mask, count, 10**4, scratch)
    found = search.rescored(rows, candidates, vectors, count, scratch.weights)
    for query, exact in enumerate(queries @ archive.T * wanted):
        span = found.span(query)
        assert found.values[span] == pytest.approx(np.sort(exact[exact > 0])[::-1][:count], abs=1e-5)
        assert found.values[span] == pytest.approx(exact[found.keys[span]], abs=1e-5)
        assert estimated.values[span] == pytest.approx(found.values[span], abs=0.005)
    assert not scratch.approximate.any()
    assert not scratch.weights.any()


@pytest.mark.parametrize("stories", [300, 200_000])
def test_the_best_by_the_postings_are_found_among_ties_and_leave_no_scores(stories):
    """In the larger index the scores are zeroed by the postings, and in the smaller all at once."""
    random = np.random.default_rng(stories)
    archive = sparse.random_array((stories, 30), density=100 / stories, rng=random).sign() / 8
    vectors, mask = Rows.from_matrix(archive), mask_of(random.random(stories) < 0.7)
    inverted = postings.invert(vectors, starts_of(np.bincount(vectors.keys, minlength=30)))
    scratch, query = search.Scratch.of(len(mask), 30), Rows.from_matrix(sparse.csr_array(np.full((1, 30), 30**-0.5)))
    estimated = search.candidates(query, inverted, mask, 25, 10**4, scratch)[1]
    exact = archive @ np.full(30, 30**-0.5) * mask[:stories]
    assert exact[estimated.keys] == pytest.approx(np.sort(exact)[::-1][:25])
    assert len(set(estimated.keys)) == 25 and not scratch.approximate.any()


@pytest.fixture(scope="module")
def segment():
    """Words are as unevenly spread as in real text, and each story has some from a subject of its own."""
    random, words = np.random.default_rng(0), np.array(made_up_words("zipf", 8000))
    common, own = random.zipf(1.2, (3000, 80)), random.zipf(1.5, (3000, 30)) + random.integers(1, 200, (3000, 1)) * 40
    bodies = map(" ".join, words[np.hstack([common, own]) % len(words)])
    return Archive.of(take_in(CodedStory(id=str(n), body=body, codes=[]) for n, body in enumerate(bodies)), {}).segment


def test_a_search_on_its_budget_finds_nine_in_ten_of_the_nearest(segment):
    queries = segment.vectors.take(np.arange(100))
    assert segment.lexicon.frequencies[queries.keys].sum() / 100 > 3 * segment.budget * queries.lengths.max() ** 0.25
    found = segment.nearest(queries, 20)
    exact = (queries.matrix(segment.lexicon.width) @ segment.vectors.matrix(segment.lexicon.width).T).toarray()
    hits = [np.isin(np.argsort(-exact[query])[:10], found.keys[found.span(query)]) for query in range(100)]
    assert np.mean(hits) >= 0.9


def test_ranking_is_exact(segment):
    matrix, among = segment.vectors.matrix(segment.lexicon.width), list(range(0, 3000, 3))
    for story in range(10):
        exact, vector = (matrix @ matrix[[story]].T).toarray().ravel(), segment.vectors.take(np.array([story]))
        assert segment.ranked(vector, 50)[1] == pytest.approx(np.sort(exact)[::-1][:50], abs=1e-5)
        rest = segment.without(segment.ids[story] for story in set(range(len(exact))).difference(among))
        assert rest.ranked(vector, 5)[1] == pytest.approx(np.sort(exact[among])[::-1][:5], abs=1e-5)


def test_two_searches_merge_by_similarity():
    def found(*pairs):
        return Rows.of([[key for key, _ in pairs]])._replace(values=np.array([value for _, value in pairs], np.float32))

    assert nearest_of(found((1, 0.9), (2, 0.5)), found((0, 0.7), (1, 0.5)), 10, 3).keys.tolist() == [1, 10, 11]


def test_duplicate_groups_are_the_chains_of_near_duplicates():
    originals = stories("old", 200)
    matrix = TermMatrix(originals + [copy_of(originals[n % 30], f"copy-{n}", f" corrected {n}") for n in range(90)])
    vectors = matrix.vectors.matrix(matrix.lexicon.width)
    _, chains = connected_components(vectors @ vectors.T >= NEAR_DUPLICATE)
    assert len(set(chains)) == 200
    assert matrix.duplicate_groups().tolist() == [list(chains).index(chain) for chain in chains]


def test_a_duplicate_group_shares_one_vote_in_proportion_to_its_codings():
    shares = vote_weights_of(np.array([0] * 10 + [10]), Rows.of([[1]] * 9 + [[2], [1]]))
    assert shares == pytest.approx(
        [0.9 / MOST_VOTING_DUPLICATES] * MOST_VOTING_DUPLICATES + [0] * (9 - MOST_VOTING_DUPLICATES) + [0.1, 1]
    )


def test_rows_are_taken_filtered_and_joined_like_lists():
    rows = Rows.of([[1, 2], [], [3, 4, 5]])

    def listed(rows):
        return [rows.keys[rows.span(row)].tolist() for row in range(rows.height)]

    assert listed(rows.take(np.array([2, 1, 2]))) == [[3, 4, 5], [], [3, 4, 5]]
    assert listed(Rows.joined([rows.where(rows.keys % 2 == 0), rows])) == [[2], [], [4], [1, 2], [], [3, 4, 5]]
