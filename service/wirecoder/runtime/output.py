"""Writes an assignment as a message for the assignments topic."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import msgspec

from wirecoder.brokers.assignments import ASSIGNMENT_HEADER
from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.messages import Assignment, Story
from wirecoder.domain.registered_schema import Registry
from wirecoder.formats.envelopes.assignments import SCHEMAS, assignment_encoder
from wirecoder.formats.interface import AssignmentWriter
from wirecoder.formats.output import assignment_writers
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    OutputFormat = str
else:
    # Typer takes the choices of --output-format from this type. A type checker cannot evaluate it.
    OutputFormat = Literal[(*assignment_writers(), *SCHEMAS)]


def check_output_format(output_format: OutputFormat, connection: Connection) -> None:
    if output_format in SCHEMAS and connection.registry is None:
        raise WirecoderError(f"--output-format {output_format} needs --schema-registry")


def message_writer(
    topic: str, output_format: OutputFormat, registry: Registry | None = None
) -> Callable[[Assignment, Story], Outgoing]:
    """With a registry's format, writing the first assignment blocks, and may raise `Unavailable`."""
    writer = _writer(topic, output_format, registry)
    encode = writer.encode
    if writer.is_lossless:
        return lambda assignment, story: Outgoing(topic, story.id.encode(), encode(assignment, story))
    return lambda assignment, story: Outgoing(
        topic, story.id.encode(), encode(assignment, story), [(ASSIGNMENT_HEADER, msgspec.msgpack.encode(assignment))]
    )


def _writer(topic: str, output_format: OutputFormat, registry: Registry | None) -> AssignmentWriter:
    if registry is None or output_format not in SCHEMAS:
        return assignment_writers()[output_format]
    encode = assignment_encoder(output_format, registry, topic)
    # With the header, the ledger, `tail` and a replica that resumes need no registry, and outlast its outages.
    return AssignmentWriter(lambda assignment, story: encode(assignment), is_lossless=False)
