"""Shares out the stories of one code among the parts that it is to be split into."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.index.matrix import TermMatrix
from wirecoder.classifier.methods.common_words import common_terms
from wirecoder.domain.messages import Story
from wirecoder.support.errors import BadInput

Ground = Literal["example", "words", "likeness"]


class Seed(NamedTuple):
    """What is known of a part: words that its stories use, and the ids of some. The `rest` takes what fits no other."""

    name: str
    words: Collection[str]
    examples: Collection[str]
    is_rest: bool = False


class Placing(NamedTuple):
    """`margin` is how much more like its parts the story is than like any other, as a difference of cosines."""

    parts: list[int]
    ground: Ground
    margin: float


def share_out(stories: Sequence[Story], seeds: Sequence[Seed]) -> list[Placing]:
    """A story goes to the parts that it is an example of, or else that it names, or else to the one it is most like."""
    examples = np.array([[story.id in seed.examples for seed in seeds] for story in stories], np.bool_)
    texts = [_folded(f"{story.headline}\n{story.body}") for story in stories]
    named = np.column_stack([_mentions(seed.words, texts) for seed in seeds])
    placed = np.where(examples.any(axis=1, keepdims=True), examples, named)

    members = placed.copy()
    members[:, [seed.is_rest for seed in seeds]] |= ~placed.any(axis=1, keepdims=True)
    for seed, size in zip(seeds, members.sum(axis=0), strict=True):
        if not (size or seed.is_rest):
            raise BadInput(f"no story points to {seed.name}: give it words that its stories use, or an example")

    cosines = _cosines(_vectors(TermMatrix(stories)), members)
    chosen = np.where(placed.any(axis=1, keepdims=True), placed, np.eye(len(seeds), dtype=np.bool_)[cosines.argmax(1)])
    margins = np.where(chosen, cosines, 1).min(axis=1) - np.where(chosen, 0, cosines).max(axis=1)
    grounds = np.select([examples.any(axis=1), named.any(axis=1)], ["example", "words"], "likeness").tolist()
    return [
        Placing(np.flatnonzero(parts).tolist(), ground, round(margin, 3))
        for parts, ground, margin in zip(chosen, grounds, margins.tolist(), strict=True)
    ]


def most_typical(stories: Sequence[Story], count: int) -> list[Story]:
    """Those most like the rest. Of near copies, only one counts."""
    if not stories:
        return []
    matrix = TermMatrix(stories)
    distinct = np.unique(matrix.duplicate_groups())
    cosines = _cosines(_vectors(matrix)[distinct], np.ones((len(distinct), 1), np.bool_))[:, 0]
    return [stories[row] for row in distinct[np.argsort(-cosines, kind="stable")[:count]]]


def _vectors(matrix: TermMatrix) -> Any:
    """A SciPy matrix, without common words."""
    return matrix.vectors.where(~common_terms(matrix.lexicon)[matrix.vectors.keys]).matrix(matrix.lexicon.width)


def _cosines(vectors: Any, members: Array) -> Array:
    """Of each story with the centroid of each column's members. A story of several counts a share for each."""
    centroids = vectors.T @ (members / members.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
    return np.asarray(vectors @ (centroids / np.linalg.norm(centroids, axis=0).clip(1e-9)))


def _mentions(words: Collection[str], texts: Sequence[str]) -> Array:
    """Whole words, or their English plurals. A script with no capitals may have no spaces, so any part counts."""
    words = [*filter(None, map(_folded, words))]
    patterns = [
        re.escape(word) if word.upper() == word and not word.isascii() else rf"\b{re.escape(word)}(?:e?s)?(?!\w)"
        for word in words
    ]
    found = re.compile("|".join(patterns) or "(?!)").search
    # A pattern that starts with a boundary is tried at every character, so a plain search goes first.
    return np.array([any(word in text for word in words) and found(text) is not None for text in texts], np.bool_)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
