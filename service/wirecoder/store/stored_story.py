"""What the training store's facts say of one story, whatever order they came in. Pure."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from wirecoder.domain.lifecycle import Life, Origin, Revision, life_of, revision_of
from wirecoder.domain.links import Link
from wirecoder.store import facts
from wirecoder.store.coding import Coding, coding_of
from wirecoder.store.facts import Corrected, Erased, Imported, Order, Received, StoryFact, Waiting
from wirecoder.support import clock

State = Literal["coded", "held", "uncoded", "replaced", "killed", "expired"]

CORRECTION_WAIT = 7 * clock.DAY
"""How long a correction waits for its story."""

_BEFORE_ANY_EMBARGO = -(2**63)


class StoredStory(Struct, gc=False):
    facts: Collection[StoryFact]
    life: Life[StoryFact]
    state: State
    embargo: int | None
    """When its embargo ends, until a `Released` fact says that it has."""
    coding: Coding
    corrections: list[Corrected]
    """Oldest first, with those undone, and without repeats."""
    undone: set[Order]
    waiting: list[Waiting]

    @property
    def text(self) -> Imported | Received | None:
        text = self.life.text
        return text.payload if text and isinstance(text.payload, Imported | Received) else None

    @property
    def links(self) -> set[Link]:
        return set(filter(None, map(facts.link_in, self.facts)))

    @property
    def corrections_in_force(self) -> list[Corrected]:
        return [fact for fact in self.corrections if fact.order not in self.undone]

    def saves_of(self, story_id: str) -> list[Corrected]:
        """Its corrections from the final topic under this id, superseded or undone ones too. The latest is last."""
        saves = (fact for fact in self.facts if isinstance(fact, Corrected) and fact.save and fact.story_id == story_id)
        return sorted(saves, key=lambda fact: fact.save_rank)

    @property
    def settling_correction(self) -> Order | None:
        """The order of the last correction, if it left the whole right set of codes for the current text."""
        if not (self.corrections and self.coding.is_complete and (in_force := self.corrections_in_force)):
            return None
        last, text = in_force[-1], self.life.text
        if text is None or text is not next(self.life.texts_up_to(last.story_id), None):
            return None
        carried_it = text.origin in (Origin.CORRECTION, Origin.FINAL) and text.received == facts.received_at(last.order)
        return last.order if carried_it or last.version == text.version else None

    @property
    def erasures(self) -> list[Erased]:
        """The facts that would overwrite all its versions."""
        return [
            Erased(fact.key, fact.story_id, fact.replaces)
            for fact in self.facts
            if isinstance(fact, Imported | Received)
        ]

    @property
    def due(self) -> int | None:
        """When the story must next be reconciled, even if no message comes for it."""
        if self.life.killed and self.life.revisions:
            return 0
        times = [min(fact.order[0], clock.LATEST) + CORRECTION_WAIT for fact in self.waiting]
        return min(times if self.embargo is None else [*times, self.embargo], default=None)


def stored_story(ids: Collection[str], known: Collection[StoryFact]) -> StoredStory:
    """From all the facts about these ids, which must be all of one story's, and the undos of what it has borrowed."""
    revisions: list[Revision[StoryFact]] = []
    corrections: list[Corrected | Waiting] = []
    erased: list[StoryFact] = []
    undone, timed_out = set(), set()
    released_until = _BEFORE_ANY_EMBARGO
    for fact in known:
        match fact:
            case Imported() | Received() | facts.Killed():
                revisions.append(revision_in(fact))
            case Corrected() | Waiting():
                corrections.append(fact)
            case facts.Released():
                released_until = max(released_until, fact.embargo)
            case facts.Undone():
                undone.add(fact.order)
            case facts.TimedOut():
                timed_out.add(fact.order)
            case Erased():
                erased.append(fact)

    life = life_of(ids, revisions, filter(None, map(facts.link_in, erased)))
    applied, waiting = _without_repeats(corrections, timed_out, undone)
    coding = coding_of(life.codes, [fact for fact in applied if fact.order not in undone], undone)

    state: State
    if life.killed:
        state = "killed"
    elif life.hold(released_until):
        state = "held"
    elif erased and life.text is None:
        state = "expired"
    else:
        state = "uncoded" if coding.codes is None else "coded"
    embargo = life.embargo if state == "held" else None
    if embargo is not None and embargo <= released_until:
        embargo = None
    return StoredStory(known, life, state, embargo, coding, applied, undone, waiting)


def revision_in(fact: Imported | Received | facts.Killed) -> Revision[StoryFact]:
    if isinstance(fact, Imported):
        return revision_of(fact.story, fact, Origin.ARCHIVE, sent=fact.imported_at)
    if isinstance(fact, Received):
        origin = Origin.FINAL if fact.final else Origin.CORRECTION if fact.carried else Origin.WIRE
        revision: Revision[StoryFact] = revision_of(fact.story, fact, origin, fact.seen, fact.sent or fact.seen[0])
        revision.states_status = fact.states_status
        return revision
    return Revision(fact, Origin.WIRE, fact.story_id, 0, status="canceled", replaces=fact.replaces)


def _without_repeats(
    corrections: list[Corrected | Waiting], timed_out: set[Order], undone: set[Order]
) -> tuple[list[Corrected], list[Waiting]]:
    """The corrections that have been applied and those still waiting, oldest first. Of one id, the first counts.

    Of a CMS's saves it is the latest, unless that has been undone and an earlier one has not.
    """
    applied: dict[str, Corrected] = {}
    waiting: dict[str, Waiting] = {}
    for fact in sorted(corrections, key=lambda fact: fact.order):
        if isinstance(fact, Corrected):
            other = applied.setdefault(fact.name, fact)
            if fact.save and other.save:
                applied[fact.name] = max(other, fact, key=lambda save: (save.order not in undone, save.save_rank))
        elif fact.order not in timed_out:
            waiting.setdefault(fact.name, fact)
    in_order = sorted(applied.values(), key=lambda fact: fact.order)
    return in_order, [fact for name, fact in waiting.items() if name not in applied]
