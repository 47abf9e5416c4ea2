"""A story's state: one pure fold over its facts, whatever order they came in.

A story here is a whole line of versions, under every id that `replaces` joins together.
A kill beats a correction, which beats an import.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from msgspec import Struct

from wirecoder.domain.messages import Story
from wirecoder.store import facts
from wirecoder.store.facts import Corrected, Imported, Order, StoryFact, Text, Waiting
from wirecoder.store.verdict import Verdict, verdict_of
from wirecoder.support import clock

State = Literal["coded", "held", "uncoded", "replaced", "killed", "expired"]

PATIENCE = 7 * clock.DAY
"""How long a correction waits for its story, and so how long assignments are remembered."""


class Standing(Struct, gc=False):
    ids: list[str]
    """Oldest first."""
    state: State
    versions: list[Imported | Text]
    """Those not erased, oldest first."""
    embargo: int | None
    """When the story is to be released, if it is waiting for a time."""
    verdict: Verdict
    corrections: list[Corrected]
    """Oldest first, with those undone, and without repeats."""
    undone: set[Order]
    waiting: list[Waiting]
    keys: set[str]

    @property
    def id(self) -> str:
        return self.ids[-1]

    @property
    def text(self) -> Imported | Text | None:
        """The newest version that has any: a notice that only changes the status leaves the words as they were."""
        return next((fact for fact in reversed(self.versions) if not fact.story.is_notice), None)

    @property
    def settled(self) -> Order | None:
        """The last correction, if it left the whole right set for the text as it now is."""
        last = next((fact for fact in reversed(self.corrections) if fact.order not in self.undone), None)
        text = self.text
        if (
            last
            and text
            and self.verdict.whole
            and (last.story_id, last.version) == (text.story_id, text.story.version)
        ):
            return last.order
        return None

    @property
    def erasures(self) -> list[facts.Erased]:
        """What would overwrite all its text."""
        return [facts.Erased(fact.key, fact.story_id, fact.replaces) for fact in self.versions]

    @property
    def due(self) -> int | None:
        """When the learn loop must next look at this story, with no new message to prompt it."""
        if self.state == "killed" and self.versions:
            return 0
        times = [fact.order[0] + PATIENCE for fact in self.waiting]
        return min(times if self.embargo is None else [*times, self.embargo], default=None)


def fold(ids: Collection[str], known: Collection[StoryFact]) -> Standing:
    versions: list[Imported | Text] = []
    filed: list[Corrected | Waiting] = []
    released, undone, lapsed = set(), set(), set()
    killed = erased = False
    for fact in known:
        match fact:
            case Imported() | Text():
                versions.append(fact)
            case Corrected() | Waiting():
                filed.append(fact)
            case facts.Released():
                released.add(fact.embargo)
            case facts.Undone():
                undone.add(fact.order)
            case facts.Lapsed():
                lapsed.add(fact.order)
            case facts.Killed():
                killed = True
            case facts.Erased():
                erased = True

    line = _oldest_first(ids, known)
    if len(versions) > 1:
        place = {story_id: index for index, story_id in enumerate(line)}
        versions.sort(key=lambda fact: (place[fact.story_id], precedence(fact)))
    corrections, waiting = _sort_out(filed, lapsed)
    codings = (fact.story for fact in reversed(versions) if isinstance(fact, Imported) and fact.story.gives_codes)
    imported = next((story.codes for story in codings), None)
    verdict = verdict_of(imported, [fact for fact in corrections if fact.order not in undone])
    embargo = _embargo(versions[-1].story, released) if versions and not killed else None

    state: State
    if killed:
        state = "killed"
    elif erased and not versions:
        state = "expired"
    elif embargo is not None or (versions and versions[-1].story.status == "withheld"):
        state = "held"
    else:
        state = "uncoded" if verdict.codes is None else "coded"
    keys = {fact.key for fact in known}
    return Standing(line, state, versions, embargo, verdict, corrections, undone, waiting, keys)


def precedence(fact: Imported | Text) -> tuple[int, ...]:
    """Among copies of one version the wire has the last word, so that no archive or correction lifts an embargo."""
    if isinstance(fact, Imported):
        return fact.story.version, 1
    return fact.story.version, 0 if fact.carried else 2, *fact.seen


def _embargo(story: Story, released: set[int]) -> int | None:
    if story.embargo_until is None:
        return None
    embargo = clock.milliseconds(story.embargo_until)
    return None if embargo in released else embargo


def _oldest_first(ids: Collection[str], known: Iterable[StoryFact]) -> list[str]:
    """An id follows the one it replaces; of two that replace the same, the one last seen is newer."""
    if len(ids) == 1:
        return list(ids)
    earlier: dict[str, str] = {}
    seen = dict.fromkeys(ids, (0, 0))
    for fact in known:
        if replaced := facts.replaced_by(fact):
            earlier[fact.story_id] = max(replaced, earlier.get(fact.story_id, ""))
        if isinstance(fact, Text):
            seen[fact.story_id] = max(fact.seen, seen[fact.story_id])

    generations = _generations(earlier)
    return sorted(ids, key=lambda story_id: (generations.get(story_id, 0), seen[story_id], story_id))


def _generations(earlier: Mapping[str, str]) -> dict[str, int]:
    """How many ids that replace another are passed on the way back from each. Those in a ring are level."""
    generations: dict[str, int] = {}
    for story_id in earlier:
        steps: dict[str, int] = {}
        while story_id in earlier and story_id not in generations and story_id not in steps:
            steps[story_id] = len(steps)
            story_id = earlier[story_id]
        ring, furthest = steps.get(story_id, len(steps)), len(steps) + generations.get(story_id, 0)
        generations.update((passed, furthest - min(step, ring)) for passed, step in steps.items())
    return generations


def _sort_out(filed: list[Corrected | Waiting], lapsed: set[Order]) -> tuple[list[Corrected], list[Waiting]]:
    """The corrections that have met their story and those still waiting, each name once."""
    filed.sort(key=lambda fact: fact.order)
    met: dict[str, Corrected] = {}
    waiting: dict[str, Waiting] = {}
    for fact in filed:
        if isinstance(fact, Corrected):
            met.setdefault(fact.name, fact)
        elif fact.order not in lapsed:
            waiting.setdefault(fact.name, fact)
    return list(met.values()), [fact for name, fact in waiting.items() if name not in met]
