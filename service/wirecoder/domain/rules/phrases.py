"""Finds any number of phrases in one pass over a text. They are not regular expressions, so none can stall it."""

import re
from collections import defaultdict
from itertools import compress, count
from typing import Generic, TypeVar

from wirecoder.domain.rules.words import words_in
from wirecoder.support.errors import BadInput

Value = TypeVar("Value")

Edges = tuple[str, ...]
"""The words and stems of phrases that one word of a text matches."""

MOST_WORDS = 32
SHORTEST_STEM = 3

_REGULAR_EXPRESSION = re.compile(r"[\\|^\[\]{}]|\(\?|[.)][*+]|\$$")
_ANY_ENDING = "*"


def words_of(phrase: str, *, match_case: bool = False) -> list[str]:
    """One that may have any ending is a stem and a star. Raises `BadInput` for a phrase that could not mean much."""
    if _REGULAR_EXPRESSION.search(phrase):
        raise BadInput(f"{phrase!r:.60} looks like a regular expression: list words and phrases, with * for an ending")
    *starred, rest = phrase.split(_ANY_ENDING)
    words: list[str] = []
    for part, following in zip(starred, [*starred, rest][1:], strict=True):
        own = words_in(part, match_case=match_case)
        if not own or len(own[-1]) < SHORTEST_STEM or part[-1].isspace() or following[:1].isalnum():
            raise BadInput(f"in {phrase!r:.60}, a * may only end a word of {SHORTEST_STEM} letters or more")
        words += [*own[:-1], own[-1] + _ANY_ENDING]
    words += words_in(rest, match_case=match_case)
    if not 0 < len(words) <= MOST_WORDS:
        raise BadInput(f"a phrase must have from 1 to {MOST_WORDS} words, and {phrase!r:.60} has {len(words)}")
    return words


class Phrases(Generic[Value]):
    """A trie of words, whose nodes are numbers. Threads may share it once every phrase has been added."""

    def __init__(self, *, match_case: bool) -> None:
        self._match_case = match_case
        self._children: dict[tuple[int, str], int] = {}
        self._values: defaultdict[int, list[Value]] = defaultdict(list)
        self._words: set[str] = set()
        self._stem_lengths: defaultdict[str, set[int]] = defaultdict(set)
        """By a stem's first letters."""

    def add(self, phrase: str, value: Value) -> None:
        node = 0
        for word in words_of(phrase, match_case=self._match_case):
            node = self._children.setdefault((node, word), len(self._children) + 1)
            self._words.add(word)
            if word.endswith(_ANY_ENDING):
                self._stem_lengths[word[:SHORTEST_STEM]].add(len(word) - 1)
        self._values[node].append(value)

    def found_in(self, text: str) -> list[Value]:
        """The value of each phrase that the text has."""
        words = words_in(text, match_case=self._match_case)
        if not (edges := self._edges_for(words)):
            return []
        # Each step is worked out once, so a text that repeats a long phrase's start costs no more than any other.
        steps: dict[tuple[frozenset[int], Edges], frozenset[int]] = {}
        nowhere = nodes = frozenset[int]()
        last, child = -1, self._children.get
        for place in compress(count(), map(edges.__contains__, words)):
            step = nodes if place == last + 1 else nowhere, edges[words[place]]
            if step not in steps:
                reached = [child((node, edge)) for node in (0, *step[0]) for edge in step[1]]
                steps[step] = frozenset(filter(None, reached))
            nodes, last = steps[step], place
        return [value for node in sorted(nowhere.union(*steps.values())) for value in self._values.get(node, ())]

    def _edges_for(self, words: list[str]) -> dict[str, Edges]:
        """For each word of a text that has any."""
        edges: dict[str, Edges] = {word: (word,) for word in self._words.intersection(words)}
        if lengths := self._stem_lengths:
            for word in {word for word in words if word[:SHORTEST_STEM] in lengths}:
                stems = {word[:length] + _ANY_ENDING for length in lengths[word[:SHORTEST_STEM]]}
                if stems := stems & self._words:
                    edges[word] = (*edges.get(word, ()), *sorted(stems))
        return edges
