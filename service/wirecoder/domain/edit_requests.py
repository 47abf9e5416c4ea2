"""What a keeper may ask for. Each names the `revision` of the code that its keeper saw."""

import hashlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from wirecoder.domain import limits
from wirecoder.domain.messages import Code, StoryId
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.domain.vocabulary_edit import concept_for
from wirecoder.support.errors import WirecoderError

MOST_PARTS = 50
MOST_MOVES = 20_000
"""The stories of one split, which must fit in one request."""

Label = Annotated[str, Meta(max_length=limits.CODE_LENGTH)]
Revision = Annotated[str, Meta(max_length=64)]


class Clash(WirecoderError):
    """The request is sound, but things have changed since its keeper looked."""


class Request(Struct, kw_only=True, forbid_unknown_fields=True):
    id: Annotated[StoryId, Meta(description="Of the caller's choice. To send it again is to ask what became of it.")]
    editor: StoryId | None = None


class CodeRequest(Request, kw_only=True):
    code: Code
    revision: Revision


class Rename(CodeRequest, kw_only=True):
    """Gives a code another label, another spelling, or both."""

    label: Label | None = None
    new_code: Code | None = None


class Merge(CodeRequest, kw_only=True):
    into: Code


class Retire(CodeRequest, kw_only=True):
    pass


class Part(Struct, forbid_unknown_fields=True):
    """A code to split into. It may be new, in use, or the code that is split. Only a new one takes the `label`."""

    code: Code
    label: Label | None = None


class Reviewed(Struct, forbid_unknown_fields=True):
    """The parts that a story is to have in place of the code, and its `revision` in the proposal."""

    id: StoryId
    revision: Revision
    codes: Annotated[list[Code], Meta(max_length=MOST_PARTS)]


class Split(CodeRequest, kw_only=True):
    """The code is retired unless it is one of the `parts`, and every one of its stories must then be listed."""

    parts: Annotated[list[Part], Meta(min_length=2, max_length=MOST_PARTS)]
    stories: Annotated[list[Reviewed], Meta(max_length=MOST_MOVES)]


class UndoEdit(Request, kw_only=True):
    undoes: Annotated[StoryId, Meta(description="The id of the edit to take back.")]


def revision_of(vocabulary: Vocabulary, code: str) -> str:
    return fingerprint(concept_for(vocabulary, code))


def fingerprint(*values: object) -> str:
    """The same on every replica."""
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()[:16]
