"""Objects that are costly to make, and that threads cannot share."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def per_thread(make: Callable[[], T]) -> Callable[[], T]:
    """As `functools.cache`, but each thread makes its own, which goes when the thread ends."""
    local = threading.local()

    def own() -> T:
        try:
            made: T = local.made
        except AttributeError:
            made = local.made = make()
        return made

    return own
