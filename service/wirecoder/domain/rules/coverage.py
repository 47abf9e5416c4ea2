"""Which of today's codes a code in a rule stands for, as the vocabulary merges, orders and maps them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from wirecoder.domain.vocabulary import Vocabulary


class Coverage:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        self._parents: defaultdict[str, list[str]] = defaultdict(list)
        self._matched_by: defaultdict[str, list[str]] = defaultdict(list)
        for concept in vocabulary.concepts:
            for parent in map(vocabulary.resolve, concept.parents):
                self._children[parent].append(concept.code)
                self._parents[concept.code].append(parent)
            for match in vocabulary.matches(concept.code):
                self._matched_by[match].append(concept.code)

    def covered(self, codes: Collection[str], *, narrower: bool) -> list[str]:
        """A code that has been retired since the rule was written still covers those below it."""
        named = [*map(self.vocabulary.resolve, codes), *self.vocabulary.current(codes)]
        found = reachable(named, lambda code: self._children.get(code, ())) if narrower else named
        return [code for code in dict.fromkeys(found) if self.vocabulary.current_code(code) == code]

    def bringing(self, codes: Collection[str], *, narrower: bool) -> list[str]:
        """Those `covered`, and the codes that are mapped to one of them."""
        covered = self.covered(codes, narrower=narrower)
        return list(dict.fromkeys([*covered, *(other for code in covered for other in self._matched_by.get(code, ()))]))

    def derived_from(self, codes: Iterable[str]) -> list[str]:
        """These, their matches, and the ancestors of both."""
        matched = [each for code in codes for each in (code, *self.vocabulary.matches(code))]
        return reachable(matched, lambda code: self._parents.get(code, ()))


def reachable(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    """Nearest first and each once, so a cycle does no harm."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for code in found:
        for other in following(code):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
