"""The keeper's edits that count. The vocabulary in force is the last one loaded, with the edits since laid over it."""

from typing import cast

from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_edit import edited
from wirecoder.store import facts
from wirecoder.store.facts.edits import VocabularyEdited
from wirecoder.support.database import Session


def edits(session: Session, after: int = 0) -> list[VocabularyEdited]:
    """Those of later turns, oldest first."""
    query = "SELECT value FROM facts WHERE key > ? AND key < 'edit0' ORDER BY offset DESC"
    written = (cast(VocabularyEdited, facts.decode(value)) for (value,) in session.run(query, (f"edit/{after:09}0",)))
    firsts = {edit.turn: edit for edit in written}
    return [firsts[turn] for turn in sorted(firsts)]


def last_turn(session: Session) -> int:
    key = session.value("SELECT max(key) FROM records WHERE key > 'edit/' AND key < 'edit0'")
    return int(key.split("/")[1]) if key else 0


def version(session: Session) -> int:
    """The position just after the last edit, or 0."""
    turn = last_turn(session)
    query = "SELECT min(offset) + 1 FROM records WHERE key > ? AND key < 'edit0'"
    return int(session.value(query, f"edit/{turn:09}/")) if turn else 0


def laid_over(session: Session, loaded: Vocabulary, turns: int) -> Vocabulary:
    """`loaded` already has the edits of so many `turns`."""
    return edited(loaded, [edit.difference for edit in edits(session, turns)])
