"""A vocabulary: which codes may be assigned, what they are called, and how they relate."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.codes import DEFAULT_SCHEME, scheme_of
from wirecoder.domain.newscodes import to_qcode
from wirecoder.domain.spelling import normal_code, normal_codes
from wirecoder.support.errors import BadInput

_MISTYPED_SCHEME = 0.8
"""How like a governed scheme's name another must be to count as a typo: `topics` and `tpoic` are, `region` is not."""


class Concept(Struct, frozen=True, omit_defaults=True, gc=False):
    """One code. The first label is the one shown; `aliases` are other spellings of the code itself."""

    code: str
    labels: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    retired: bool = False
    replaced_by: str | None = None
    blocked: bool = False
    aliases: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    """The codes of other schemes that are given whenever this one is."""
    unlisted: bool = False
    """Whether it is here only to be described, and so says nothing about which other codes its scheme has."""

    @property
    def label(self) -> str | None:
        return self.labels[0] if self.labels else None

    @property
    def assignable(self) -> bool:
        return not (self.retired or self.blocked or self.replaced_by)

    @property
    def is_bare(self) -> bool:
        """Whether nothing is said of the code but that it exists."""
        return self == Concept(self.code)

    @property
    def is_only_mapped(self) -> bool:
        return bool(self.matches) and self == Concept(self.code, matches=self.matches)

    def respelt(self) -> "Concept":
        """With every code in its normal spelling. A link to another spelling of itself is dropped."""
        code = normal_code(self.code)
        links = (*self.parents, *self.aliases, *self.matches, self.replaced_by or "")
        if code == self.code and all(normal_code(each) == each != code for each in links):
            return self

        def others(codes: Iterable[str]) -> tuple[str, ...]:
            return tuple(normal_codes(each for each in codes if each == self.code or normal_code(each) != code))

        successor = next(iter(others([self.replaced_by or ""])), None)
        return replace(
            self,
            code=code,
            parents=others(self.parents),
            replaced_by=successor,
            aliases=others(self.aliases),
            matches=others(self.matches),
        )

    def merged(self, later: "Concept") -> "Concept":
        """All that either says. The later one's label is shown, and neither lifts a block or a retirement."""
        return replace(
            self,
            labels=tuple(dict.fromkeys(later.labels + self.labels)),
            parents=tuple(dict.fromkeys(self.parents + later.parents)),
            retired=self.retired or later.retired,
            replaced_by=later.replaced_by or self.replaced_by,
            blocked=self.blocked or later.blocked,
            aliases=tuple(dict.fromkeys(self.aliases + later.aliases)),
            matches=tuple(dict.fromkeys(self.matches + later.matches)),
            unlisted=later.unlisted,
        )


class Vocabulary:
    """Immutable. It governs the schemes that its assignable concepts are in, and leaves other schemes' codes alone."""

    def __init__(self, concepts: Sequence[Concept] = ()) -> None:
        self.concepts = tuple(concepts)
        self._by_spelling = {alias: concept for concept in self.concepts for alias in concept.aliases}
        self._by_spelling |= {concept.code: concept for concept in self.concepts}
        # A list of blocked or mapped codes alone says nothing about which others exist.
        self._listed = [concept for concept in self.concepts if concept.assignable and not concept.unlisted]
        self.schemes = {scheme_of(concept.code) for concept in self._listed if not concept.is_only_mapped}

    @classmethod
    def respelt(cls, concepts: Iterable[Concept]) -> "Vocabulary":
        """From concepts whose codes may not have their normal spelling.

        Two spellings of one code are merged. It is blocked if either is, and retired only if both are.
        """
        by_code: dict[str, Concept] = {}
        for concept in map(Concept.respelt, concepts):
            if other := by_code.get(concept.code):
                in_use = not all(each.retired or each.replaced_by for each in (other, concept))
                concept = other.merged(concept)
                concept = replace(concept, retired=False, replaced_by=None) if in_use else concept
            by_code[concept.code] = concept
        return cls([concept for code, concept in by_code.items() if code])

    def __len__(self) -> int:
        return len(self.concepts)

    def __contains__(self, code: str) -> bool:
        return self.concept(code) is not None

    def resolve(self, code: str) -> str:
        """The vocabulary's own spelling of a code, qcode, URI or alias. An unknown code is returned as it is."""
        concept = self.concept(code)
        return concept.code if concept else code

    def label(self, code: str) -> str | None:
        concept = self.concept(code)
        return concept.label if concept else None

    def labels(self) -> Mapping[str, Sequence[str]]:
        """The names of every code that may be assigned."""
        return {concept.code: concept.labels for concept in self.concepts if concept.assignable}

    def matches(self, code: str) -> list[str]:
        """The codes to give with this one, as they are today. One that its scheme lacks is left out."""
        concept = self.concept(code)
        if not (concept and concept.matches):
            return []
        return self.current(match for match in concept.matches if match in self or scheme_of(match) not in self.schemes)

    def check(self, codes: Iterable[str]) -> None:
        """Raise `BadInput` (`unknown_code`), with advice, for the first code that an editor may not give."""
        for code in codes:
            if self.lacks(code):
                raise BadInput(f"unknown code {code!r}; the nearest known is {self._nearest(code)}", "unknown_code")
            if (concept := self.concept(code)) and not concept.assignable:
                successor = self.current_code(code)
                advice = f"; use {self._named(successor)}" if successor else ""
                state = "blocked" if concept.blocked else "retired"
                raise BadInput(f"the code {self._named(concept.code)} is {state}{advice}", "unknown_code")

    def current(self, codes: Iterable[str]) -> list[str]:
        """The `current_code` of each, in order, without repeats or those that have none."""
        return list(dict.fromkeys(filter(None, map(self.current_code, codes))))

    def current_code(self, code: str) -> str | None:
        """What to assign for a code today: itself, or the last in its chain of replacements.

        None if that is retired or blocked with no replacement. An unknown code is returned as it is.
        """
        passed: set[str] = set()
        while (concept := self.concept(code)) and not concept.assignable:
            if concept.replaced_by is None or concept.code in passed:
                return None
            passed.add(concept.code)
            code = concept.replaced_by
        return concept.code if concept else code

    def concept(self, code: str) -> Concept | None:
        """The concept that a code, qcode, URI or alias stands for, whether or not it may be assigned."""
        return self._by_spelling.get(code) or self._by_spelling.get(to_qcode(normal_code(code)))

    def lacks(self, code: str) -> bool:
        """Whether a code is unknown but was meant for one of this vocabulary's schemes, and so is a mistake."""
        if code in self:
            return False
        scheme = scheme_of(to_qcode(code))
        if scheme in self.schemes:
            return True
        if scheme == DEFAULT_SCHEME:
            return code.casefold() in self._all_short_names
        # URIs of different schemes share most of their letters, so only short names can be recognised as typos.
        named = [known.casefold() for known in self.schemes if ":" not in known]
        return bool(get_close_matches(scheme.casefold(), named, 1, _MISTYPED_SCHEME))

    @cached_property
    def _all_short_names(self) -> set[str]:
        return {name for concept in self._listed for name in self._short_names(concept)}

    @staticmethod
    def _short_names(concept: Concept) -> list[str]:
        """What an editor might type for a concept with its scheme left off."""
        local = concept.code.removeprefix(scheme_of(concept.code)).lstrip("/:")
        return [name.casefold() for name in (local, *concept.labels[:1])]

    def _nearest(self, code: str) -> str:
        """The assignable code that is spelt or labelled most like this one, from its own scheme if that has any."""
        typed = Concept(to_qcode(code))
        usable = [concept for concept in self.concepts if concept.assignable]
        candidates = [concept for concept in usable if scheme_of(concept.code) == scheme_of(typed.code)] or usable
        by_name = {name: concept.code for concept in candidates for name in self._short_names(concept)}
        word = self._short_names(typed)[0]
        # A high cutoff first, at which difflib rejects most names without a full comparison.
        (name,) = get_close_matches(word, by_name, 1, 0.75) or get_close_matches(word, by_name, 1, 0)
        return self._named(by_name[name])

    def _named(self, code: str) -> str:
        label = self.label(code)
        return f"{code!r} ({label})" if label else repr(code)
