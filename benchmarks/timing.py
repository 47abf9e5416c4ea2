"""Fair timings on a machine that is never quite still."""

import gc
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from statistics import median

import psutil
from threadpoolctl import threadpool_limits


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine every thread of this process, and whatever it starts, to so many cores. Needs Linux."""
    allowed = os.sched_getaffinity(0)
    _confine(set(sorted(allowed)[:count]))
    try:
        with threadpool_limits(count):
            yield
    finally:
        _confine(allowed)


def _confine(cores: set[int]) -> None:
    for thread in psutil.Process().threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)


def seconds_for(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(entrants: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each entrant's median seconds. They take turns, so that a slow spell of the machine falls on all alike."""
    # The collector stays on, but is spared the corpora: a service would not hold them.
    gc.collect()
    gc.freeze()
    laps = [{name: seconds_for(work) for name, work in entrants.items()} for _ in range(rounds)]
    gc.unfreeze()
    return {name: median(lap[name] for lap in laps) for name in entrants}
