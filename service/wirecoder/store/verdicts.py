"""The keeper's word on a suspect coding. Either way it pins the code, which keeps the suspect from coming back."""

import zlib
from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.edit_requests import Clash
from wirecoder.domain.messages import Code, Correction, StoryId
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.training_story import Pin
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import recoding
from wirecoder.store.facts import Corrected, CorrectionFact
from wirecoder.store.facts.edits import VERDICT
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory


class Verdict(Struct, forbid_unknown_fields=True):
    """To `accept` a suspect is to mend the coding, and to reject it is to keep that. It is undone as a correction."""

    correction_id: StoryId
    story_id: StoryId
    code: Code
    kind: Literal["wrong", "missing"]
    accept: bool
    editor: StoryId | None = None


def ruled(story: StoredStory, vocabulary: Vocabulary) -> dict[str, bool]:
    """The codes on which a verdict stands, each with whether the story is to have it."""
    return _ruled(story.coding.pins, vocabulary)


def ruled_among(snapshot: Snapshot, ids: Collection[str], vocabulary: Vocabulary) -> set[tuple[str, str]]:
    """The stories and codes on which a verdict stands. It reads no facts, so it is quick for thousands."""
    query = """SELECT id, labels FROM stories WHERE labels NOTNULL
               AND id IN (SELECT story_id FROM corrections WHERE story_id IN ({}))"""
    rows = snapshot.session.among(query, ids)
    return {(id, code) for id, labels in rows for code in _ruled(recoding.decode_labels(labels).pins, vocabulary)}


def _ruled(pins: Iterable[Pin], vocabulary: Vocabulary) -> dict[str, bool]:
    oldest_first = sorted((pin for pin in pins if pin.order[1] == VERDICT), key=lambda pin: pin.order)
    return {code: pin.wanted for pin in oldest_first for code in vocabulary.current([pin.code])}


def fact_for(verdict: Verdict, story: StoredStory, vocabulary: Vocabulary, now: int) -> Corrected | None:
    """None if it has been recorded, or another keeper has said the same. Raises `Clash` if it comes too late."""
    if any(fact.name == verdict.correction_id for fact in story.corrections):
        return None
    code, stored = vocabulary.current_code(normal_code(verdict.code)), story.coding.codes or []
    if code is None:
        raise Clash(f"{verdict.code} is no longer in use")
    was_given = verdict.kind == "wrong"
    is_wanted = was_given != verdict.accept
    if (earlier := ruled(story, vocabulary).get(code)) is not None:
        if earlier != is_wanted:
            raise Clash(f"another verdict on {code} for {story.life.id} says otherwise: undo that first")
        return None
    if (code in vocabulary.current(stored)) != was_given:
        raise Clash(f"{code} has since been {'removed from' if was_given else 'added to'} {story.life.id}")
    if is_wanted and not was_given:
        vocabulary.check([code])

    add, remove = ([code], []) if is_wanted else ([], recoding.spellings(code, stored, vocabulary))
    said = Correction(
        story_id=story.life.id, add=add, remove=remove, correction_id=verdict.correction_id, editor=verdict.editor
    )
    return _fact(said, story, now)


def made_again(
    verdict: CorrectionFact, story: StoredStory, name: str, editor: str | None, now: int
) -> Corrected | None:
    """A verdict that has been undone, under a new name. None if that has been recorded."""
    if any(fact.name == name for fact in story.corrections):
        return None
    said = verdict.correction
    return _fact(replace(said, correction_id=name, editor=editor or said.editor), story, now)


def _fact(said: Correction, story: StoredStory, now: int) -> Corrected:
    # It follows every correction that the keeper saw, even one stamped by a clock that runs ahead.
    at = max([now, *(fact.order[0] + 1 for fact in story.corrections)])
    return recoding.corrected(said, (at, VERDICT, zlib.crc32(str(said.correction_id).encode())), story)
