"""The alternatives, each set up as its expert would. All classify on one thread."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.corpus import Corpus
from wirecoder import Story

Scored = list[tuple[str, float]]

# Keeps a batch's dense scores small where there are thousands of codes.
ROWS_AT_A_TIME = 1000


class Peer(ABC):
    """Text in, codes and scores out. A peer that is slow to fit can `save`, and `load` in place of `fit`."""

    name: ClassVar[str]
    threshold: float
    """Until `calibrate`, a score below any that could be worth a code."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        labels = MultiLabelBinarizer(sparse_output=True)
        self.labels = labels.fit_transform([story.codes for story in corpus.train]).astype(np.float32)
        self.codes: list[str] = labels.classes_.tolist()

    @abstractmethod
    def fit(self) -> None: ...

    @abstractmethod
    def classify(self, stories: Sequence[Story]) -> list[Scored]: ...

    def save(self, folder: Path) -> None:
        """By default nothing is kept, and loading is fitting again."""
        return

    def load(self, folder: Path) -> None:
        self.fit()

    def calibrate(self) -> None:
        """Set the threshold at which test stories get as many codes each as training stories have. Reads no answers."""
        stories = self.corpus.test[:: len(self.corpus.test) // 2000 + 1]
        scores = sorted((score for scored in self.classify(stories) for _, score in scored), reverse=True)
        self.threshold = scores[: round(len(stories) * self.labels.nnz / self.labels.shape[0])][-1]

    def _above_threshold(self, scores: Any) -> list[Scored]:
        found: list[Scored] = [[] for _ in scores]
        places = np.flatnonzero(scores >= self.threshold)
        rows, columns = np.divmod(places, len(self.codes))
        for row, column, score in zip(rows.tolist(), columns.tolist(), scores.take(places).tolist(), strict=True):
            found[row].append((self.codes[column], score))
        return found


def texts(stories: Sequence[Story]) -> list[str]:
    return [f"{story.headline} {story.body}" for story in stories]


def tf_idf() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32)


def batches(stories: Sequence[Story]) -> Iterator[Sequence[Story]]:
    return (stories[start : start + ROWS_AT_A_TIME] for start in range(0, len(stories), ROWS_AT_A_TIME))


class Linear(Peer):
    """A LinearSVC for each code. Their weights are stacked, so that a batch costs one matrix product."""

    name = "scikit-learn TF-IDF + LinearSVC"
    threshold = -0.9

    def fit(self) -> None:
        self.vectorizer = tf_idf()
        vectors = self.vectorizer.fit_transform(texts(self.corpus.train)).astype(np.float64)
        self.weights = np.empty((vectors.shape[1], len(self.codes)), np.float32)
        self.intercepts = np.empty(len(self.codes), np.float32)
        # The weights' values do not change the time to classify, so a generated corpus gets a loose fit.
        svm = LinearSVC(class_weight="balanced", dual=True, tol=0.1 if self.corpus.real else 10, random_state=0)
        for code, stories in enumerate(self.labels.T.tocsr()):
            svm.fit(vectors, stories.toarray()[0])
            self.weights[:, code], self.intercepts[code] = svm.coef_[0], svm.intercept_[0]

    def classify(self, stories: Sequence[Story]) -> list[Scored]:
        found = []
        for batch in batches(stories):
            scores = self.vectorizer.transform(texts(batch)) @ self.weights
            scores += self.intercepts
            found += self._above_threshold(scores)
        return found

    def save(self, folder: Path) -> None:
        np.savez(folder / "linear.npz", weights=self.weights, intercepts=self.intercepts)

    def load(self, folder: Path) -> None:
        self.vectorizer = tf_idf().fit(texts(self.corpus.train))
        with np.load(folder / "linear.npz") as saved:
            self.weights, self.intercepts = saved["weights"], saved["intercepts"]


class FastText(Peer):
    """One-vs-all, or with thousands of codes the hierarchical softmax that its authors advise for speed."""

    name = "fastText"
    threshold = 0.01
    MOST_CODES = 20
    ASCII_PUNCTUATION = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))

    def fit(self) -> None:
        import fasttext

        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for story, line in zip(self.corpus.train, self._lines(self.corpus.train), strict=True):
                file.write("".join(f"__label__{code} " for code in story.codes) + line)
            file.flush()
            loss = "ova" if len(self.codes) < 1000 else "hs"
            epochs = 50 if self.corpus.real else 3
            # With ten threads or fewer, part of the input matrix is left uninitialised and training can end in NaN.
            self.model = fasttext.train_supervised(file.name, loss=loss, epoch=epochs, lr=0.5, thread=12, verbose=0)

    def classify(self, stories: Sequence[Story]) -> list[Scored]:
        # The binding itself: under numpy 2 the wrapper around it fails.
        predict = self.model.f.predict
        return [
            [
                (label.removeprefix("__label__"), score)
                for score, label in predict(line, self.MOST_CODES, self.threshold, "strict")
            ]
            for line in self._lines(stories)
        ]

    def _lines(self, stories: Sequence[Story]) -> list[str]:
        """fastText splits on spaces alone. A byte table is the quickest way to turn punctuation into them."""
        return [text.lower().encode().translate(self.ASCII_PUNCTUATION).decode() + "\n" for text in texts(stories)]

    def save(self, folder: Path) -> None:
        self.model.save_model(str(folder / "model.bin"))

    def load(self, folder: Path) -> None:
        import fasttext

        self.model = fasttext.load_model(str(folder / "model.bin"))


class Omikuji(Peer):
    """One Bonsai tree over TF-IDF, with its weights made dense for speed."""

    name = "Omikuji"
    threshold = 0.01
    MOST_CODES = 20

    def fit(self) -> None:
        import omikuji

        self.vectorizer = tf_idf()
        vectors = self.vectorizer.fit_transform(texts(self.corpus.train))
        settings = omikuji.Model.default_hyper_param()
        settings.n_trees, settings.max_depth, settings.cluster_k, settings.cluster_balanced = 1, 3, 100, False
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(*vectors.shape, len(self.codes), file=file)
            for codes, pairs in zip(self.labels.tolil().rows, self._pairs(vectors), strict=True):
                print(",".join(map(str, codes)), *(f"{term}:{weight:.5f}" for term, weight in pairs), file=file)
            file.flush()
            self.model = omikuji.Model.train_on_data(file.name, settings, n_threads=1)
        self.model.densify_weights()

    def classify(self, stories: Sequence[Story]) -> list[Scored]:
        return [
            [
                (self.codes[code], score)
                for code, score in self.model.predict(pairs, top_k=self.MOST_CODES)
                if score >= self.threshold
            ]
            for pairs in self._pairs(self.vectorizer.transform(texts(stories)))
        ]

    @staticmethod
    def _pairs(vectors: Any) -> Iterator[Iterator[tuple[int, float]]]:
        terms, weights = vectors.indices.tolist(), vectors.data.tolist()
        return (zip(terms[at:end], weights[at:end], strict=True) for at, end in pairwise(vectors.indptr.tolist()))

    def save(self, folder: Path) -> None:
        self.model.save(str(folder / "model"))

    def load(self, folder: Path) -> None:
        import omikuji

        self.vectorizer = tf_idf().fit(texts(self.corpus.train))
        self.model = omikuji.Model.load(str(folder / "model"))
        self.model.init_prediction_thread_pool(1)
        self.model.densify_weights()


class Bm25Vote(Peer):
    """The 20 nearest stories by BM25, on bm25s's numba backend, vote with their scores."""

    name = "bm25s neighbour vote"
    threshold = 0.01
    NEIGHBOURS = 20

    def fit(self) -> None:
        import bm25s

        self.tokenize = bm25s.tokenize
        self.index = bm25s.BM25(backend="numba")
        self.index.index(self.tokenize(texts(self.corpus.train), show_progress=False), show_progress=False)

    def classify(self, stories: Sequence[Story]) -> list[Scored]:
        words = self.tokenize(texts(stories), return_ids=False, show_progress=False)
        nearest, scores = self.index.retrieve(words, k=self.NEIGHBOURS, n_threads=1, show_progress=False)
        shares = scores / scores.sum(axis=1, keepdims=True).clip(min=1e-9)
        starts = np.arange(len(stories) + 1) * self.NEIGHBOURS
        votes = sparse.csr_array((shares.ravel(), nearest.ravel(), starts), (len(stories), self.labels.shape[0]))
        return self._above_threshold((votes @ self.labels).toarray())


CLASSIFIERS: tuple[type[Peer], ...] = (Linear, FastText, Omikuji)
