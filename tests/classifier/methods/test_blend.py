"""Each of blend's kernels against a plain twin."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import sparse
from sklearn.svm import LinearSVC

from tests.classifier.wire import noisy
from wirecoder.classifier.compiled import Rows
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.methods.blend import Blend, passes
from wirecoder.classifier.methods.blend.evidence import cooccurrence, cues, names, svm
from wirecoder.classifier.methods.blend.evidence.interface import GUESS, Evidence
from wirecoder.classifier.methods.blend.evidence.linear import PER_CODE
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
        self.mentions = archive.mentions_of(np.arange(40))
        shortlist, self.linear, *_ = blend.parts.sources
        self.evidence = Evidence(
            self.vectors, self.mentions, self.neighbours, segment.codes, {}, blend.passes.first_columns
        )
        replace(shortlist, length=length).fill(self.evidence)
        blend.passes.first(self.evidence)
        self.candidates = self.evidence.candidates
        self.terms = segment.vectors.matrix(segment.lexicon.width).toarray()
        self.codes = segment.codes.matrix(self.code_count).toarray()
        self.similarities = self.neighbours.matrix(len(stories)).toarray()

    def of_candidates(self, stories_by_codes):
        return pytest.approx(stories_by_codes[self.candidates.owners, self.candidates.keys], abs=1e-4)


@pytest.fixture(scope="module")
def case():
    return Case(length=32)


def test_votes(case):
    for column, power in (("vote", 2), ("close_vote", 6)):
        weights = case.similarities**power * case.blend.parts.sources[0].vote_weights
        assert case.evidence[column] ** 2 == case.of_candidates(weights @ case.codes / weights.sum(axis=1)[:, None])
    assert case.evidence["nearest"] == case.of_candidates((case.similarities[:, :, None] * case.codes).max(axis=1))
    sums = vote(case.neighbours, case.archive.segment.codes, case.code_count, False)
    assert sums.matrix(case.code_count).toarray() == pytest.approx(case.similarities @ case.codes, abs=1e-4)


def test_cues(case):
    has, sizes = (case.terms > 0).astype(float), case.codes.sum(axis=0)
    both, with_term = has.T @ case.codes, has.sum(axis=0)[:, None] + cues.SMOOTHING
    probabilities, overlaps = both / with_term, 2 * both / (with_term + sizes)
    is_cue = (probabilities > cues.LEAST_PROBABILITY) | (overlaps > cues.LEAST_OVERLAP)
    is_cue &= both * len(has) > cues.LEAST_LIFT * sizes * with_term
    for total, best, table in (
        ("sure_cues", "surest_cue", probabilities * is_cue),
        ("cues", "best_cue", overlaps * is_cue),
    ):
        assert case.evidence[total] ** 2 == case.of_candidates(case.terms[:40] @ table)
        assert case.evidence[best] == case.of_candidates((has[:40, :, None] * table).max(axis=1))


def test_a_code_takes_the_best_of_its_names(case):
    archive = case.archive
    weights = archive.names.matrix(len(archive.idf)).toarray() * archive.idf
    matches = (case.terms[:40] > 0) @ (weights / weights.sum(axis=1)[:, None]).T
    matches *= matches >= names.LEAST_NAME
    best = np.column_stack([matches[:, archive.name_codes == code].max(axis=1) for code in range(case.code_count)])
    assert best.max() == pytest.approx(1)
    assert case.evidence["name"] == case.of_candidates(best)


def test_a_short_list_keeps_the_highest_priorities(case):
    short = Case(length=3).candidates
    assert short.lengths.max() == 3
    rows = case.evidence
    priorities = rows["vote"] + rows["cues"] ** 2 + (rows["surest_cue"] + rows["best_cue"] + rows["name"] ** 2) / 2
    for story in range(40):
        span = case.candidates.span(story)
        kept = np.isin(case.candidates.keys[span], short.keys[short.span(story)])
        assert 1.1 * priorities[span][kept].min() >= priorities[span][~kept].max(initial=0)


def test_linear_scores_and_their_leads(case):
    linear, scores = case.linear, case.evidence["linear"]
    plain = (
        case.terms[:40] @ linear.weights.matrix(case.code_count).toarray() + linear.per_code[:, PER_CODE.index("bias")]
    )
    assert scores == case.of_candidates(plain)
    groups = case.candidates.owners * 10 + linear.schemes[case.candidates.keys]
    for entry, score in enumerate(scores):
        rivals = scores[(groups == groups[entry]) & (np.arange(len(scores)) != entry)]
        assert case.evidence["linear_lead"][entry] == pytest.approx(score - rivals.max(initial=-2), abs=1e-4)


def test_the_parts_of_the_linear_score(case):
    weights, (counts, positions) = case.linear.weights.matrix(case.code_count).toarray(), case.mentions.T

    def summed(values, table=weights):
        return case.vectors._replace(values=np.float32(values)).matrix(len(table)) @ table

    values = case.vectors.values
    for column, plain in {
        "opening": summed(values * (positions < 10)),
        "lead": summed(values * (positions < 40)),
        "tail": summed(values * (positions >= 100)),
        "repeated": summed(values * (counts > 1)),
        "in_favour": summed(values, weights.clip(0)),
        "presence": np.log1p(summed(values > 0, weights.clip(0))),
    }.items():
        assert case.evidence[column] == case.of_candidates(plain)


def test_cooccurrence(case):
    linear, codes, owners = case.linear, case.candidates.keys, case.candidates.owners
    probabilities = np.random.default_rng(0).random(len(codes), np.float32) ** 3
    entries, rows = case.blend.passes.second(case.evidence, probabilities, case.blend.parts.by_name)
    assert entries.tolist() == np.flatnonzero(probabilities >= passes.POSSIBLE).tolist()
    pairs, sizes = case.codes.T @ case.codes, case.codes.sum(axis=0)
    columns = passes.columns_of(case.blend.parts.sources, "second_pass")
    for entry, row in zip(entries, rows, strict=True):
        likely = (owners == owners[entry]) & (probabilities >= cooccurrence.LIKELY) & (codes != codes[entry])
        code, others, weights = codes[entry], codes[likely], probabilities[likely]
        both, is_rival = pairs[code, others], linear.schemes[others] == linear.schemes[code]
        plain = {
            "implied": (weights * both / (sizes[others] + 2)).max(initial=0),
            "implied_mean": weights @ (both / (sizes[others] + 2)) / (weights.sum() + 0.3),
            "implies": (weights * both / (sizes[code] + 2)).max(initial=0),
            "implies_missing": ((1 - weights) * both / (sizes[code] + 2)).max(initial=0),
            "lift": weights @ np.log((both + 1) / (sizes[code] * sizes[others] / 301 + 1)) / (weights.sum() + 0.3),
            "rivals": weights[is_rival].sum(),
            "best_rival": weights[is_rival].max(initial=0),
            "other_schemes": weights[~is_rival].sum(),
        }
        assert row[[columns[name] for name in plain]] == pytest.approx(list(plain.values()), abs=1e-4)


def test_a_linear_model_is_the_support_vector_machine_of_its_scaled_terms(case):
    segment, is_own = case.archive.segment, case.codes[:, 0] > 0
    examples = svm.Examples(Rows.of([np.flatnonzero(is_own)]), Rows.of([np.flatnonzero(~is_own)]))
    weights, _ = svm.fit_linear(segment.vectors, examples, segment.lexicon.frequencies, 300, Rows.of([[]]))
    has = case.terms > 0
    spread = np.sqrt(has.var(axis=0) * is_own.var()).clip(1e-9)
    correlations = np.abs(has[is_own].sum(axis=0) / 300 - has.mean(axis=0) * is_own.mean()) / spread
    stretch = np.where(has[is_own].any(axis=0), 1 + svm.CORRELATION_BOOST * correlations, 1)
    machine = LinearSVC(C=svm.COST, intercept_scaling=np.sqrt(svm.BIAS_SCALE)).fit(case.terms * stretch, is_own)
    kept = weights.owners
    assert len(kept) > 100
    assert np.corrcoef(weights.values, (machine.coef_[0] * stretch)[kept])[0, 1] > 0.98


def test_long_stories_keep_the_weights_that_move_a_score_most(case, monkeypatch):
    weights, frequencies = case.linear.weights, case.archive.segment.lexicon.frequencies
    most = frequencies[weights.owners].sum() / 300 / 2
    monkeypatch.setattr(svm, "WEIGHTS_PER_STORY", most)
    kept = Blend.fit(case.archive, 10, silent)[0].term_code_weights
    assert frequencies[kept.owners].sum() / 300 == pytest.approx(most, rel=0.1)
    assert np.abs(kept.values).mean() > np.abs(weights.values).mean()


def test_a_network_learns_what_no_line_can_and_runs_as_plain_algebra():
    rows = np.random.default_rng(0).normal(size=(5001, 4)).astype(np.float32) * np.float32([0, 1, 50, 1])
    right = rows[:, 1] * rows[:, 2] > 0
    network = Network.fit(rows, right)
    rows[0] *= 100
    active = np.maximum(rows.clip(*network.bounds) @ network.hidden[:, :-1].T + network.hidden[:, -1], 0)
    plain = 1 / (1 + np.exp(-(rows[:, GUESS] + active @ network.output[:-1] + network.output[-1])))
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
