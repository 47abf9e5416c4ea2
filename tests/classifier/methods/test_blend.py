"""Each of blend's kernels against a plain twin."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from tests.classifier.wire import noisy
from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.methods.blend import Blend, evidence, linear, shortlist
from wirecoder.classifier.methods.blend import features as f
from wirecoder.classifier.methods.blend.network import Network
from wirecoder.classifier.methods.knn import vote
from wirecoder.classifier.methods.term_code_weights import strongest
from wirecoder.support.progress import silent


class Case:
    """A fitted archive, with its own first stories as the queries."""

    def __init__(self, length):
        stories = noisy("old", 300)
        labels = {"topic/t1": [" ".join(stories[0].body.split()[:3]), stories[1].headline]}
        self.archive = archive = Archive.of(take_in(stories), labels)
        self.blend = blend = Blend.fit(archive, 10, silent)[0]
        segment, self.code_count = archive.segment, len(archive.codes)
        self.vectors = segment.vectors.take(np.arange(40))
        self.neighbours = segment.nearest(self.vectors, 10)
        self.candidates, self.evidence = shortlist.shortlist(
            self.vectors,
            self.neighbours,
            segment.codes,
            archive.vote_weights,
            blend.cues,
            blend.names,
            self.code_count,
            length,
        )
        evidence.first_pass(self.vectors, self.candidates, self.evidence, blend.profiles)
        self.terms = segment.vectors.matrix(segment.lexicon.width).toarray()
        self.codes = segment.codes.matrix(self.code_count).toarray()
        self.similarities = self.neighbours.matrix(len(stories)).toarray()

    def of_candidates(self, stories_by_codes):
        return pytest.approx(stories_by_codes[self.candidates.owners, self.candidates.keys], abs=1e-4)


@pytest.fixture(scope="module")
def case():
    return Case(length=32)


def test_votes(case):
    for column, power in ((f.VOTE, 2), (f.CLOSE_VOTE, 6)):
        weights = case.similarities**power
        assert case.evidence[:, column] ** 2 == case.of_candidates(weights @ case.codes / weights.sum(axis=1)[:, None])
    assert case.evidence[:, f.NEAREST] == case.of_candidates((case.similarities[:, :, None] * case.codes).max(axis=1))
    sums = vote(case.neighbours, case.archive.segment.codes, case.code_count, False)
    assert sums.matrix(case.code_count).toarray() == pytest.approx(case.similarities @ case.codes, abs=1e-4)


def test_cues(case):
    has, sizes = (case.terms > 0).astype(float), case.codes.sum(axis=0)
    both, with_term = has.T @ case.codes, has.sum(axis=0)[:, None] + shortlist.SMOOTHING
    chances, overlaps = both / with_term, 2 * both / (with_term + sizes)
    is_cue = (chances > np.maximum(shortlist.LEAST_PROBABILITY, 1.5 * sizes / len(has))) | (
        overlaps > shortlist.LEAST_OVERLAP
    )
    for total, best, table in ((f.SURE_CUES, f.SUREST_CUE, chances * is_cue), (f.CUES, f.BEST_CUE, overlaps * is_cue)):
        assert case.evidence[:, total] ** 2 == case.of_candidates(case.terms[:40] @ table)
        assert case.evidence[:, best] == case.of_candidates((has[:40, :, None] * table).max(axis=1))


def test_a_code_takes_the_best_of_its_names(case):
    archive = case.archive
    names = archive.names.matrix(len(archive.idf)).toarray() * archive.idf
    matches = (case.terms[:40] > 0) @ (names / names.sum(axis=1)[:, None]).T
    matches *= matches >= shortlist.LEAST_NAME
    best = np.column_stack([matches[:, archive.name_codes == code].max(axis=1) for code in range(case.code_count)])
    assert best.max() == pytest.approx(1)
    assert case.evidence[:, f.NAME] == case.of_candidates(best)


def test_a_short_list_keeps_the_most_promising(case):
    short = Case(length=3).candidates
    assert short.lengths.max() == 3
    rows = case.evidence
    promises = (
        rows[:, f.VOTE]
        + rows[:, f.CUES] ** 2
        + (rows[:, f.SUREST_CUE] + rows[:, f.BEST_CUE] + rows[:, f.NAME] ** 2) / 2
    )
    for story in range(40):
        span = case.candidates.span(story)
        kept = np.isin(case.candidates.keys[span], short.keys[short.span(story)])
        assert 1.1 * promises[span][kept].min() >= promises[span][~kept].max(initial=0)


def test_linear_scores_and_their_leads(case):
    profiles, scores = case.blend.profiles, case.evidence[:, f.LINEAR]
    plain = case.terms[:40] @ profiles.weights.matrix(case.code_count).toarray() + profiles.traits[:, f.BIAS]
    assert scores == case.of_candidates(plain)
    groups = case.candidates.owners * 10 + profiles.schemes[case.candidates.keys]
    for entry, score in enumerate(scores):
        rivals = scores[(groups == groups[entry]) & (np.arange(len(scores)) != entry)]
        assert case.evidence[entry, f.LINEAR_LEAD] == pytest.approx(score - rivals.max(initial=-2), abs=1e-4)


def test_company(case):
    profiles, codes, owners = case.blend.profiles, case.candidates.keys, case.candidates.owners
    chances = np.random.default_rng(0).random(len(codes), np.float32) ** 3
    entries, rows = evidence.second_pass(case.candidates, case.evidence, chances, profiles)
    assert entries.tolist() == np.flatnonzero(chances >= evidence.POSSIBLE).tolist()
    together, sizes = case.codes.T @ case.codes, case.codes.sum(axis=0)
    for entry, row in zip(entries, rows, strict=True):
        company = (owners == owners[entry]) & (chances >= evidence.LIKELY) & (codes != codes[entry])
        code, others, weights = codes[entry], codes[company], chances[company]
        both, is_rival = together[code, others], profiles.schemes[others] == profiles.schemes[code]
        plain = {
            f.IMPLIED: (weights * both / (sizes[others] + 2)).max(initial=0),
            f.IMPLIED_MEAN: weights @ (both / (sizes[others] + 2)) / (weights.sum() + 0.3),
            f.IMPLIES: (weights * both / (sizes[code] + 2)).max(initial=0),
            f.IMPLIES_MISSING: ((1 - weights) * both / (sizes[code] + 2)).max(initial=0),
            f.LIFT: weights @ np.log((both + 1) / (sizes[code] * sizes[others] / 301 + 1)) / (weights.sum() + 0.3),
            f.RIVALS: weights[is_rival].sum(),
            f.BEST_RIVAL: weights[is_rival].max(initial=0),
            f.OTHERS: weights[~is_rival].sum(),
        }
        assert row[list(plain)] == pytest.approx(list(plain.values()), abs=1e-4)


def test_a_linear_model_is_the_support_vector_machine_of_its_eased_terms(case):
    segment, is_own = case.archive.segment, case.codes[:, 0] > 0
    examples = linear.Examples(Rows.of([np.flatnonzero(is_own)]), Rows.of([np.flatnonzero(~is_own)]))
    weights, _ = linear.fit_linear(segment.vectors, examples, segment.lexicon.frequencies, 300, Rows.of([[]]))
    has = case.terms > 0
    spread = np.sqrt(has.var(axis=0) * is_own.var()).clip(1e-9)
    correlations = np.abs(has[is_own].sum(axis=0) / 300 - has.mean(axis=0) * is_own.mean()) / spread
    stretch = np.where(has[is_own].any(axis=0), 1 + linear.CORRELATION_BOOST * correlations, 1)
    machine = LinearSVC(C=linear.COST, intercept_scaling=np.sqrt(linear.BIAS_SCALE)).fit(case.terms * stretch, is_own)
    kept = weights.owners
    assert len(kept) > 100
    assert np.corrcoef(weights.values, (machine.coef_[0] * stretch)[kept])[0, 1] > 0.98


def test_a_network_learns_what_no_line_can_and_runs_as_plain_algebra():
    rows = np.random.default_rng(0).normal(size=(5001, 4)).astype(np.float32) * np.float32([0, 1, 50, 1])
    right = rows[:, 1] * rows[:, 2] > 0
    network = Network.fit(rows, right)
    rows[0] *= 100
    active = np.maximum(rows.clip(*network.bounds) @ network.hidden[:, :-1].T + network.hidden[:, -1], 0)
    plain = 1 / (1 + np.exp(-(rows[:, f.GUESS] + active @ network.output[:-1] + network.output[-1])))
    assert network.probabilities(rows) == pytest.approx(plain, abs=1e-4)
    assert ((plain > 0.5) == right).mean() > 0.95


def test_a_network_with_nothing_to_learn_from_keeps_the_guess():
    network = Network.fit(np.empty((0, 2), np.float32), np.empty(0, bool))
    assert network.probabilities(np.float32([[0, 7], [2, 7]])) == pytest.approx([0.5, 1 / (1 + np.exp(-2))])


def test_strongest_agrees_with_a_sort():
    rows = Rows.from_matrix(sparse.random_array((50, 30), density=0.2, rng=0))
    kept = strongest(rows, rows.values, 5)
    for row in range(50):
        order = np.argsort(-rows.values[rows.span(row)], kind="stable")[:5]
        assert kept.keys[kept.span(row)].tolist() == rows.keys[rows.span(row)][order].tolist()
