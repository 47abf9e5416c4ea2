"""The limits that both brokers share."""

from wirecoder.brokers.interface import Outgoing
from wirecoder.support.errors import BadInput

BATCH_RECORDS = 4096
BATCH_BYTES = 4 * 1024 * 1024
"""A batch ends at whichever bound comes first. It holds at least one record, whatever its size."""

IDLE_SECONDS = 0.5
"""How often an idle reader yields an empty page, which shows that it is still healthy."""

RETENTION_MS = 7 * 24 * 3600 * 1000
"""How long the embedded broker keeps a message: seven days, as Kafka does by default."""


def size_of(message: Outgoing) -> int:
    size = len(message.key or b"") + len(message.value or b"")
    for name, value in message.headers:
        size += len(name) + len(value)
    return size


def check_size(message: Outgoing, limit: int) -> None:
    if (size := size_of(message)) > limit:
        raise BadInput(f"a message of {size:,} bytes is too large for {message.topic} ({limit:,})", "too_large")
