"""Writes an assignment as a message for the assignments topic."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import msgspec

from wirecoder.brokers.assignments import ASSIGNMENT_HEADER
from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Story
from wirecoder.formats.output import assignment_writers

if TYPE_CHECKING:
    OutputFormat = str
else:
    # Typer takes the choices of --output-format from this type. A type checker cannot evaluate it.
    OutputFormat = Literal[tuple(assignment_writers())]


def message_writer(topic: str, output_format: OutputFormat) -> Callable[[Assignment, Story], Outgoing]:
    writer = assignment_writers()[output_format]
    encode = writer.encode
    if writer.is_lossless:
        return lambda assignment, story: Outgoing(topic, story.id.encode(), encode(assignment, story))
    return lambda assignment, story: Outgoing(
        topic, story.id.encode(), encode(assignment, story), [(ASSIGNMENT_HEADER, msgspec.msgpack.encode(assignment))]
    )
