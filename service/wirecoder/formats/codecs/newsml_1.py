"""NewsML 1, as AFP, Business Wire and others still send it."""

from collections.abc import Iterator

from wirecoder.domain.newscodes import concept_code, country_code, is_machine_made
from wirecoder.domain.validation.publication import NoEnd, agency_status, status_fields, version_fields
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.code_lists.newsml_1 import code_list, subjects_in
from wirecoder.formats.codecs.nitf import body_of, headline_of
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.syntax.html import line_of
from wirecoder.formats.syntax.xml import Element, attribute, descendant, find_all, language_of, value_at, xml_codec
from wirecoder.support import clock

_NEVER = 3650 * clock.DAY
"""Systems write "never" as a far year, such as 2099 or 9999."""
_STORY_ROLES = ("body", "main", "main text", "article", "text", "")
"""Best first. Components in other roles hold style sheets, contacts, captions and tweets."""


def _read(root: Element, options: ReadOptions) -> Iterator[Fields]:
    for item in find_all(root, "NewsItem"):
        contents = _story_contents(item)
        version = value_at(item, "Identification/NewsIdentifier/RevisionId")
        headlines = (*map(line_of, item.iter("{*}HeadLine")), *map(headline_of, contents))
        fields = {
            "id": _id(item),
            **version_fields(version, time_or_none(value_at(item, "NewsManagement/ThisRevisionCreated"))),
            **_publication(item),
            "headline": next(filter(None, headlines), ""),
            "body": next(filter(None, map(body_of, contents)), ""),
            "language": attribute(descendant(item, "Language"), "FormalName") or language_of(item),
            "desk": value_at(root, "NewsEnvelope/NewsProduct@FormalName"),
            "source": value_at(item, "Identification/NewsIdentifier/ProviderId"),
            "slug": line_of(descendant(item, "SlugLine")),
            "byline": line_of(descendant(item, "ByLine")),
            "dateline": line_of(descendant(item, "DateLine")),
            "codes": list(_codes(item)),
        }
        yield options.with_code_list(fields, code_list, item, _subject_code)


def _id(item: Element) -> str:
    """The item's URN without the revision, so that every version has the same one."""
    names = ("ProviderId", "DateId", "NewsItemId")
    parts = [value_at(item, f"Identification/NewsIdentifier/{name}") for name in names]
    if parts[-1]:
        return ":".join(["urn:newsml", *parts])
    return value_at(item, "Identification/NewsIdentifier/PublicIdentifier").rpartition(":")[0]


def _publication(item: Element) -> Fields:
    """The status once the changes that the item announces have been applied in order of time.

    A story has no field for a hold that begins later. It begins at once, rather than be missed.
    """
    status = agency_status(value_at(item, "NewsManagement/Status@FormalName"))
    changes = []
    for change in find_all(item, "NewsManagement/StatusWillChange"):
        future, when = agency_status(value_at(change, "FutureStatus@FormalName")), value_at(change, "DateAndTime")
        if moment := time_or_none(when):
            changes.append((moment, future))
        elif status != "canceled" and not status == future == "usable":
            return status_fields("embargoed", embargoed=True, until=when)
    until: object = None
    now = clock.now()
    for moment, future in sorted(changes):
        if status == "canceled" or status == future == "usable":
            continue
        if future == "usable":
            status, until = future, moment
        elif clock.milliseconds(moment) <= now:
            status, until = future, None
        elif status == "usable" and clock.milliseconds(moment) <= now + _NEVER:
            until = NoEnd(f"the story is to be {future} later, and so is held from now")
            status = "embargoed"
    return status_fields(status, embargoed=until is not None, until=until)


def _story_contents(item: Element) -> list[Element]:
    ranked: list[tuple[int, Element]] = []
    components = list(find_all(item, "NewsComponent"))
    for component in components:
        role = value_at(component, "Role@FormalName").lower()
        if role in _STORY_ROLES:
            components += find_all(component, "NewsComponent")
            for content in filter(_is_text, find_all(component, "ContentItem")):
                ranked += ((_STORY_ROLES.index(role), data) for data in find_all(content, "DataContent"))
    return [data for _, data in sorted(ranked, key=lambda entry: entry[0])]


def _is_text(content: Element) -> bool:
    is_style = value_at(content, "Format@FormalName").lower() == "css"
    return not is_style and value_at(content, "MediaType@FormalName").lower() in ("", "text")


def _subject_code(subject: Element) -> str:
    """`Scheme` is ignored: agencies have many names for IPTC's list, whose numbers are recognisable anyway."""
    return concept_code("subject", attribute(subject, "FormalName"))


def _codes(item: Element) -> Iterator[str]:
    for subject in subjects_in(item):
        if not is_machine_made(attribute(subject, "AssignedBy")):
            yield _subject_code(subject)
    for location in item.iter("{*}Location"):
        if attribute(location, "HowPresent").lower() != "origin":
            for part in find_all(location, "Property"):
                if attribute(part, "FormalName") == "Country":
                    yield country_code(attribute(part, "Value"))
    for metadata in item.iter("{*}Metadata"):
        if value_at(metadata, "MetadataType@FormalName") == "BWKeywords":
            for keyword in find_all(metadata, "Property"):
                yield concept_code("subject", name=attribute(keyword, "Value"))


NEWSML_1 = xml_codec("NewsML 1", ("NewsML",), _read, suffixes=(".newsml",))
