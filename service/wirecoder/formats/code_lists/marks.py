"""The marks on a code that wirecoder has put into a story."""

import re
from collections.abc import Mapping

from wirecoder.domain.codes import DEFAULT_SCHEME, scheme_of
from wirecoder.domain.messages import AssignedCode
from wirecoder.domain.newscodes import uri_of

PREFIX = "wirecoder:"

_CREATORS = {"derived": "ancestor", "editor": "editor"}
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?:[\w.~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})+(?:#[\w.~:@/?-]*)?", re.ASCII)


def creator_of(assigned: AssignedCode) -> str:
    """A pinned code is marked too: its editor may have seen only a near copy, and not this story."""
    return PREFIX + _CREATORS.get(assigned.by, "machine")


def percent(assigned: AssignedCode) -> int:
    return min(100, max(0, round(100 * assigned.confidence)))


def is_ours(entry: object) -> bool:
    """Whether an entry of a JSON list is a code that wirecoder wrote, or one copied from an assignment."""
    return isinstance(entry, Mapping) and (
        entry.get("by") in ("model", "derived", "rule")
        or any(isinstance(mark := entry.get(key), str) and mark.startswith(PREFIX) for key in ("creator", "rel"))
    )


def is_uri(text: str) -> bool:
    return _URI.fullmatch(text) is not None


def as_uri(code: str) -> str | None:
    """The code if it is a URI, or the URI of one of IPTC's."""
    uri = uri_of(code) or (code if "://" in code or code.startswith("urn:") else "")
    return uri if is_uri(uri) else None


def parts_of(code: str) -> tuple[str, str]:
    """Its scheme, as a URI where it has one, and the rest. A code that is only a name has the scheme ""."""
    code = uri_of(code) or code
    scheme = scheme_of(code)
    if scheme in (DEFAULT_SCHEME, "subject"):
        return "", code.removeprefix("subject/")
    if "://" in code:
        return (scheme, code.removeprefix(scheme)) if not scheme.endswith("//") else ("", code)
    return ("", code) if code.startswith("urn:") or code == f"{scheme}/" else (scheme, code[len(scheme) + 1 :])


def subject_level(code: str) -> int:
    """0, 1 or 2 for one of IPTC's legacy subjects, subject matters or subject details. 0 for any other code."""
    return (not code.endswith("000000")) + (not code.endswith("000")) if code.startswith("subj:") else 0
