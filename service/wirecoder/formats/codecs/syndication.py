"""RSS 2.0 and Atom. Neither has versions, so of two copies of an item the one with the later date counts."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from hashlib import blake2b
from itertools import filterfalse
from typing import Any, NamedTuple

from wirecoder.domain.newscodes import concept_code
from wirecoder.domain.validation.markup import plain_text
from wirecoder.domain.validation.publication import names_embargo, status_and_embargo
from wirecoder.domain.validation.times import read_time
from wirecoder.domain.validation.values import Fields, field_name
from wirecoder.formats.code_lists.elements import is_ours
from wirecoder.formats.code_lists.syndication import code_list
from wirecoder.formats.interface import Codec, ReadOptions
from wirecoder.formats.scratch import ScratchMap, replayed
from wirecoder.formats.syntax.html import text_of_element
from wirecoder.formats.syntax.xml import (
    Element,
    LongXml,
    attribute,
    find_all,
    language_of,
    name_of,
    value_at,
    xml_codec,
)
from wirecoder.formats.syntax.xml_stream import elements_at_depth
from wirecoder.support.errors import BadInput

log = logging.getLogger(__name__)

_PREFIXES = {
    "purl.org/dc/elements/1.1": "dc:",
    "purl.org/dc/terms": "dc:",
    "purl.org/rss/1.0/modules/content": "content:",
    "www.w3.org/2005/Atom": "atom:",
    "schemas.google.com/blogger/2018": "blogger:",
}
_ANY_OTHER = "other:"
_SUMMARIES = ("dc:description", "atom:summary", "other:description")
_PERIOD_START = re.compile(r"(?s)(?:.*\bstart\s*=\s*)?([0-9]{4}-[0-9]{2}-[0-9][^;\s/]*)")
"""Dublin Core gives the time from which an item is available as a date, or as `start=DATE; end=DATE`."""
_BLOGGER_KIND = "http://schemas.google.com/g/2005#kind"


class _Item:
    """An item's children by name. Extensions reuse the core's names for other things, as in `media:title`."""

    def __init__(self, element: Element) -> None:
        self.children: dict[str, list[Element]] = defaultdict(list)
        self.holds: dict[str, str] = {}
        own = str(element.tag).rpartition("}")[0]
        for child in element.iterchildren("{*}*"):
            namespace, _, name = str(child.tag).rpartition("}")
            address = namespace.partition("://")[2].rstrip("/")
            self.children[name if namespace in (own, "") else _PREFIXES.get(address, _ANY_OTHER) + name].append(child)
            if field_name(name) == "pubstatus" or names_embargo(field_name(name)):
                self.holds[field_name(name)] = (child.text or "").strip()
        # A bare date in `valid` may as well be the end.
        periods = self.value("dc:available"), self.value("dc:valid") * ("start" in self.value("dc:valid"))
        if start := next(filter(None, map(_PERIOD_START.match, periods)), None):
            self.holds["embargoperiod"] = start[1]

    def all(self, *names: str) -> Iterator[Element]:
        return (child for name in names for child in self.children.get(name, ()))

    def value(self, *names: str) -> str:
        return next(filter(None, ((child.text or "").strip() for child in self.all(*names))), "")

    def text(self, *names: str) -> str:
        return next(filter(None, map(text_of_element, self.all(*names))), "")

    def time(self, story_id: str, *names: str) -> datetime | None:
        try:
            return read_time(self.value(*names))
        except BadInput as error:
            log.warning("Story %.200r is read without its date: %s.", story_id, error)
            return None

    def categories(self) -> Iterator[Element]:
        return filterfalse(is_ours, self.all("category"))

    def subjects(self) -> list[str]:
        return [_code("", (each.text or "").strip()) for each in self.all("dc:subject")]


class _Copy(NamedTuple):
    """`mark` tells apart the stories that share an id."""

    fields: Fields
    mark: str = ""


def _rss_copies(elements: Iterable[Element], options: ReadOptions) -> Iterator[_Copy]:
    channel: dict[str, str] = {}
    for element in elements:
        if (name := name_of(element)) in ("language", "link"):
            channel[name] = channel.get(name) or (element.text or "").strip()
        elif name == "item" and _is_post(value_at(element, "post_type"), options):
            item = _Item(element)
            fields, link = _rss_fields(element, item, channel.get("language", "")), item.value("link")
            fields = options.with_code_list(fields, code_list, element, _rss_code)
            yield _Copy(fields, link if link not in ("", channel.get("link")) else fields["headline"] or fields["body"])


def _rss_fields(element: Element, item: _Item, language: str) -> Fields:
    story_id = item.value("guid", "link")
    published = item.time(story_id, "pubDate", "pubdate", "dc:date", "dc:issued", "atom:published", "atom:updated")
    is_public = value_at(element, "status") in ("", "publish") and not value_at(element, "post_password")
    categories = list(map(_rss_code, item.categories()))
    return {
        "id": story_id,
        "published": published,
        "revised": item.time(story_id, "atom:updated", "dc:modified") or published,
        **status_and_embargo(item.holds | {"status": "usable" if is_public else "withheld"}),
        "headline": item.text("title", "dc:title", "atom:title"),
        "body": item.text("content:encoded", "encoded", "atom:content", "description", *_SUMMARIES),
        "language": item.value("dc:language") or language,
        "source": item.value("source", "dc:publisher"),
        "byline": item.value("dc:creator", "author"),
        "codes": categories + item.subjects(),
    }


def _atom_copies(elements: Iterable[Element], options: ReadOptions) -> Iterator[_Copy]:
    """Blogger's export also has an entry for each comment, page and setting."""
    for element in elements:
        if name_of(element) == "entry":
            entry = _Item(element)
            kinds = (attribute(it, "term") for it in entry.all("category") if attribute(it, "scheme") == _BLOGGER_KIND)
            if _is_post(entry.value("blogger:type") or next(kinds, "").rpartition("#")[2], options):
                yield _Copy(options.with_code_list(_atom_fields(element, entry), code_list, element, _atom_code))


def _atom_fields(element: Element, entry: _Item) -> Fields:
    story_id = entry.value("id")
    published = entry.time(story_id, "published", "issued", "dc:date", "updated")
    categories = [_atom_code(each) for each in entry.categories() if attribute(each, "scheme") != _BLOGGER_KIND]
    is_draft = value_at(element, "control/draft") == "yes" or entry.value("blogger:status") not in ("", "LIVE")
    return {
        "id": story_id,
        "published": published,
        "revised": entry.time(story_id, "updated", "modified") or published,
        **status_and_embargo(entry.holds | {"status": "withheld" if is_draft else "usable"}),
        "headline": entry.text("title", "dc:title"),
        "body": entry.text("content", "content:encoded", "summary", *_SUMMARIES),
        "language": language_of(element) or entry.value("dc:language"),
        "source": value_at(element, "source/title") or entry.value("dc:publisher"),
        "byline": value_at(element, "author/name") or entry.value("dc:creator"),
        "codes": categories + entry.subjects(),
    }


def _is_post(kind: str, options: ReadOptions) -> bool:
    if not (is_post := kind.lower() in ("", "post")):
        options.report.skip(f"of the type {kind.lower()[:40]!r}")
    return is_post


def _rss_code(category: Element) -> str:
    return _code(attribute(category, "domain"), (category.text or "").strip())


def _atom_code(category: Element) -> str:
    return _code(attribute(category, "scheme"), attribute(category, "term"))


def _code(scheme: str, term: str) -> str:
    term = plain_text(term)
    return concept_code("subject", term, scheme) if scheme else concept_code("subject", name=term)


def _stories(
    copies: Iterable[_Copy], buffered: Callable[[Iterable[Any]], Iterable[Any]], seen: Any
) -> Iterator[Fields]:
    """The latest copy of each story: of equals the first, as feeds put the newest at the top.

    Some sites give many stories one guid. Each then gets an id that does not depend on the feed's order.
    `buffered` reads all its values before it gives the first, and `seen` is a dict or a `ScratchMap`.
    """

    def noted() -> Iterator[tuple[int, str, Fields]]:
        for number, (fields, mark) in enumerate(copies):
            guid, rank = fields["id"], (fields["revised"] is not None, fields["revised"] or 0, -number)
            own_id = f"{guid}#{blake2b(mark.encode(), digest_size=6).hexdigest()}"
            if (latest := seen.get(f"latest {own_id}")) is None:
                seen[f"count {guid}"] = (seen.get(f"count {guid}") or 0) + 1
            seen[f"latest {own_id}"] = max(latest or rank, rank)
            yield number, own_id, fields

    for number, own_id, fields in buffered(noted()):
        if not fields["id"]:
            yield {name: value for name, value in fields.items() if name != "id"}
        elif seen.get(f"latest {own_id}")[-1] == -number:
            yield fields if seen.get(f"count {fields['id']}") == 1 else fields | {"id": own_id}


def _feed_codec(name: str, path: str, copies: Callable[[Iterable[Element], ReadOptions], Iterable[_Copy]]) -> Codec:
    """`path` leads from the root to the items and the elements beside them."""
    root_name, _, within = path.partition("/")

    def read(root: Element, options: ReadOptions) -> Iterator[Fields]:
        elements = sorted(find_all(root, within), key=lambda element: name_of(element) == "item")
        return _stories(copies(elements, options), list, {})

    def stream(file: LongXml, options: ReadOptions) -> Iterator[Fields]:
        elements = elements_at_depth(file.chunks, file.position, path.count("/") + 1)
        with ScratchMap() as seen:
            yield from _stories(copies(elements, options), partial(replayed, position=file.position), seen)

    return xml_codec(name, (root_name,), read, stream=stream)


RSS = _feed_codec("RSS", "rss/channel/*", _rss_copies)
ATOM = _feed_codec("Atom", "feed/*", _atom_copies)
