"""Changes stored stories' codes on the keeper's word.

Each change is a correction that judges no assignment, so it adds and removes exactly the codes that it names. It is
written straight to the training topic, and is listed like any other.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

import msgspec
from msgspec import Struct

from wirecoder.domain.edit_requests import Clash, fingerprint
from wirecoder.domain.messages import Correction
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import facts
from wirecoder.store.facts import Corrected, CorrectionFact, Order, Undone
from wirecoder.store.facts.edits import SPLIT, StoriesMoved, VocabularyEdited
from wirecoder.store.snapshot import Labels, Snapshot
from wirecoder.store.stored_story import StoredStory

_Recoding = TypeVar("_Recoding", Corrected, Undone)

decode_labels = msgspec.msgpack.Decoder(Labels).decode


class Move(Struct, array_like=True, gc=False):
    story_id: str
    add: list[str]
    remove: list[str]


class Standing(Struct, gc=False):
    """A story's codes as they are stored. `revision` changes with them, and with its text."""

    codes: list[str]
    revision: str


def standings(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, Standing]:
    """Of those stories that may be shown."""
    rows = snapshot.session.among("SELECT id, text_key, labels FROM stories WHERE id IN ({}) AND text_key NOTNULL", ids)
    return {id: Standing(decode_labels(labels).codes, fingerprint(key, labels)) for id, key, labels in rows}


def held_stories(snapshot: Snapshot) -> list[StoredStory]:
    return snapshot.stories([id for (id,) in snapshot.session.run("SELECT id FROM stories WHERE state = 'held'")])


def spellings(code: str, stored: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    """The code, and those of the `stored` codes that now stand for it."""
    return [code, *(each for each in stored if each != code and vocabulary.current_code(each) == code)]


def corrected(correction: Correction, order: Order, story: StoredStory | None) -> Corrected:
    """It settles a story's codes only if an editor had: the keeper has judged one code, and not the rest."""
    version = story.text.story.version if story and story.text and story.settling_correction else None
    return Corrected(correction.story_id, order, correction, version, None)


def check_no_split(corrections: Iterable[CorrectionFact]) -> None:
    """A split is undone as a whole, as an edit. By itself, a story would go back to a code that may be retired."""
    if split := next((fact for fact in corrections if fact.order[1] == SPLIT), None):
        advice = "undo the whole split among the vocabulary's edits, or correct the story"
        raise Clash(f"nothing was changed, because the correction of {split.story_id} is part of a split: {advice}")


def moves_fact(request: str, moves: Sequence[Move]) -> StoriesMoved:
    return StoriesMoved(request, zlib.compress(msgspec.msgpack.encode(moves)))


def unwritten(snapshot: Snapshot, edits: Sequence[VocabularyEdited]) -> Sequence[Corrected | Undone]:
    """What the store still lacks of the last edit's re-coding. No edit is made until the one before has it all."""
    if not (edits and edits[-1].stories + edits[-1].held):
        return []
    last = edits[-1]
    split = next(edit for edit in edits if edit.turn == (last.undoes or last.turn))
    order, moves = (split.at, SPLIT, split.turn), moves_of(snapshot, split)
    if last.undoes:
        return _unstored(snapshot, [Undone(move.story_id, order) for move in moves])
    said = [
        Correction(story_id=move.story_id, add=move.add, remove=move.remove, correction_id=last.id, editor=last.editor)
        for move in moves
    ]
    missing = _unstored(snapshot, [corrected(each, order, None) for each in said])
    judged = {story.life.id: story for story in snapshot.stories(snapshot.judged([each.story_id for each in missing]))}
    return [corrected(each.correction, order, judged.get(each.story_id)) for each in missing]


def moves_of(snapshot: Snapshot, split: VocabularyEdited) -> list[Move]:
    if not split.stories + split.held:
        return []
    (value,) = snapshot.values([StoriesMoved(split.request, b"").key]).values()
    return msgspec.msgpack.decode(zlib.decompress(cast(StoriesMoved, facts.decode(value)).moves), type=list[Move])


def _unstored(snapshot: Snapshot, wanted: Iterable[_Recoding]) -> list[_Recoding]:
    by_key = {fact.key: fact for fact in wanted}
    for (key,) in snapshot.session.among("SELECT key FROM records WHERE key IN ({})", list(by_key)):
        del by_key[key]
    return list(by_key.values())
