"""Takes corrections back, and makes them again. Asking twice does no more than asking once."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.messages import Correction, StoryId
from wirecoder.store import corrections, verdicts
from wirecoder.store.coding import seen_in
from wirecoder.store.corrections import Selection
from wirecoder.store.facts import Corrected, CorrectionFact, Undone
from wirecoder.store.facts.edits import VERDICT
from wirecoder.store.ledger import Ledger
from wirecoder.store.recoding import check_no_split
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.support import clock
from wirecoder.support.errors import BadInput, Unavailable
from wirecoder.web.desk import saving
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.effects import effect_of
from wirecoder.web.visitor import editor_name


class Named(Struct, frozen=True, forbid_unknown_fields=True):
    """One correction of one story."""

    story_id: StoryId
    correction_id: StoryId


def redo_id(fact: CorrectionFact) -> str:
    """The id of the correction that makes this one again. Every replica gives the same, so that it is made once."""
    return "redo-" + sha256(fact.name.encode()).hexdigest()[:24]


async def undo(desk: Desk, selection: Selection) -> int:
    """How many corrections were undone. Returns once that is durable, and as a rule once the history shows it."""
    undone = await corrections.undo(desk.service.store, selection, desk.service.settings.connection.topics.corrections)
    await desk.catch_up_with_store()
    return len(undone or ())


async def undo_each(desk: Desk, named: Sequence[Named]) -> int:
    """How many of them were in force. One that the learner has yet to store is looked for on its topic."""
    stories = await _stories_with(desk, named)
    sendings = {each: _sendings(each, stories[each.story_id]) for each in named}
    in_force = [same for each, same in sendings.items() if same and same[0].order not in stories[each.story_id].undone]
    check_no_split(first for first, *_ in in_force)
    await desk.service.store.write(Undone(fact.story_id, fact.order) for same in in_force for fact in same)
    await desk.catch_up_with_store()
    unstored = [Selection(each.correction_id, each.story_id) for each, same in sendings.items() if not same]
    return len(in_force) + sum([await undo(desk, selection) for selection in unstored])


async def redo_each(desk: Desk, named: Sequence[Named], editor: str | None) -> list[Named]:
    """An undo is final, so each is sent again under a new id. Returns those ids."""
    stories = await _stories_with(desk, named)

    undone = [(_undone(each, stories[each.story_id]), stories[each.story_id]) for each in named]
    check_no_split(fact for fact, _ in undone)

    def repeats(_: Ledger, snapshot: Snapshot) -> list[Correction]:
        return [_repeat(fact, story, snapshot, editor) for fact, story in undone if fact.order[1] != VERDICT]

    await saving.send(desk, await desk.query(repeats))
    # On the corrections topic, a verdict would become an editor's judgement of the whole story.
    rulings = [
        verdicts.made_again(fact, story, redo_id(fact), editor_name(editor), clock.now())
        for fact, story in undone
        if fact.order[1] == VERDICT
    ]
    await desk.service.store.write(filter(None, rulings))
    made = [Named(fact.story_id, redo_id(fact)) for fact, _ in undone]
    await _stories_with(desk, made)
    return made


def _undone(named: Named, story: StoredStory) -> CorrectionFact:
    fact = next(iter(_sendings(named, story)), None)
    if fact is None:
        raise Unavailable("that correction has not been stored yet: try again in a moment")
    if fact.order not in story.undone:
        raise BadInput("that correction has not been undone")
    return fact


def _repeat(fact: CorrectionFact, story: StoredStory, snapshot: Snapshot, editor: str | None) -> Correction:
    """It comes after whatever editors have said meanwhile, so it makes its own changes to that and no others."""
    again = replace(fact.correction, correction_id=redo_id(fact), editor=editor or fact.correction.editor)
    later = [each for each in story.corrections_in_force if each.order > fact.order]
    if later:
        add, remove = effect_of(fact, story, snapshot)
        again = replace(again, codes=None, add=add, remove=remove, confirm=not (add or remove))
    last = later[-1] if later else fact
    judged = seen_in(last) if isinstance(last, Corrected) else None
    return replace(again, assignment_id=judged.assignment_id) if judged else again


def _sendings(named: Named, story: StoredStory) -> list[CorrectionFact]:
    """The correction and its repeats, oldest first."""
    same = (fact for fact in story.facts if isinstance(fact, CorrectionFact) and fact.name == named.correction_id)
    return sorted(same, key=lambda fact: fact.order)


async def _stories_with(desk: Desk, named: Sequence[Named]) -> dict[str, StoredStory]:
    awaited = defaultdict(list)
    for each in named:
        awaited[each.story_id].append(each.correction_id)
    return {story_id: story.stored for story_id, story in (await desk.histories_with(awaited)).items()}
