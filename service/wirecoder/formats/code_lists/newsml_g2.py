"""Codes in NewsML-G2: each a `subject` in the item's `contentMeta`."""

import re
from collections.abc import Callable

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import AssignedCode
from wirecoder.domain.newscodes import uri_of
from wirecoder.formats.code_lists import elements
from wirecoder.formats.code_lists.elements import Step, foreign_marks, is_ours
from wirecoder.formats.code_lists.marks import as_uri, creator_of, percent
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.xml import Tag
from wirecoder.formats.syntax.xml import Element, attribute, find_all

_ADMINISTRATIVE = (
    "icon", "urgency", "contentCreated", "contentModified", "digitalSourceType", "located", "infoSource", "creator",
    "contributor", "audience", "exclAudience", "altId", "rating", "userInteraction",
)  # fmt: skip
_DESCRIPTIVE = ("language", "genre", "keyword", "slugline", "headline", "dateline", "by", "creditline", "description")
_PATH = (Step("contentMeta", ("itemMeta",)), Step("subject", _ADMINISTRATIVE + _DESCRIPTIVE))

_QCODE = re.compile(r"[\w.-]+:\S+")
_FIRST_WITH_HOW, _LAST_WITH_CORE = 12, 24
"""Minor versions of NewsML-G2 2. The schemas of the core conformance level have no `creator` or `confidence`."""


def code_list(item: Element, code_of: Callable[[Element], str]) -> CodeList:
    ours = [(subject, code_of(subject)) for subject in find_all(item, "contentMeta/subject") if is_ours(subject)]
    return elements.code_list(item, _PATH, ours, lambda codes: [_subject(assigned, item) for assigned in codes])


def _subject(assigned: AssignedCode, item: Element) -> Tag:
    marks = {"creator": creator_of(assigned), "how": "howextr:tool", "confidence": str(percent(assigned))}
    attributes = {**_identifier(assigned.code, item), **(marks if _has_provenance(item) else foreign_marks(assigned))}
    return Tag("subject", attributes, [Tag("name", {}, assigned.label)] if assigned.label else "")


def _identifier(code: str, item: Element) -> dict[str, str]:
    uri, alias = as_uri(code), scheme_of(code)
    own = [attribute(it, "uri") for it in find_all(item, "catalog/scheme") if attribute(it, "alias") == alias]
    # The item's own catalog may have given one of IPTC's aliases to another scheme.
    if uri and not (uri_of(code) and all(map(uri.startswith, own))):
        return {"uri": uri}
    return {"qcode": code} if _QCODE.fullmatch(code) and "://" not in code else {"literal": code}


def _has_provenance(item: Element) -> bool:
    minor = attribute(item, "standardversion").removeprefix("2.")[:3]
    if not minor.isdecimal() or int(minor) > _LAST_WITH_CORE:
        return True
    return int(minor) >= _FIRST_WITH_HOW and attribute(item, "conformance").lower() == "power"
