"""What a correction changed."""

from msgspec.structs import replace

from wirecoder.domain.messages import Correction
from wirecoder.domain.renaming import name_today
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store.coding import coding_of
from wirecoder.store.corrections import in_force_at
from wirecoder.store.facts import Corrected, CorrectionFact
from wirecoder.store.facts.edits import VERDICT
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory


def effect_of(fact: CorrectionFact, story: StoredStory, snapshot: Snapshot) -> tuple[list[str], list[str]]:
    """The codes added and the codes removed. A whole set is compared with what confirming would have kept."""
    said = fact.correction
    if said.codes is None:
        return said.add, said.remove
    if not isinstance(fact, Corrected):
        return said.codes, []
    confirmation = replace(fact, correction=Correction(story_id=fact.story_id, confirm=True))
    before = coding_of(story.life.codes, [*_in_force_before(fact, story, snapshot), confirmation]).codes or []
    shown = {*before, *(fact.judged.derived if fact.judged else ())}
    return [code for code in said.codes if code not in shown], [code for code in before if code not in said.codes]


def is_rejection(fact: CorrectionFact, story: StoredStory, snapshot: Snapshot, vocabulary: Vocabulary) -> bool:
    """Whether it is a verdict that pins a code as it already stood, and so changes nothing."""
    if not isinstance(fact, Corrected) or fact.order[1] != VERDICT:
        return False
    before = coding_of(story.life.codes, _in_force_before(fact, story, snapshot)).codes or []
    said, had = fact.correction, {name_today(code, vocabulary) for code in before}
    was_given = any(name_today(code, vocabulary) in had for code in (*said.add, *said.remove))
    return was_given == bool(said.add)


def _in_force_before(fact: Corrected, story: StoredStory, snapshot: Snapshot) -> list[Corrected]:
    """With any that have been undone only since."""
    earlier = [each for each in story.corrections if each.order < fact.order]
    if not any(each.order in story.undone for each in earlier):
        return earlier
    then = in_force_at(snapshot, [story], snapshot.session.value("SELECT offset FROM records WHERE key = ?", fact.key))
    return [each for each in earlier if each.order not in story.undone or each.order in then]
