"""Facts about what the keeper of the vocabulary has done."""

from typing import Literal

from wirecoder.domain.vocabulary_edit import Difference
from wirecoder.store.facts.base import BaseFact

EditKind = Literal["rename", "merge", "retire", "split", "undo"]

SPLIT, VERDICT = -1, -2
"""The partitions in the `order` of the corrections that a split and a verdict on a suspect make. No topic has them."""

KeepersWork = Literal["split", "verdict"]
KEEPERS_WORK: dict[int, KeepersWork] = {SPLIT: "split", VERDICT: "verdict"}


class VocabularyEdited(BaseFact, tag="edited"):
    """One edit, made by a writer who had read all those of earlier turns. Of one `turn`, only the first written counts.

    `attempt` is random, so no record takes another's place. `request` is a digest of what was asked for.
    """

    FORMAT = 3

    turn: int
    attempt: str
    id: str
    request: str
    at: int
    editor: str | None
    kind: EditKind
    code: str
    difference: Difference
    into: tuple[str, ...] = ()
    made: tuple[str, ...] = ()
    """Those of `into` that were not in use before."""
    label: str | None = None
    stories: int = 0
    """How many are re-coded, by the `StoriesMoved` of this request or of the one that it undoes."""
    held: int = 0
    """How many more are, that were held at the time. Nobody is told of those."""
    undoes: int | None = None
    """A turn."""

    @property
    def key(self) -> str:
        return f"edit/{self.turn:09}/{self.attempt}"


class StoriesMoved(BaseFact, tag="moved"):
    """What a split is to do to each story, as MessagePack compressed with zlib. It is written before the edit."""

    FORMAT = 3

    request: str
    moves: bytes

    @property
    def key(self) -> str:
        return f"moves/{self.request}"
