"""Separates an assignment's codes from the corrections that shaped them, so that those can still be undone. Pure.

An assignment does not show what the model thought of a pinned code. A code that its first correction added is taken
to be the editor's alone. For any other the model is asked again, as that correction may have judged another text.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from wirecoder.classifier.index.duplicates import NEAR_DUPLICATE
from wirecoder.domain.messages import Assignment
from wirecoder.store.facts import Borrowed, Judged, Order
from wirecoder.store.stored_story import StoredStory


class _Change(NamedTuple):
    """A correction added (`wanted`) or removed a code. `was_shown` is None if its editor saw no codes at all."""

    order: Order
    story_id: str
    code: str
    wanted: bool
    was_shown: bool | None
    is_undone: bool


def codes_by_giver(assignment: Assignment) -> tuple[list[str], list[str], list[str]]:
    """The model's codes with those that rules gave, the editors', and the derived ones."""
    own, pinned, derived = [], [], []
    for code in assignment.codes:
        if code.by == "editor":
            pinned.append(code.code)
        elif code.by == "derived":
            derived.append(code.code)
        else:
            own.append(code.code)
    return own, pinned, derived


def near_copies(assignment: Assignment) -> list[str]:
    """The ids of the stories whose pins may have applied to it."""
    return [neighbour.id for neighbour in assignment.neighbours if neighbour.similarity >= NEAR_DUPLICATE]


def judged_codes(
    assignment: Assignment,
    story: StoredStory,
    copies: Sequence[StoredStory],
    were_in_force: Collection[Order],
    uncorrected: Callable[[], Collection[str] | None],
) -> Judged:
    """The assignment's codes without the effect of its own `story`'s corrections, or of any that has been undone.

    `were_in_force` are the corrections that the coder had when it made the assignment. `uncorrected` gives the codes
    of a coder that has none of these stories' corrections, or None if there is no coder to ask. It is called at most
    once, and seldom.
    """
    own, pinned, derived = codes_by_giver(assignment)
    changes: defaultdict[str, list[_Change]] = defaultdict(list)
    own_orders = {fact.order for fact in story.corrections}
    every = {change for each in (story, *copies) for change in _changes(each)}
    for change in sorted(every, key=lambda change: (change.order, change.was_shown is not False)):
        if _explains(change, own, pinned, was_in_force=change.order in were_in_force):
            changes[change.code].append(change)
    own = [code for code in own if code not in changes]

    in_doubt = {code for code, (first, *_) in changes.items() if first.was_shown is not False}
    asked = uncorrected() if in_doubt else None
    others, borrowed = set(pinned) - changes.keys(), []
    for code, history in changes.items():
        is_given = code in asked if asked is not None and code in in_doubt else bool(history[0].was_shown)
        lent = [change for change in history if not (change.order in own_orders or change.is_undone)]
        if lent and lent[-1].wanted != is_given:
            is_given = lent[-1].wanted
            borrowed += [
                Borrowed(code, is_given, each.story_id, each.order) for each in lent if each.wanted == is_given
            ]
        if is_given:
            others.add(code)
    return Judged(assignment.assignment_id, own, sorted(others), derived, assignment.review == "audit", tuple(borrowed))


def _explains(change: _Change, own: Collection[str], pinned: Collection[str], *, was_in_force: bool) -> bool:
    """Whether the change is why an assignment has its code, or lacks it."""
    if change.code in pinned:
        return change.wanted
    if change.code in own:  # The model repeats a code that a story was taught with, pinned or not.
        return was_in_force and change.wanted and change.was_shown is False
    return was_in_force and not change.wanted


def _changes(story: StoredStory) -> Iterator[_Change]:
    for fact in story.corrections:
        said, is_undone = fact.correction, fact.order in story.undone
        shown = story.life.codes if fact.judged is None else [*fact.judged.own, *fact.judged.pinned]
        wanted = set(said.add if said.codes is None else said.codes)
        for code in wanted.union(said.remove) if said.codes is None else wanted.symmetric_difference(shown or ()):
            was_shown = None if shown is None else code in shown
            if fact.covers(code):
                yield _Change(fact.order, fact.story_id, code, code in wanted, was_shown, is_undone)
        for pin in fact.judged.borrowed if fact.judged else ():
            yield _Change(pin.order, pin.story_id, pin.code, pin.wanted, not pin.wanted, pin.order in story.undone)
