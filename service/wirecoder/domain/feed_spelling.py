"""A code may come back from a feed in another spelling, as each format parts a scheme in its own way."""

from collections.abc import Iterable
from functools import lru_cache

from wirecoder.domain.newscodes import concept_code, to_qcode


@lru_cache(maxsize=65536)
def same_in_any_feed(code: str) -> str:
    """One key for a URI and its qcode, for `n2:US` and `n2/US`, and for `Tea` and `subject/Tea`."""
    code = to_qcode(code).removeprefix("subject/")
    return code if "://" in code else concept_code("subject", code).replace(":", "/", 1)


class KnownSpellings:
    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(known)
        self._by_key = {same_in_any_feed(code): code for code in sorted(self._known)}

    def of(self, codes: Iterable[str]) -> list[str]:
        """Each once, as it is known. One that is not known in any spelling stays as it is."""
        respelt = (code if code in self._known else self._by_key.get(same_in_any_feed(code), code) for code in codes)
        return list(dict.fromkeys(respelt))
