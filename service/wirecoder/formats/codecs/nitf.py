"""NITF, alone or as the content of a NewsML item."""

import re
from collections.abc import Iterator
from datetime import timedelta
from hashlib import blake2b
from itertools import filterfalse

from wirecoder.domain.newscodes import concept_code, country_code
from wirecoder.domain.validation.publication import (
    agency_status,
    notice_fields,
    status_fields,
    strictest,
    version_fields,
)
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.code_lists.elements import is_ours
from wirecoder.formats.code_lists.nitf import code_list, unescaped
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.syntax.html import line_of, text_of_element
from wirecoder.formats.syntax.xml import Element, attribute, descendant, language_of, xml_codec
from wirecoder.formats.syntax.xml_outline import Outline
from wirecoder.support import clock

_ZONED = re.compile(r"([A-Za-z]|[+-][0-9]{2}:?[0-9]{2})$")
_FURTHEST_ZONE = timedelta(hours=14)


def _read(root: Element, options: ReadOptions) -> Iterator[Fields]:
    """The document, and then a notice for another document if this one changes its status."""
    nitf = Outline(root)
    headline, body = headline_of(root), body_of(root)
    issued = nitf.value_at("head/docdata/date.issue@norm")
    own_id = _without_revision(nitf, nitf.value_at("head/docdata/doc-id@id-string"))
    version = nitf.value_at("head/docdata/du-key@version") or nitf.value_at("head/docdata/du-key@generation")
    status = nitf.value_at("head/docdata@management-status")
    fields = {
        "id": own_id or _id_from_content(issued, headline, body),
        **version_fields(version, time_or_none(issued)),
        **_publication(nitf, status, issued),
        "headline": headline,
        "body": body,
        "language": attribute(root, "baselang") or language_of(root),
        "desk": nitf.value_at("head/pubdata@position.section"),
        "source": nitf.value_at("head/docdata/doc-id@regsrc") or nitf.value_at("head/docdata/doc.copyright@holder"),
        "slug": nitf.value_at("head/docdata/du-key@key"),
        "byline": line_of(descendant(root, "byline")),
        "dateline": line_of(descendant(root, "dateline")),
        "codes": list(_codes(nitf)),
    }
    fields = options.with_code_list(fields, code_list, root, _subject_code)
    other_id = _without_revision(nitf, nitf.value_at("head/docdata@management-doc-idref"))
    other_status = nitf.value_at("head/docdata@management-idref-status")
    # With no status for the other document, only a hold or a kill carries over to it.
    if not other_id or not (other_status or fields["status"] in ("withheld", "canceled")):
        yield fields
    elif other_id == own_id:
        yield fields | _publication(nitf, strictest(status, other_status), issued)
    else:
        if fields["id"]:
            yield fields
        yield notice_fields(other_id, _publication(nitf, other_status or status, issued), fields["published"])


def headline_of(content: Element) -> str:
    """The headline of a NITF or XHTML document that lies at any depth within `content`."""
    for name in ("hl1", "title", "h1"):
        if line := line_of(descendant(content, name)):
            return line
    return ""


def body_of(content: Element) -> str:
    """The text of NITF, XHTML, bare paragraphs or escaped HTML. With no body, a NITF abstract is used."""
    return text_of_element(content) or text_of_element(descendant(content, "abstract"))


def _without_revision(nitf: Outline, document_id: str) -> str:
    """Removes the revision that NTB puts at the end of an id, so that all versions of a story share one id."""
    from_ntb = nitf.value_at("head/docdata/doc-id@regsrc") == "NTB"
    return re.sub(r"_[0-9]{1,3}$", "", document_id) if from_ntb else document_id


def _id_from_content(issued: str, headline: str, body: str) -> str:
    """AP's NITF has no id. The same document must get the same one each time, and an empty document none."""
    digest = blake2b(f"{issued}\n{headline}\n{body}".encode(), digest_size=12).hexdigest()
    return f"nitf-{digest}" if headline or body else ""


def _publication(nitf: Outline, status: str, issued: str) -> Fields:
    release = nitf.value_at("head/docdata/date.release@norm")
    if release.upper().startswith("YYYY"):  # A template that nobody filled in.
        release = ""
    if agency_status(status) == "embargoed":
        # Superdesk writes an embargo's end as the expiry.
        return status_fields(status, embargoed=True, until=release or nitf.value_at("head/docdata/date.expire@norm"))
    return status_fields(status, embargoed=bool(release) and not _released_on_issue(release, issued), until=release)


def _released_on_issue(release: str, issued: str) -> bool:
    """Whether the release time only repeats the time of issue, as some agencies' does, and is no embargo.

    It must also have passed. A time with no zone may be local, and so seem up to 14 hours ahead.
    """
    start, issue = time_or_none(release), time_or_none(issued)
    now = clock.moment(clock.now()) + (timedelta() if _ZONED.search(release) else _FURTHEST_ZONE)
    return start is not None and issue is not None and start <= min(issue, now)


def _subject_code(subject: Element) -> str:
    number, owner = attribute(subject, "tobject.subject.refnum"), attribute(subject, "tobject.subject.ipr")
    return concept_code("subject", unescaped(number), owner)


def _codes(nitf: Outline) -> Iterator[str]:
    yield from map(_subject_code, filterfalse(is_ours, nitf.find_all("head/tobject/tobject.subject")))
    for place in nitf.find_all("head/docdata/evloc"):
        if country := attribute(place, "iso-cc"):
            yield country_code(country)
        else:
            for part in ("state-prov", "county-dist", "city"):
                yield concept_code("place", name=attribute(place, part))


NITF = xml_codec("NITF", ("nitf",), _read, suffixes=(".nitf",))
