"""ninjs 1, 2 and 3, with the habits of Superdesk, AP, TT and the BBC.

Few items say which version they are, and no vendor's passes the schema, so all are read by shape.
Items come with their keys folded by `by_field_name`, which makes 3's `pubStatus` the same as 1's `pubstatus`.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wirecoder.domain.newscodes import concept_code
from wirecoder.domain.validation.publication import EMBARGO_NAMES, holds_in, publication, versioning
from wirecoder.domain.validation.records import TEXT_NAMES
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields, by_field_name, scalar, was_given_by_machine
from wirecoder.formats.markup import text_of_string

OWN_ID_ROLE = "wirecoder:story"
"""The role in `altIds` under which our own output keeps a story id that is not a URI."""

_TELLTALES = frozenset({
    "headlines", "bodies", "descriptions", "pubstatus", "versioncreated", "embargoed", "embargoeduntil",
    "bodytext", "bodyhtml", "bodyxhtml", "bodyhtml5", "bodymain", "bodyrichtext", "descriptiontext", "descriptionhtml",
})  # fmt: skip
_FACETS = {
    "subject": ("subject", "subjects"),
    "place": ("place", "places"),
    "person": ("person", "people"),
    "organisation": ("organisation", "organisations"),
    "event": ("event", "events"),
    "object": ("object", "objects"),
}
_AP_CONTENT = re.compile(r"/media/v/content/([0-9a-f]{32})\b")
_SECONDARY = re.compile("sub|summary|teaser|short|abstract|kicker|seo|credit|note")
_MARKUP = re.compile("html|xml|nitf|rich")


class _Text(NamedTuple):
    """One of an item's headlines, bodies or descriptions. `kind` is its role and content type, run together."""

    kind: str
    content: str

    def rank(self) -> tuple[bool, int]:
        """The main text before a lesser one; then plain text, which needs no parsing, HTML, and a vendor's XML."""
        markup = 0 if not _MARKUP.search(self.kind) else 1 if "html" in self.kind else 2
        return bool(_SECONDARY.search(self.kind)), markup


def is_ninjs(item: dict[str, Any]) -> bool:
    if "id" not in item:
        return "uri" in item or "guid" in item or not _TELLTALES.isdisjoint(item)
    return "body" not in item and not _TELLTALES.isdisjoint(item)


def read_ninjs(item: dict[str, Any]) -> Fields:
    story_id = _id(item)
    embargo = holds_in({name: item[name] for name in EMBARGO_NAMES if item.get(name)}).get("embargo_until")
    replaced = _first(item, "evolvedfrom", "rewriteof", "replacing", "replaces")
    replaced = scalar(replaced[0] if isinstance(replaced, list) else replaced)
    headline = _best(item, "headline", "headlines") or scalar(item.get("title"))
    body = _best(item, "body", "bodies") or text_of_string(scalar(_first(item, *TEXT_NAMES["body"])))
    return {
        "id": story_id,
        **versioning(item.get("version"), time_or_none(_first(item, "versioncreated", "firstcreated", "published"))),
        "revised": time_or_none(item.get("versioncreated")),
        **publication(_first(item, "pubstatus", "status"), embargoed=embargo is not None, until=embargo),
        "headline": " ".join(headline.split()),
        "body": body or _best(item, "description", "descriptions"),
        "language": scalar(item.get("language")),
        "replaces": replaced if replaced != story_id else None,
        "codes": item["codes"] if "codes" in item else list(_codes(item)),
    }


def _first(item: dict[str, Any], *names: str) -> Any:
    return next(filter(None, map(item.get, names)), None)


def _objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]


def _id(item: dict[str, Any]) -> str:
    others = item.get("altids")
    if not isinstance(others, dict):
        others = {scalar(other.get("role")): other.get("value") for other in _objects(others)}
    if own := scalar(others.get(OWN_ID_ROLE)):
        return own
    # Superdesk's updates name a story by its guid. AP's uri carries query tokens that change with each request.
    uri, item_id = scalar(_first(item, "guid", "uri")), scalar(others.get("itemid"))
    if item_id and (not uri or item_id in uri or scalar(others.get("etag")).startswith(item_id) or "?" in uri):
        return item_id
    if content := _AP_CONTENT.search(uri):
        return content[1]
    return uri or scalar(item.get("id"))


def _best(item: dict[str, Any], prefix: str, plural: str) -> str:
    """One text, never several joined: they are usually the same story in different markup."""
    texts = [_Text(key, text) for key, text in item.items() if key.startswith(prefix) and isinstance(text, str)]
    for entry in map(by_field_name, _objects(item.get(plural))):
        kind = f"{scalar(entry.get('role'))} {scalar(entry.get('contenttype'))}".lower()
        texts.append(_Text(kind, scalar(entry.get("value"))))
    ranked = sorted((text for text in texts if text.content), key=_Text.rank)
    plain = (text_of_string(text.content, is_markup=bool(_MARKUP.search(text.kind))) for text in ranked)
    return next(filter(None, plain), "")


def _codes(item: dict[str, Any]) -> Iterator[str]:
    for facet, names in _FACETS.items():
        for concept in _objects(_first(item, *names)):
            if not was_given_by_machine(concept) and not scalar(concept.get("rel")).endswith("mentions"):
                identifier = scalar(_first(concept, "uri", "code", "qcode", "literal"))
                yield concept_code(facet, identifier, scalar(concept.get("scheme")), scalar(concept.get("name")))
