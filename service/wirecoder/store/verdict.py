"""What a story's corrections add up to: its codes, its pins, and the model's score."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from wirecoder.domain.messages import Assignment
from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import Pin
from wirecoder.store.facts import Corrected, Judged

Key = TypeVar("Key", bound=Hashable)


class Score(Struct, array_like=True, gc=False):
    """The model's own codes in the assignment that was first judged, against the editors' final set."""

    at: int
    audit: bool
    right: list[str]
    wrong: list[str]
    missed: list[str]


class Verdict(Struct, gc=False):
    """`codes` is None until somebody has coded the story. `whole` says that nothing is missing from them."""

    codes: list[str] | None
    whole: bool = False
    pins: tuple[Pin, ...] = ()
    score: Score | None = None


def verdict_of(imported: list[str] | None, corrections: Sequence[Corrected]) -> Verdict:
    """Apply `corrections`, oldest first, each to the codes that its editor was looking at."""
    if not corrections:
        return Verdict(imported, imported is not None)

    codes = set(imported or ())
    whole = imported is not None
    pins: dict[str, Pin] = {}
    for fact in corrections:
        if fact.judged:
            codes = before_the_editor(pins.values(), fact.judged)
            whole = True
        said = fact.correction
        settled = (codes | set(said.add)) - set(said.remove) if said.codes is None else set(said.codes)
        for code in {*(settled ^ codes), *said.add, *said.remove}:
            pins[code] = Pin(code, code in settled, fact.order)
        codes = settled
        whole = whole or said.codes is not None
    return Verdict(sorted(codes), whole, tuple(pins[code] for code in sorted(pins)), _score(corrections, codes))


def before_the_editor(pins: Iterable[Pin], judged: Judged) -> set[str]:
    """What a confirmation would settle: the assignment's codes, with all that editors have added and removed."""
    wanted = {pin.code: pin.wanted for pin in pins}
    return {code for code in (*judged.own, *judged.pinned, *wanted) if wanted.get(code, True)}


def as_judged(assignment: Assignment, corrections: Sequence[Corrected]) -> Judged:
    """An assignment's codes, free of the pins of its own story's `corrections`, any of which may be undone.

    A pin hides what the model thought of a code, so that code goes back to how it stood before it was first corrected.
    """
    stood: dict[str, bool] = {}
    for fact in corrections:
        said, shown = fact.correction, {*fact.judged.own, *fact.judged.pinned} if fact.judged else set()
        for code in (*said.add, *said.remove) if said.codes is None else shown ^ set(said.codes):
            stood.setdefault(code, code in shown)
    own, pinned, derived = (
        [code.code for code in assignment.codes if code.by == by] for by in ("model", "editor", "derived")
    )
    given = dict.fromkeys(pinned, True) | stood
    others = sorted(code for code in given.keys() - own if given[code])
    return Judged(assignment.assignment_id, own, others, derived, assignment.review == "audit")


def _score(corrections: Sequence[Corrected], final: set[str]) -> Score | None:
    for fact in corrections:
        if fact.judged:
            own = set(fact.judged.own)
            missed = final - own - set(fact.judged.derived)
            return Score(fact.order[0], fact.judged.audit, sorted(own & final), sorted(own - final), sorted(missed))
    return None


def tallies_by(scores: Sequence[Score], key: Callable[[Score, str], Key | None]) -> defaultdict[Key, Tally]:
    """Sum the scores' codes under the key that each is given. One whose key is None is not counted."""
    right, wrong, missed = (
        Counter(key(score, code) for score in scores for code in getattr(score, kind))
        for kind in Tally.__struct_fields__
    )
    keys = [each for each in {*right, *wrong, *missed} if each is not None]
    return defaultdict(Tally, {each: Tally(right[each], wrong[each], missed[each]) for each in keys})
