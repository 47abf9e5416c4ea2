"""Whether a story that the CMS has published shows an editor's judgement, and which schemes that is about. Pure.

A CMS may publish wirecoder's own output with nobody looking at it. Learnt, that would confirm every mistake.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import Assignment
from wirecoder.domain.vocabulary import Vocabulary

_RECENT_STORIES = 50
_ONE_STORY_IN = 5


class StoryCodes(NamedTuple):
    """A story's codes: with no mark, marked as wirecoder's, and in a field of wirecoder's own `beside` the rest."""

    unmarked: frozenset[str] = frozenset()
    marked: frozenset[str] = frozenset()
    beside: frozenset[str] = frozenset()

    @property
    def listed(self) -> frozenset[str]:
        """Those that an editor works on."""
        return self.unmarked | self.marked

    @property
    def ours(self) -> frozenset[str]:
        return self.marked | self.beside


class Output(NamedTuple):
    """What wirecoder made of one version: the codes `given`, and those that it came with, if they are still known.

    It `is_enriched` if the story itself was handed back, and not only its assignment. `reviewed_at` is the CMS's
    version of the last save that showed a review of it.
    """

    assignment_id: str
    version: int
    given: frozenset[str]
    derived: frozenset[str]
    incoming: frozenset[str] | None
    is_enriched: bool
    reviewed_at: int | None = None

    @classmethod
    def of(cls, assignment: Assignment, incoming: Iterable[str] | None, *, is_enriched: bool) -> "Output":
        given = frozenset(each.code for each in assignment.codes)
        derived = frozenset(each.code for each in assignment.codes if each.by == "derived")
        known = None if incoming is None else frozenset(incoming)
        return cls(assignment.assignment_id, assignment.story_version, given, derived, known, is_enriched)

    def respelt(self, respell: Callable[[Iterable[str]], frozenset[str]]) -> "Output":
        incoming = None if self.incoming is None else respell(self.incoming)
        return self._replace(given=respell(self.given), derived=respell(self.derived), incoming=incoming)

    @property
    def written(self) -> frozenset[str]:
        return self.given - (self.incoming or frozenset())


class Review(NamedTuple):
    """`judged` is the assignment that the editor saw, if there was one."""

    judged: Output | None


def review_of(codes: StoryCodes, version: int, outputs: Sequence[Output], schemes: Collection[str]) -> Review | None:
    """None if nothing shows that a person has looked. `outputs` are newest first, and the CMS carries `schemes`."""
    if codes.ours:
        # Marks that no assignment accounts for cannot be told from an untouched output.
        outputs = [output for output in outputs if codes.ours <= output.given]
        if not outputs or not all(_was_changed(codes, version, output, schemes) for output in outputs):
            return None
    elif _may_be_bare_output(codes.unmarked, outputs, schemes):
        return None
    return Review(next((output for output in outputs if output.version == version), next(iter(outputs), None)))


def _was_changed(codes: StoryCodes, version: int, output: Output, schemes: Collection[str]) -> bool:
    """Whether one of our codes has gone, there is an unmarked one that is new, or an editor has taken a change back."""
    if output.reviewed_at is not None and version > output.reviewed_at:
        return True
    gone = output.written - codes.listed - codes.beside
    new = codes.unmarked - output.incoming if output.incoming is not None else frozenset()
    return bool(_within(schemes, gone | new))


def _may_be_bare_output(codes: frozenset[str], outputs: Sequence[Output], schemes: Collection[str]) -> bool:
    """An enriched story comes back with no marks if nothing was added to its own codes that the CMS carries."""
    has_lost_mark = any(codes & output.written for output in outputs)
    bare = (output for output in outputs if output.is_enriched and not _within(schemes, output.written))
    return not has_lost_mark and any(codes == _within(schemes, output.incoming or ()) for output in bare)


def _within(schemes: Collection[str], codes: Iterable[str]) -> set[str]:
    return {code for code in codes if scheme_of(code) in schemes}


def without_derived(codes: Collection[str], derived: Collection[str], vocabulary: Vocabulary) -> list[str]:
    """Less the `derived` codes that still follow from the others. Kept in a story, they are no choice of its editor."""
    implied, unfollowed = set[str](), list(codes) if derived else []
    while unfollowed:
        concept = vocabulary.concept(code := unfollowed.pop())
        new = {*(concept.parents if concept else ()), *vocabulary.matches(code)} - implied
        implied |= new
        unfollowed += new
    return sorted(code for code in codes if not (code in derived and code in implied))


class CarriedSchemes:
    """The schemes that a CMS carries. Each is judged by the latest stories that had it, as coded or as published.

    So a rare scheme is carried however long ago it was last used, and one stray code does not make a scheme carried.
    """

    def __init__(self) -> None:
        self._was_published: defaultdict[str, dict[str, bool]] = defaultdict(dict)

    def see(self, story_id: str, published: Iterable[str], given: Iterable[str]) -> None:
        kept = set(map(scheme_of, published))
        for scheme in kept.union(map(scheme_of, given)):
            by_story = self._was_published[scheme]
            by_story[story_id] = by_story.pop(story_id, False) or scheme in kept
            if len(by_story) > _RECENT_STORIES:
                del by_story[next(iter(by_story))]

    def carries(self, scheme: str) -> bool:
        stories = self._was_published.get(scheme, {}).values()
        return any(stories) and sum(stories) * _ONE_STORY_IN >= len(stories)

    def schemes(self) -> set[str]:
        return set(filter(self.carries, self._was_published))
