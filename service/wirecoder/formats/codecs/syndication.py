"""RSS 2.0 and Atom, a WordPress export included. Neither has versions, kills or embargoes."""

from collections.abc import Iterator

from wirecoder.domain.newscodes import concept_code
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.syntax.html import text_of_element
from wirecoder.formats.syntax.xml import Element, attribute, find, find_all, language_of, value_at, xml_codec


def _read_rss(rss: Element, options: ReadOptions) -> Iterator[Fields]:
    for item in find_all(rss, "channel/item"):
        if value_at(item, "post_type") not in ("", "post"):
            continue
        categories = [(attribute(each, "domain"), (each.text or "").strip()) for each in find_all(item, "category")]
        public = value_at(item, "status") in ("", "publish") and not value_at(item, "post_password")
        yield {
            "id": value_at(item, "guid") or value_at(item, "link"),
            "published": time_or_none(value_at(item, "pubDate")),
            "status": "usable" if public else "withheld",
            "headline": _first_text(item, "title"),
            "body": _first_text(item, "encoded", "description"),
            "language": value_at(rss, "channel/language"),
            "codes": [_code(scheme, name) for scheme, name in categories],
        }


def _read_atom(feed: Element, options: ReadOptions) -> Iterator[Fields]:
    for entry in find_all(feed, "entry"):
        yield {
            "id": value_at(entry, "id"),
            "published": time_or_none(value_at(entry, "published") or value_at(entry, "updated")),
            "status": "withheld" if value_at(entry, "control/draft") == "yes" else "usable",
            "headline": _first_text(entry, "title"),
            "body": _first_text(entry, "content", "summary"),
            "language": language_of(entry),
            "codes": [
                _code(attribute(each, "scheme"), attribute(each, "term")) for each in find_all(entry, "category")
            ],
        }


def _first_text(item: Element, *names: str) -> str:
    return next(filter(None, (text_of_element(find(item, name)) for name in names)), "")


def _code(scheme: str, term: str) -> str:
    return concept_code("subject", term, scheme) if scheme else concept_code("subject", name=term)


RSS = xml_codec("RSS", ("rss",), _read_rss)
ATOM = xml_codec("Atom", ("feed",), _read_atom)
