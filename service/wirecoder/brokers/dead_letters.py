"""Writes and reads dead letters: a refused message, with the reason and its source's position in the headers."""

from msgspec import Struct

from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.domain import limits
from wirecoder.domain.messages import Source
from wirecoder.support.errors import BadInput

CUT_HEADER = "wirecoder.cut"
TIMESTAMP_HEADER = "wirecoder.timestamp"
"""When a refused correction was first sent. A replay keeps this header, so that it cannot override a later one."""

_MESSAGE_LENGTH = 1000


class DeadLetter(Struct):
    """`cut` says that the key or value is incomplete, so a replay must read the source."""

    reason: str
    message: str
    source: Source
    cut: bool
    key: bytes | None
    value: bytes | None


def dead_letter(
    topic: str, error: BadInput, source: Source, key: bytes | None, value: bytes | None, made: int | None = None
) -> Outgoing:
    """The dead letter for a refused message. `made` is the value for `TIMESTAMP_HEADER`, in milliseconds."""
    headers = {
        "wirecoder.reason": error.reason,
        "wirecoder.message": str(error)[:_MESSAGE_LENGTH],
        "wirecoder.topic": source.topic,
        "wirecoder.partition": str(source.partition),
        "wirecoder.offset": str(source.offset),
    }
    if made is not None:
        headers[TIMESTAMP_HEADER] = str(made)
    if len(key or b"") + len(value or b"") > limits.MESSAGE_BYTES:
        key = key and key[: limits.MESSAGE_BYTES // 2]
        value = value and value[: limits.MESSAGE_BYTES - len(key or b"")]
        headers[CUT_HEADER] = "true"
    return Outgoing(topic, key, value, [(name, text.encode(errors="replace")) for name, text in headers.items()])


def read_dead_letter(record: Record) -> DeadLetter | None:
    """None if the record is not a dead letter: a replay receipt, or a message from another program."""
    try:
        headers = {name: (text or b"").decode() for name, text in record.headers}
        source = Source(
            headers["wirecoder.topic"], int(headers["wirecoder.partition"]), int(headers["wirecoder.offset"])
        )
        reason, message = headers["wirecoder.reason"], headers["wirecoder.message"]
    except (KeyError, ValueError):
        return None
    return DeadLetter(reason, message, source, CUT_HEADER in headers, record.key, record.value)


def first_made(record: Record) -> int:
    """The record's timestamp or, if it is a replayed dead letter, the timestamp of the original message."""
    stated = dict(record.headers).get(TIMESTAMP_HEADER) or b""
    return min(int(stated[:19]), record.timestamp) if stated.isdigit() else record.timestamp


def source_of(record: Record) -> Source:
    return Source(record.topic, record.partition, record.offset)
