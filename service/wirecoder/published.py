"""How an assignment is laid into a message, and found there again."""

from collections.abc import Callable
from typing import Generic, Literal, TypeVar

import msgspec

from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.messages import Assignment, Story

OutputFormat = Literal["msgpack", "json", "ninjs"]
Shape = TypeVar("Shape")

ASSIGNMENT_HEADER = "wirecoder.assignment"
"""ninjs has no room for reasons or a source, so the whole assignment rides beside it, as MessagePack."""


def message_writer(topic: str, output_format: OutputFormat) -> Callable[[Assignment, Story], Outgoing]:
    if output_format == "ninjs":
        from wirecoder.feeds.output import as_ninjs

        return lambda assignment, story: Outgoing(
            topic,
            story.id.encode(),
            msgspec.json.encode(as_ninjs(assignment, story)),
            [(ASSIGNMENT_HEADER, msgspec.msgpack.encode(assignment))],
        )
    encode = msgspec.json.encode if output_format == "json" else msgspec.msgpack.encode
    return lambda assignment, story: Outgoing(topic, story.id.encode(), encode(assignment))


class AssignmentReader(Generic[Shape]):
    """Reads an assignment in any output format into `shape`, which may name only the fields it needs."""

    def __init__(self, shape: type[Shape]) -> None:
        self._from_json = msgspec.json.Decoder(shape).decode
        self._from_msgpack = msgspec.msgpack.Decoder(shape).decode

    def __call__(self, record: Record) -> Shape | None:
        """None for a message that somebody else put on the topic."""
        value = record.value or b""
        if record.headers:
            value = dict(record.headers).get(ASSIGNMENT_HEADER) or value
        try:
            return self._from_json(value) if value.startswith(b"{") else self._from_msgpack(value)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None


read_assignment = AssignmentReader(Assignment)
