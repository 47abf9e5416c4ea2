"""The keeper's edits, as people are shown them."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import edit_log
from wirecoder.store.edit_plans import obstacle
from wirecoder.store.facts.edits import EditKind, VocabularyEdited
from wirecoder.store.known_codes import Codes
from wirecoder.support import clock
from wirecoder.web.keeper.named_code import NamedCode


class Edit(Struct):
    """`code` has its label from before the edit. `stories` were re-coded. `obstacle` says why it cannot be undone."""

    id: str
    turn: int
    kind: EditKind
    editor: str | None
    at: datetime
    code: NamedCode
    into: list[NamedCode]
    new_label: str | None
    stories: int
    undoes: str | None
    undoes_kind: EditKind | None
    undone: bool
    obstacle: str | None


def edits(codes: Codes, is_wanted: Callable[[VocabularyEdited], bool], limit: int) -> list[Edit]:
    """Newest first."""
    every, vocabulary = edit_log.edits(codes.snapshot.session), codes.vocabulary
    by_turn = {edit.turn: edit for edit in every}
    undone = {edit.undoes for edit in every}
    return [
        Edit(
            edit.id,
            edit.turn,
            edit.kind,
            edit.editor,
            clock.moment(edit.at),
            NamedCode(edit.code, _label_before(edit, vocabulary), vocabulary.current_code(edit.code)),
            [NamedCode.of(code, vocabulary) for code in edit.into],
            edit.label,
            edit.stories,
            by_turn[edit.undoes].id if edit.undoes else None,
            by_turn[edit.undoes].kind if edit.undoes else None,
            edit.turn in undone,
            obstacle(edit, vocabulary, every),
        )
        for edit in list(filter(is_wanted, reversed(every)))[:limit]
    ]


def _label_before(edit: VocabularyEdited, vocabulary: Vocabulary) -> str | None:
    was_changed = edit.code in edit.difference.codes
    return (Vocabulary(edit.difference.before) if was_changed else vocabulary).label(edit.code)
