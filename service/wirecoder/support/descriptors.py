"""The process's file descriptors: how many it may have, and running out of them."""

import errno
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wirecoder.support.errors import Unavailable

_ENOUGH = 8192


def limit() -> int:
    """How many may be open at once, or as many as the service could want if that is fewer."""
    return _at_most_enough(resource.getrlimit(resource.RLIMIT_NOFILE)[0])


def raise_limit() -> None:
    """Take what the hard limit allows. The usual soft limits, 1,024 on Linux and 256 on macOS, are low for a server."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if limit() < (allowed := _at_most_enough(hard)):
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def as_outage(error: BaseException) -> Unavailable | None:
    """The outage that this error stands for, if it says that the process or the system has no descriptor left."""
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return Unavailable(f"out of file descriptors: {error.strerror}")
    return None


@contextmanager
def shortage_as_outage() -> Iterator[None]:
    """Raises `Unavailable` if the block runs out of descriptors, as even an import can."""
    try:
        yield
    except OSError as error:
        if outage := as_outage(error):
            raise outage from error
        raise


def _at_most_enough(given: int) -> int:
    return _ENOUGH if given == resource.RLIM_INFINITY else min(given, _ENOUGH)
