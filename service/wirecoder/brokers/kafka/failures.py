"""Deadlines for calls to aiokafka, which sets none, and the translation of all its errors into `Unavailable`."""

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

STEP_SECONDS = 15
"""How long a step of several requests may take, retries included: enough for a leader to be replaced."""


class Forbidden(Unavailable):
    """An access rule is missing. A loop waits for it to be granted; a one-off call gives up at once."""


class ProducerDropped(Exception):
    """Raised inside a producer that was dropped, to end the retries that aiokafka would keep up for ever."""


_FORBIDDEN = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)


@asynccontextmanager
async def kafka_call(doing: str, seconds: float | None = STEP_SECONDS) -> AsyncIterator[None]:
    """Give the block a deadline, and turn any error from aiokafka in it into `Unavailable`.

    `doing` completes the words "cannot ..." in that error's message.
    """
    try:
        async with asyncio.timeout(seconds):
            yield
    except WirecoderError:
        raise
    # Not only KafkaError: a producer that has already failed raises IllegalOperation, or trips its own assertions.
    except Exception as error:
        raise as_unavailable(doing, error) from None


def as_unavailable(doing: str, error: Exception) -> Unavailable:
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


async def with_retries(attempt: Callable[[], Awaitable[T]]) -> T:
    """Retry a one-off call through outages for about `REQUEST_SECONDS`. `Forbidden` is raised at once."""
    backoff, deadline = Backoff(), clock.monotonic() + REQUEST_SECONDS
    while True:
        try:
            return await attempt()
        except Unavailable as failure:
            if isinstance(failure, Forbidden) or clock.monotonic() > deadline:
                raise
        await backoff.pause()


def silence_aiokafka() -> None:
    """Turn off aiokafka's log of every retry, and asyncio's complaints about the failed futures that it leaves.

    Failures that matter are raised, and we report each once.
    """
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL + 1)
    logging.getLogger("asyncio").addFilter(_is_not_about_aiokafka)


def _is_not_about_aiokafka(entry: logging.LogRecord) -> bool:
    _, error, trace = entry.exc_info or (None, None, None)
    raised_in = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(trace)][-1:]
    origin = " ".join([entry.getMessage(), *raised_in])
    return not isinstance(error, errors.KafkaError | ProducerDropped) and "aiokafka" not in origin.lower()
