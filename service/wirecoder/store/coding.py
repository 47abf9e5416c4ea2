"""What a story's corrections add up to: its codes, its pins, and the model's score."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import filterfalse
from typing import TypeVar

from msgspec import Struct

from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import Pin
from wirecoder.store.facts import Corrected, Judged, Order
from wirecoder.store.facts.edits import SPLIT

Key = TypeVar("Key", bound=Hashable)

UNSEEN = ""
"""The `assignment_id` of codes that the model gave only because a correction had no others to start from."""


class Score(Struct, array_like=True, gc=False):
    """The model's own codes in the assignment that was first judged, against the editors' final set."""

    at: int
    audit: bool
    right: list[str]
    wrong: list[str]
    missed: list[str]
    candidates: list[tuple[str, float, bool]] | None = None
    """Each of the assignment's `candidates` with its confidence, and whether it is right."""


class Coding(Struct, gc=False):
    """`codes` is None until somebody has coded the story. `is_complete` says that none is missing from them."""

    codes: list[str] | None
    is_complete: bool = False
    pins: tuple[Pin, ...] = ()
    score: Score | None = None


def coding_of(
    imported: Sequence[str] | None, corrections: Sequence[Corrected], undone: Collection[Order] = ()
) -> Coding:
    """Apply `corrections`, oldest first, each to the codes that its editor saw, less the pins of those `undone`."""
    if not corrections:
        return Coding(None) if imported is None else Coding(list(imported), is_complete=True)

    codes = set(imported or ())
    is_complete = imported is not None
    pins: dict[str, Pin] = {}
    right = codes
    for fact in corrections:
        known = codes if is_complete else None
        if fact.judged and (seen_in(fact) or not is_complete):
            codes = codes_if_confirmed(pins.values(), fact.judged, undone)
            is_complete = seen_in(fact) is not None
        said = fact.correction
        settled = (codes | set(said.add)) - set(said.remove) if said.codes is None else set(said.codes)
        if fact.save:  # In schemes that the CMS does not carry, the story keeps the codes that it had.
            settled.update(filterfalse(fact.covers, codes if known is None else known))
        for code in filter(fact.covers, {*(settled ^ codes), *said.add, *said.remove}):
            pins[code] = Pin(code, code in settled, fact.order)
        codes = settled
        # The model could not have given the codes of a later split, so it is not scored against them.
        right = right if fact.order[1] == SPLIT else codes
        is_complete = is_complete or said.codes is not None
    return Coding(sorted(codes), is_complete, tuple(pins[code] for code in sorted(pins)), _score(corrections, right))


def codes_if_confirmed(pins: Iterable[Pin], judged: Judged, undone: Collection[Order] = ()) -> set[str]:
    """What a confirmation would settle: the assignment's codes, with all that editors have added and removed."""
    still_lent = {pin.code for pin in judged.borrowed if pin.order not in undone}
    wanted = {pin.code: not pin.wanted for pin in judged.borrowed if pin.code not in still_lent}
    wanted |= {pin.code: pin.wanted for pin in pins}
    return {code for code in (*judged.own, *judged.pinned, *wanted) if wanted.get(code, True)}


def seen_in(fact: Corrected) -> Judged | None:
    """The assignment that the correction's editor was looking at."""
    return fact.judged if fact.judged and fact.judged.assignment_id != UNSEEN else None


def _score(corrections: Sequence[Corrected], final: set[str]) -> Score | None:
    def is_judged(code: str) -> bool:
        return any(fact.covers(code) for fact in corrections if fact.order[1] != SPLIT)

    for fact in corrections:
        if judged := seen_in(fact):
            own = set(filter(is_judged, judged.own))
            missed = set(filter(is_judged, final)) - own - set(judged.derived)
            at = fact.save.first_at if fact.save else fact.order[0]
            score = Score(at, judged.audit, sorted(own & final), sorted(own - final), sorted(missed))
            if judged.candidates is not None:
                score.candidates = [
                    (code, sure, code in final) for code, sure in judged.candidates.items() if is_judged(code)
                ]
            return score
    return None


def tallies_by(scores: Sequence[Score], key: Callable[[Score, str], Key | None]) -> defaultdict[Key, Tally]:
    """Sum the scores' codes under the key that each is given. One whose key is None is not counted."""
    right, wrong, missed = (
        Counter(key(score, code) for score in scores for code in getattr(score, kind))
        for kind in Tally.__struct_fields__
    )
    keys = [each for each in {*right, *wrong, *missed} if each is not None]
    return defaultdict(Tally, {each: Tally(right[each], wrong[each], missed[each]) for each in keys})
