"""ninjs 1, 2 and 3, including the dialects of Superdesk, AP, TT and the BBC.

Few items say which version they are, and no vendor's passes the schema, so all are read by shape.
Keys are folded by `by_field_name`, which makes version 3's `pubStatus` the same as version 1's `pubstatus`.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from wirecoder.domain.messages import AssignedCode, Assignment, Story
from wirecoder.domain.newscodes import concept_code
from wirecoder.domain.validation.publication import (
    embargo_fields,
    revision_time,
    status_fields,
    version_fields,
)
from wirecoder.domain.validation.records import TEXT_NAMES
from wirecoder.domain.validation.times import time_or_none, write_time
from wirecoder.domain.validation.values import Fields, by_field_name, scalar, was_given_by_machine
from wirecoder.formats.code_lists.marks import is_uri
from wirecoder.formats.code_lists.ninjs import subject_for
from wirecoder.formats.interface import AssignmentWriter, Codec, ReadOptions
from wirecoder.formats.syntax.html import text_of_string
from wirecoder.formats.syntax.json import JSON

_OWN_ID_ROLE = "wirecoder:story"
"""The role in `altIds` under which our own output keeps a story id that is not a URI."""

_NINJS_ONLY_KEYS = frozenset({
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

_STANDARD = {"name": "ninjs", "version": "3.1", "schema": "http://www.iptc.org/std/ninjs/ninjs-schema_3.1.json"}


def _rank(text: tuple[str, str]) -> tuple[bool, int]:
    """Lower is better: main texts before secondary ones, then plain text before HTML before a vendor's XML."""
    kind, _ = text
    markup = 0 if not _MARKUP.search(kind) else 1 if "html" in kind else 2
    return bool(_SECONDARY.search(kind)), markup


def is_ninjs(item: dict[str, Any]) -> bool:
    """The keys of `item` must be folded already. One with both an `id` and a `body` is always a native story."""
    if "id" not in item:
        return "uri" in item or "guid" in item or not _NINJS_ONLY_KEYS.isdisjoint(item)
    return "body" not in item and not _NINJS_ONLY_KEYS.isdisjoint(item)


def _read(document: dict[str, Any], options: ReadOptions) -> Iterator[Fields]:
    item = by_field_name(document)
    story_id = _id(item)
    given = {name: value for name, value in item.items() if value}
    get = given.get
    embargo = embargo_fields(given).get("embargo_until")
    replaced = get("evolvedfrom") or get("rewriteof") or get("replacing") or get("replaces")
    replaced = scalar(replaced[0] if isinstance(replaced, list) else replaced)
    created = time_or_none(item.get("versioncreated"))
    published = created if "versioncreated" in given else time_or_none(get("firstcreated") or get("published"))
    headline = _best(item, "headline", "headlines") or scalar(item.get("title"))
    body = _best(item, "body", "bodies") or text_of_string(scalar(_first(item, *TEXT_NAMES["body"])))
    yield {
        "id": story_id,
        **version_fields(item.get("version"), published),
        # The other times are the same in every copy, so they cannot put copies in order.
        "revised": revision_time(item.get("version"), created),
        **status_fields(get("pubstatus") or get("status"), embargoed=embargo is not None, until=embargo),
        "headline": " ".join(headline.split()),
        "body": body or _best(item, "description", "descriptions"),
        "language": scalar(item.get("language")),
        "replaces": replaced if replaced and replaced != story_id else None,
        "desk": get("desk") or get("service") or get("anpacategory"),
        "source": get("source") or get("provider") or get("copyrightholder"),
        "slug": get("slugline") or get("slug"),
        "byline": get("by") or get("byline") or get("bylines"),
        "dateline": get("located") or get("dateline"),
        "codes": item["codes"] if "codes" in item else list(_codes(item)),
    }


def _first(item: dict[str, Any], *names: str) -> Any:
    for name in names:
        if value := item.get(name):
            return value
    return None


def _objects(value: object) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [entry for entry in value if isinstance(entry, dict)]
    return [value] if isinstance(value, dict) else []


def _id(item: dict[str, Any]) -> str:
    others = item.get("altids")
    if not isinstance(others, dict):
        others = {scalar(other.get("role")): other.get("value") for other in _objects(others)}
    if own := scalar(others.get(_OWN_ID_ROLE)):
        return own
    # Superdesk's updates name a story by its guid. AP's uri carries query tokens that change with each request.
    uri, item_id = scalar(_first(item, "guid", "uri")), scalar(others.get("itemid"))
    if item_id and (not uri or item_id in uri or scalar(others.get("etag")).startswith(item_id) or "?" in uri):
        return item_id
    if content := _AP_CONTENT.search(uri):
        return content[1]
    return uri or scalar(item.get("id"))


def _best(item: dict[str, Any], prefix: str, plural: str) -> str:
    """Picks one text. Several are never joined, as they are usually the same story in different markup.

    A text's kind is its key, or else its role and content type.
    """
    texts = [(key, text) for key, text in item.items() if isinstance(text, str) and key.startswith(prefix)]
    for entry in map(by_field_name, _objects(item.get(plural))):
        kind = f"{scalar(entry.get('role'))} {scalar(entry.get('contenttype'))}".lower()
        texts.append((kind, scalar(entry.get("value"))))
    for kind, content in sorted(texts, key=_rank) if len(texts) > 1 else texts:
        if plain := text_of_string(content, is_markup=bool(_MARKUP.search(kind))):
            return plain
    return ""


def _codes(item: dict[str, Any]) -> Iterator[str]:
    for facet, (name, plural) in _FACETS.items():
        if concepts := item.get(name) or item.get(plural):
            for concept in _objects(concepts):
                if not was_given_by_machine(concept) and not scalar(concept.get("rel")).endswith("mentions"):
                    yield subject_code(concept, facet)


def subject_code(concept: dict[str, Any], facet: str = "subject") -> str:
    identifier = scalar(_first(concept, "uri", "code", "qcode", "literal"))
    return concept_code(facet, identifier, scalar(concept.get("scheme")), scalar(concept.get("name")))


def as_ninjs(assignment: Assignment, story: Story) -> dict[str, Any]:
    """A partial ninjs 3.1 item: the story's identity, status and codes, to be merged with the item itself.

    The schema allows no fields of our own, so a code's words and neighbours are left out.
    """
    story_id = assignment.story_id
    withdrawn = assignment.status == "withdrawn"
    # An embargo is written as `embargoedUntil` and not as `withheld`, which no later message would lift.
    withheld = story.status == "withheld" or (assignment.held and story.embargo_until is None)
    item = {
        "uri": story_id if is_uri(story_id) else f"urn:wirecoder:story:{quote(story_id, safe='')}",
        "standard": dict(_STANDARD),
        "representationType": "partial",
        "version": str(assignment.story_version),
        "versionCreated": write_time(story.published),
        "pubStatus": "canceled" if withdrawn else "withheld" if withheld else "usable",
        "embargoedUntil": write_time(story.embargo_until),
        "language": story.language,
        "altIds": [
            {"role": _OWN_ID_ROLE, "value": story_id},
            {"role": "wirecoder:assignment", "value": assignment.assignment_id},
        ],
        "edNote": f"Not coded: {assignment.reason}" if assignment.status == "abstained" else None,
    }
    return {key: value for key, value in item.items() if value} | {"subjects": list(map(_subject, assignment.codes))}


def _subject(assigned: AssignedCode) -> dict[str, Any]:
    return subject_for(assigned) | ({"creator": "editor"} if assigned.by == "editor" else {})


NINJS = Codec(
    name="ninjs",
    syntax=JSON,
    recognises=lambda document: isinstance(document, dict) and is_ninjs(by_field_name(document)),
    read=_read,
    assignment_writer=AssignmentWriter(
        lambda assignment, story: msgspec.json.encode(as_ninjs(assignment, story)), is_lossless=False
    ),
)
