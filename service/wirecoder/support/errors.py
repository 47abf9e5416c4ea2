"""The errors that a user can fix. Each message is one line that names the cause."""

from typing import Literal

Reason = Literal[
    "empty", "malformed", "invalid", "too_large", "unknown_code", "unknown_story", "unknown_schema", "internal"
]
"""Why input was refused. The set is fixed because it is a metric's label."""


class WirecoderError(Exception):
    """Shown to the user as it is, with no traceback."""


class BadInput(WirecoderError, ValueError):
    """Invalid data, which a retry cannot fix. It becomes a dead letter on a topic, and a 4xx response over HTTP."""

    def __init__(self, message: str, reason: Reason = "invalid") -> None:
        super().__init__(message)
        self.reason: Reason = reason


class Unavailable(WirecoderError):
    """An outage. The data is not at fault, so it is retried and never becomes a dead letter."""
