"""Writes an assignment as a message for the assignments topic."""

from collections.abc import Callable
from typing import Literal

import msgspec

from wirecoder.brokers.assignments import ASSIGNMENT_HEADER
from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Story

OutputFormat = Literal["msgpack", "json", "ninjs"]


def message_writer(topic: str, output_format: OutputFormat) -> Callable[[Assignment, Story], Outgoing]:
    if output_format == "ninjs":
        from wirecoder.formats.output import as_ninjs

        return lambda assignment, story: Outgoing(
            topic,
            story.id.encode(),
            msgspec.json.encode(as_ninjs(assignment, story)),
            [(ASSIGNMENT_HEADER, msgspec.msgpack.encode(assignment))],
        )
    encode = msgspec.json.encode if output_format == "json" else msgspec.msgpack.encode
    return lambda assignment, story: Outgoing(topic, story.id.encode(), encode(assignment))
