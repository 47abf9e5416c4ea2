"""Keys numba's cache of each kernel to all the source that could be compiled into it.

Numba watches only a kernel's own file, so its cache would outlive a change to a step or a constant in another. The key
is a hash of content, which stays the same when the package or the cache is copied, as in the image.
"""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, config

_PACKAGE = Path(__file__).parents[1]

SOURCES = ("classifier/**/*.py", "domain/limits.py")
"""Where a kernel may take steps and constants from, besides its own file."""


def enable_caching(compiled: Any) -> None:
    """Numba's setting for locators is the whole process's, so it is changed only while this kernel's is chosen."""
    usual = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{each.__name__}" for each in (_Named, _InTree, _UserWide))
    try:
        with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
            compiled.enable_caching()
    finally:
        config.CACHE_LOCATOR_CLASSES = usual


@cache
def _shared_source_hash() -> bytes:
    files = sorted(file for pattern in SOURCES for file in _PACKAGE.glob(pattern) if file.is_file())
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).digest()


class _KeyedToSource:
    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._own_file = Path(file)

    def get_source_stamp(self) -> bytes:
        return hashlib.sha256(_shared_source_hash() + self._own_file.read_bytes()).digest()


class _Named(_KeyedToSource, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """In `NUMBA_CACHE_DIR`."""


class _InTree(_KeyedToSource, caching.InTreeCacheLocator):  # type: ignore[misc]
    """In `__pycache__`."""


class _UserWide(_KeyedToSource, caching.UserWideCacheLocator):  # type: ignore[misc]
    """In the user's cache folder."""
