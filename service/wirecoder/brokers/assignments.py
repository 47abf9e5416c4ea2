"""Reads an assignment back from its message, whatever the output format."""

from typing import Generic, TypeVar

import msgspec

from wirecoder.brokers.interface import Record
from wirecoder.domain.messages import Assignment

Shape = TypeVar("Shape")

ASSIGNMENT_HEADER = "wirecoder.assignment"
"""Holds the whole assignment as MessagePack when the value is ninjs, which lacks fields, or needs a registry."""


class AssignmentReader(Generic[Shape]):
    """Reads an assignment in any output format into `shape`, which may name only the fields it needs."""

    def __init__(self, shape: type[Shape]) -> None:
        self._from_json = msgspec.json.Decoder(shape).decode
        self._from_msgpack = msgspec.msgpack.Decoder(shape).decode

    def __call__(self, record: Record) -> Shape | None:
        """None if the record is not an assignment, as when another program wrote it."""
        value = record.value or b""
        if record.headers:
            value = dict(record.headers).get(ASSIGNMENT_HEADER) or value
        try:
            return self._from_json(value) if value.startswith(b"{") else self._from_msgpack(value)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None


read_assignment = AssignmentReader(Assignment)
