"""The id of an assignment that is never published, such as one from `/v1/classify`.

No ledger has it, so the id itself carries what a correction needs. Any replica can read it, at any later time.
"""

import base64
import binascii
import struct
import zlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from wirecoder.domain import limits
from wirecoder.domain.messages import AssignedCode, Assignment, Codes, Neighbour, StoryId, Version
from wirecoder.store.judging import codes_by_giver, near_copies

_RAW_DEFLATE = -9
"""The smallest window, and no header: the quickest to set up, for a few hundred bytes."""

_FEWEST_COMPRESSED = 100
"""Compressing fewer bytes saves next to nothing, and takes as long as reading the story."""


class _Packed(Struct, array_like=True):
    story_version: Version
    index_version: Version
    own: Codes
    pinned: Codes
    derived: Codes
    near_copies: Annotated[list[StoryId], Meta(max_length=limits.CODES_PER_STORY)]
    is_audit: bool = False


def id_for(assignment: Assignment) -> str:
    """Its own id and a suffix. If the codes are too many for an id, there is no suffix."""
    copies = near_copies(assignment)
    versions = assignment.story_version, assignment.index_version
    packed = _Packed(*versions, *codes_by_giver(assignment), copies, assignment.review == "audit")
    suffix = "#" + base64.urlsafe_b64encode(_deflated(msgspec.msgpack.encode(packed))).decode().rstrip("=")
    if len(suffix) > limits.ID_LENGTH:
        suffix = ""
    return assignment.assignment_id[: limits.ID_LENGTH - len(suffix)] + suffix


def _deflated(data: bytes) -> bytes:
    if (size := len(data)) < _FEWEST_COMPRESSED:
        return struct.pack("<BHH", 1, size, size ^ 0xFFFF) + data  # One last block, stored as it is: RFC 1951, 3.2.4.
    deflater = zlib.compressobj(wbits=_RAW_DEFLATE, memLevel=1)
    return deflater.compress(data) + deflater.flush()


def assignment_in(assignment_id: str | None, story_id: str) -> Assignment | None:
    """As much of the assignment as its id carries. None for any id that `id_for` did not give a suffix."""
    _, mark, suffix = (assignment_id or "").rpartition("#")
    if not (assignment_id and mark):
        return None
    try:
        deflated = base64.urlsafe_b64decode(suffix + "==")
        packed = msgspec.msgpack.decode(zlib.decompress(deflated, _RAW_DEFLATE), type=_Packed)
    except (binascii.Error, ValueError, zlib.error, msgspec.DecodeError):
        return None
    codes = [AssignedCode(code, 1.0, "model", [], []) for code in packed.own]
    codes += [AssignedCode(code, 1.0, "editor", [], []) for code in packed.pinned]
    codes += [AssignedCode(code, 1.0, "derived", [], []) for code in packed.derived]
    copies = [Neighbour(copy, 1.0) for copy in packed.near_copies]
    assignment = Assignment(assignment_id, story_id, packed.story_version, "coded", None, False, codes, copies)
    assignment.index_version = packed.index_version
    assignment.review = "audit" if packed.is_audit else None
    return assignment
