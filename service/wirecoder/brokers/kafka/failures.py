"""aiokafka sets no deadlines and fails in many ways. Here all of that becomes one thing: `Unavailable`."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from aiokafka import errors

from wirecoder.support import clock
from wirecoder.support.backoff import Backoff
from wirecoder.support.errors import Unavailable, WirecoderError

T = TypeVar("T")

REQUEST_SECONDS = 10
"""How long one request may go unanswered."""

PATIENCE_SECONDS = 15
"""How long a step of several requests may take, retries included: enough for a leader to be replaced."""


class Forbidden(Unavailable):
    """An access rule is missing. A loop waits for it to be granted; a one-off call gives up at once."""


class Dropped(Exception):
    """Raised inside a producer that was dropped, to end the retries that aiokafka would keep up for ever."""


_FORBIDDEN = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)


@asynccontextmanager
async def bounded(doing: str, seconds: float | None = PATIENCE_SECONDS) -> AsyncIterator[None]:
    """Give the calls to aiokafka inside a deadline. `doing` completes the words "cannot ..."."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except WirecoderError:
        raise
    # Not only KafkaError: a producer that has already failed raises IllegalOperation, or trips its own assertions.
    except Exception as error:
        raise outage(doing, error) from None


def outage(doing: str, error: Exception) -> Unavailable:
    if isinstance(error, TimeoutError):
        return Unavailable(f"cannot {doing}: Kafka did not answer in time")
    if isinstance(error, _FORBIDDEN):
        return Forbidden(f"cannot {doing}: Kafka's access rules forbid it ({error})")
    if isinstance(error, errors.ProducerFenced | errors.CommitFailedError):
        return Unavailable(f"cannot {doing}: this replica was too slow, or another has taken over")
    if isinstance(error, errors.KafkaConnectionError | errors.NodeNotReadyError):
        return Unavailable(f"cannot {doing}: no connection to the broker")
    cause = error.__cause__ if type(error) is errors.KafkaError and error.__cause__ else error
    return Unavailable(f"cannot {doing}: {str(cause) or type(cause).__name__}")


async def patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try a one-off call again and again, for about as long as one request may take."""
    backoff, deadline = Backoff(), clock.monotonic() + REQUEST_SECONDS
    while True:
        try:
            return await attempt()
        except Unavailable as failure:
            if isinstance(failure, Forbidden) or clock.monotonic() > deadline:
                raise
        await backoff.pause()


def silence_aiokafka() -> None:
    """It logs every retry, and leaves failed futures behind. What matters is raised, and reported once."""
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL + 1)
    logging.getLogger("asyncio").addFilter(_is_not_about_aiokafka)


def _is_not_about_aiokafka(entry: logging.LogRecord) -> bool:
    _, error, trace = entry.exc_info or (None, None, None)
    raised_in = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(trace)][-1:]
    origin = " ".join([entry.getMessage(), *raised_in])
    return not isinstance(error, errors.KafkaError | Dropped) and "aiokafka" not in origin.lower()
