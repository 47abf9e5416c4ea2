"""How a code names its scheme."""

from functools import lru_cache

DEFAULT_SCHEME = "default"


@lru_cache(maxsize=65536)
def scheme_of(code: str) -> str:
    """`topic/cocoa` is in `topic`, `medtop:04000000` in `medtop`, and a URI in all that precedes its last part."""
    if "://" in code or code.startswith("urn:"):
        stem = code.rstrip("/")
        return stem[: max(stem.rfind(mark) for mark in "/#:") + 1]
    cut = min((at for at in (code.find("/"), code.find(":")) if at >= 0), default=0)
    return code[:cut] or DEFAULT_SCHEME
