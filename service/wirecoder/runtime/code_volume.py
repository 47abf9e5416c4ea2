"""How often each code has been published, under a bounded set of labels that seldom changes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from threading import Lock

from wirecoder.domain.messages import Assignment
from wirecoder.domain.vocabulary import Vocabulary

OTHER = "other"

COMMONEST, MOST_LABELS = 100, 150
"""The commonest codes get labels. One that later falls behind keeps its own, so that its series does not break."""

FEWEST_STORIES = 3
"""A label is public, and the name of a rarer code could give away a story that is killed later."""


def codes_given(assignments: Iterable[Assignment]) -> Counter[str]:
    """Those of a held story count as `OTHER`. Matches and ancestors do not count, as they only repeat another code."""
    return Counter(
        [
            OTHER if assignment.held else assigned.code
            for assignment in assignments
            for assigned in assignment.codes
            if assigned.by != "derived"
        ]
    )


class CodeVolume:
    """Threads may share it. Codes get their labels when it is read, so counting needs no model."""

    def __init__(self) -> None:
        self._unlabelled = Counter[str]()
        self._totals = {OTHER: 0}
        self._lock = Lock()

    def count(self, codes: Mapping[str, int]) -> None:
        with self._lock:
            self._unlabelled.update(codes)

    def choose_labels(self, stories: Mapping[str, int], vocabulary: Vocabulary) -> None:
        """From how many `stories` have each code.

        A renamed code takes its total with it. One that is merged into a labelled code does not: that would be a surge.
        """
        common = Counter[str]()
        for code, count in stories.items():
            common[vocabulary.current_code(code) or OTHER] += count
        ranked = sorted(common.keys() - {OTHER}, key=lambda code: (-common[code], code))
        with self._lock:
            old, totals = self._totals, {OTHER: self._totals[OTHER]}
            for label in old.keys() - {OTHER}:
                if name := vocabulary.current_code(label):
                    totals[name] = old[name] if name in old else totals.get(name, 0) + old[label]
            for code in ranked[:COMMONEST]:
                if common[code] >= FEWEST_STORIES and len(totals) <= MOST_LABELS:
                    totals.setdefault(code, 0)
            self._totals = totals

    def totals(self, vocabulary: Vocabulary) -> dict[str, int]:
        with self._lock:
            for code, count in self._unlabelled.items():
                label = vocabulary.current_code(code)
                self._totals[label if label and label in self._totals else OTHER] += count
            self._unlabelled.clear()
            return dict(self._totals)
