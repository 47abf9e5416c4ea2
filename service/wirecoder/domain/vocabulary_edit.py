"""What renaming, merging, retiring or splitting a code does to the vocabulary, and what taking that back does."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.domain.vocabulary_merge import in_order


class Difference(Struct, frozen=True):
    """Concepts as they were and as they are. A code that is on one side only was added or taken out."""

    before: tuple[Concept, ...]
    after: tuple[Concept, ...]

    @classmethod
    def of(cls, vocabulary: Vocabulary, changed: Iterable[Concept], removed: Iterable[str] = ()) -> "Difference":
        after = tuple(concept for concept in changed if concept != _own(vocabulary, concept.code))
        before = (_own(vocabulary, code) for code in (*(concept.code for concept in after), *removed))
        return cls(tuple(filter(None, before)), after)

    @property
    def codes(self) -> set[str]:
        return {concept.code for concept in (*self.before, *self.after)}

    def changed_since(self, vocabulary: Vocabulary) -> list[str]:
        """The codes that are no longer as this left them."""
        return [concept.code for concept in self.after if concept != _own(vocabulary, concept.code)]


def edited(vocabulary: Vocabulary, differences: Sequence[Difference]) -> Vocabulary:
    """With each applied in turn. A parent or successor that is not listed is added, so that no link leads nowhere."""
    if not differences:
        return vocabulary
    concepts = {concept.code: concept for concept in vocabulary.concepts}
    for difference in differences:
        for concept in difference.before:
            concepts.pop(concept.code, None)
        concepts |= {concept.code: concept for concept in difference.after}
    draft = Vocabulary(list(concepts.values()))
    linked = {code for concept in draft.concepts for code in (*concept.parents, concept.replaced_by) if code}
    return Vocabulary(in_order([*draft.concepts, *(concept_for(draft, code) for code in linked if code not in draft)]))


def concept_for(vocabulary: Vocabulary, code: str) -> Concept:
    """The vocabulary's, or else a new one that leaves its scheme as open or as closed as it was."""
    return vocabulary.concept(code) or Concept(code, unlisted=scheme_of(code) not in vocabulary.schemes)


def renamed(vocabulary: Vocabulary, code: str, new_code: str, label: str | None) -> Difference:
    """An old label stays as a synonym, and an old code leads to the new one."""
    old = concept_for(vocabulary, code)
    if new_code == code:
        return Difference.of(vocabulary, [_labelled(old, label)])
    new = _labelled(replace(_in_use(vocabulary, new_code, like=old), labels=old.labels, aliases=old.aliases), label)
    return Difference.of(vocabulary, [new, _retired(old, new_code), *_adopted(vocabulary, old, new_code)])


def merged(vocabulary: Vocabulary, code: str, into: str) -> Difference:
    old = concept_for(vocabulary, code)
    return Difference.of(vocabulary, [_retired(old, into), *_adopted(vocabulary, old, into)])


def retired(vocabulary: Vocabulary, code: str) -> Difference:
    old = concept_for(vocabulary, code)
    return Difference.of(vocabulary, [_retired(old, None), *_adopted(vocabulary, old, None)])


def split(vocabulary: Vocabulary, code: str, new_labels: dict[str, str | None], *, keeps_code: bool) -> Difference:
    """The new codes stand where the old one did, and are mapped as it was. If kept, it exists even with no stories."""
    old = concept_for(vocabulary, code)
    new = [_labelled(_in_use(vocabulary, part, like=old), label) for part, label in new_labels.items()]
    return Difference.of(vocabulary, [*new, old] if keeps_code else [*new, *retired(vocabulary, code).after])


def taken_back(vocabulary: Vocabulary, difference: Difference, code: str, made: Sequence[str]) -> Difference:
    """The codes that were `made` from `code` lead back to it, since editors and models may have given them since."""
    restored = {each: _retired(concept_for(vocabulary, each), code) for each in made}
    restored |= {concept.code: concept for concept in difference.before}
    return Difference.of(vocabulary, restored.values(), difference.codes - restored.keys())


def ancestors(vocabulary: Vocabulary, code: str, changed: Iterable[Concept] = ()) -> list[str]:
    """The nearest first, as they would be with some concepts `changed`. A code in a cycle is among its own."""
    parents, found = {concept.code: concept.parents for concept in changed}, [code]
    for each in found:
        found += [
            parent for parent in parents.get(each, concept_for(vocabulary, each).parents) if parent not in found[1:]
        ]
    return found[1:]


def _own(vocabulary: Vocabulary, code: str) -> Concept | None:
    concept = vocabulary.concept(code)
    return concept if concept and concept.code == code else None


def _labelled(concept: Concept, label: str | None) -> Concept:
    return replace(concept, labels=tuple(dict.fromkeys((label, *concept.labels)))) if label else concept


def _retired(concept: Concept, successor: str | None) -> Concept:
    return replace(concept, retired=True, replaced_by=successor)


def _in_use(vocabulary: Vocabulary, code: str, like: Concept) -> Concept:
    own = concept_for(vocabulary, code)
    return replace(own, retired=False, replaced_by=None, parents=like.parents, matches=like.matches)


def _adopted(vocabulary: Vocabulary, old: Concept, heir: str | None) -> Iterator[Concept]:
    """Its children, under the heir. They move up a level if there is none, or if the heir is below them."""
    above_heir = {heir, *ancestors(vocabulary, heir)} if heir else set()
    for child in vocabulary.concepts:
        if old.code in child.parents and child.assignable:
            new = (heir,) if heir and child.code not in above_heir else old.parents
            others = (parent for parent in child.parents if parent != old.code)
            yield replace(child, parents=tuple(dict.fromkeys((*new, *others))))
