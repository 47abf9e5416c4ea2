"""The failures that a user can mend. Each message is one line that names the cause."""

from typing import Literal

Reason = Literal["empty", "malformed", "invalid", "too_large", "unknown_code", "unknown_story"]
"""Why input was refused. A closed set, because it labels a metric."""


class WirecoderError(Exception):
    """Shown to the user as it is, with no traceback."""


class BadInput(WirecoderError, ValueError):
    """Data that no retry will mend: a dead letter on a topic, a 4xx over HTTP."""

    def __init__(self, message: str, reason: Reason = "invalid") -> None:
        super().__init__(message)
        self.reason: Reason = reason


class Unavailable(WirecoderError):
    """An outage. The data is not at fault, so it is retried and never becomes a dead letter."""
