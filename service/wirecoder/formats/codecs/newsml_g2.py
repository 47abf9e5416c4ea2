"""NewsML-G2: a news item, or a message with several. Packages only point to items, so they are skipped."""

from collections.abc import Iterator
from functools import partial

from wirecoder.domain import limits
from wirecoder.domain.newscodes import concept_code, is_machine_made, to_qcode
from wirecoder.domain.validation.publication import status_fields, version_fields
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.code_lists.elements import is_ours
from wirecoder.formats.code_lists.newsml_g2 import code_list
from wirecoder.formats.codecs.nitf import body_of, headline_of
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.syntax.html import line_of, text_of_element, text_of_string
from wirecoder.formats.syntax.xml import Element, attribute, find_all, language_of, name_of, value_at, xml_codec
from wirecoder.formats.syntax.xml_outline import Outline

_ROOTS = ("newsItem", "newsMessage", "packageItem", "planningItem", "conceptItem", "knowledgeItem")
_FACETS = {"geoArea": "place", "poi": "place", "person": "person", "organisation": "organisation", "event": "event"}
_TIMES = ("itemMeta/versionCreated", "contentMeta/contentModified", "contentMeta/contentCreated")
_REPLACING = ("evolvedFrom", "previousVersion")


def _read(root: Element, options: ReadOptions) -> Iterator[Fields]:
    ignore_empty_embargo = options.mapping.ignore_empty_embargo
    for element in [root] if name_of(root) == "newsItem" else find_all(root, "itemSet/newsItem"):
        item = Outline(element)
        embargo = item.value_at("itemMeta/embargoed")
        embargoed = bool(embargo) if ignore_empty_embargo else item.find("itemMeta/embargoed") is not None
        status = item.value_at("itemMeta/pubStatus@qcode") or item.value_at("itemMeta/pubStatus@uri")
        times = map(time_or_none, filter(None, map(item.value_at, _TIMES)))
        code_of = partial(_code, catalog=_catalog(item))
        fields = {
            "id": attribute(element, "guid"),
            **version_fields(attribute(element, "version"), next(filter(None, times), None)),
            **status_fields(_local(status), embargoed=embargoed, until=embargo),
            "headline": _headline(item),
            "body": next(filter(None, _bodies(item)), ""),
            "language": item.value_at("contentMeta/language@tag") or language_of(element),
            "replaces": _replaces(item),
            "desk": _named(item, "itemMeta/service"),
            "source": _named(item, "itemMeta/provider"),
            "slug": item.value_at("contentMeta/slugline"),
            "byline": line_of(item.find("contentMeta/by")),
            "dateline": item.value_at("contentMeta/dateline") or _named(item, "contentMeta/located"),
            "codes": list(map(code_of, filter(_was_given_by_person, item.find_all("contentMeta/subject")))),
        }
        yield options.with_code_list(fields, code_list, element, code_of)


def _local(qcode_or_uri: str) -> str:
    return qcode_or_uri.rpartition(":")[2].rpartition("/")[2]


def _named(item: Outline, path: str) -> str:
    """A concept's name, or else the last part of its identifier."""
    if not item.find_all(path):
        return ""
    identifiers = (item.value_at(f"{path}@{name}") for name in ("qcode", "literal", "uri"))
    return item.value_at(f"{path}/name") or _local(next(filter(None, identifiers), "").rstrip("/"))


def _headline(item: Outline) -> str:
    """Prefers the main headline or one with no role, then any other, then the one in the inline content."""
    headlines = sorted(item.find_all("contentMeta/headline"), key=_is_secondary)
    return next(filter(None, map(line_of, headlines)), "") or next(
        map(headline_of, item.find_all("contentSet/inlineXML")), ""
    )


def _is_secondary(headline: Element) -> bool:
    return _local(attribute(headline, "role")).lower() not in ("", "main", "headline")


def _bodies(item: Outline) -> Iterator[str]:
    """Candidates for the body, best first. The description is last, for pictures and videos, which have no other."""
    yield from map(body_of, item.find_all("contentSet/inlineXML"))
    for data in item.find_all("contentSet/inlineData"):
        content_type = attribute(data, "contenttype") or "text"
        if "base64" not in attribute(data, "encoding").lower() and content_type.startswith(("text", "application/x")):
            yield (
                text_of_element(data)
                if len(data)
                else text_of_string(data.text or "", is_markup="html" in content_type)
            )
    yield from map(text_of_element, item.find_all("contentMeta/description"))


def _replaces(item: Outline) -> str | None:
    for link in item.find_all("itemMeta/link"):
        earlier = attribute(link, "residref") or attribute(link, "guidref")
        if _local(attribute(link, "rel")) in _REPLACING and earlier != attribute(item.element, "guid"):
            return earlier
    return None


def _catalog(item: Outline) -> dict[str, str]:
    return {attribute(scheme, "alias"): attribute(scheme, "uri") for scheme in item.find_all("catalog/scheme")}


def _was_given_by_person(subject: Element) -> bool:
    provenance = (attribute(subject, name) for name in ("creator", "how", "why", "howuri", "whyuri"))
    return not (is_machine_made(*provenance) or is_ours(subject))


def _code(subject: Element, catalog: dict[str, str]) -> str:
    concept = next(find_all(subject, "mainConcept"), subject)
    if qcode := attribute(concept, "qcode"):
        return _with_iptc_alias(qcode, catalog)
    facet = _FACETS.get(_local(attribute(concept, "type")), "subject")
    identifier = attribute(concept, "uri") or attribute(concept, "literal")
    return concept_code(facet, identifier, name=value_at(concept, "name"))


def _with_iptc_alias(qcode: str, catalog: dict[str, str]) -> str:
    """Restores IPTC's usual alias, where the item's own catalog gives one of IPTC's schemes another."""
    alias, _, local = qcode.partition(":")
    if not local:
        return "" if qcode.endswith(":") else qcode
    uri = catalog.get(alias, "")[: limits.CODE_LENGTH] + local
    return to_qcode(uri) if to_qcode(uri) != uri else qcode


NEWSML_G2 = xml_codec("NewsML-G2", _ROOTS, _read)
