"""Settings of Python's garbage collector, for the processes that are wirecoder's own."""

import atexit
import gc


def collect_less_often() -> None:
    """Call it before the heavy imports.

    Imports and batches make many objects and few cycles. By default the collector scans them over and over, and once
    more at exit.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
