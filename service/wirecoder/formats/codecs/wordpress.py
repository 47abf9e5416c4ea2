"""WordPress: the XML file that Tools > Export writes (WXR), and posts from the REST API."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, NamedTuple

from wirecoder.domain.newscodes import concept_code
from wirecoder.domain.validation.markup import plain_text
from wirecoder.domain.validation.publication import names_embargo
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields, field_name, scalar
from wirecoder.formats import cms
from wirecoder.formats.files import Position
from wirecoder.formats.ids import POST_NUMBER
from wirecoder.formats.interface import Codec, ReadOptions, Syntax
from wirecoder.formats.syntax import json
from wirecoder.formats.syntax.html import text_of_element, text_of_string
from wirecoder.formats.syntax.xml import Element, attribute, chunks_of, find_all, name_of, value_at
from wirecoder.formats.syntax.xml_stream import elements_at_depth

_WXR_START = re.compile(rb"(?s)(?:\xef\xbb\xbf)?\s*<.*?<\w+:wxr_version\b")
_CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
_WORDPRESS = re.compile(r"\{https?://wordpress\.org/export/[0-9.]+/\}")
# Taxonomies in which WordPress and common plugins keep what is not a subject.
_NOT_SUBJECTS = frozenset({"post_format", "author", "language", "post_translations", "translation_priority"})
_REST_TAXONOMIES = {"categories": "category", "tags": "post_tag"}


class _Post(NamedTuple):
    item: Element
    language: str


def _posts(stream: BufferedReader, position: Position) -> Iterator[_Post]:
    language = ""
    for element in elements_at_depth(chunks_of(stream), position, 3, _is_unused):
        if element.tag == "language":
            language = element.text or ""
        elif element.tag == "item":
            yield _Post(element, language)


def _is_unused(child: Element) -> bool:
    """A post's comments and custom fields may be far larger than a story."""
    name = name_of(child)
    return name == "comment" or (name == "postmeta" and not _embargo_field(child))


def _embargo_field(postmeta: Element) -> dict[str, str]:
    """ACF keeps a field's own id beside its value, under the same key after an underscore."""
    key, value = value_at(postmeta, "meta_key"), value_at(postmeta, "meta_value")
    return {key: value} if names_embargo(field_name(key)) and not value.startswith("field_") else {}


def _read_wxr(post: _Post, options: ReadOptions) -> Iterator[Fields]:
    item = post.item
    wp = {name_of(it): (it.text or "").strip() for it in item if _WORDPRESS.match(str(it.tag))}
    terms = [
        (attribute(it, "domain"), plain_text(text_of_element(it)), attribute(it, "nicename"))
        for it in item.iter("category")
    ]
    codes = _codes([(taxonomy, name) for taxonomy, name, _ in terms])
    if _is_story(wp.get("post_type", ""), codes, options):
        guid, link, date = ((item.findtext(name) or "").strip() for name in ("guid", "link", "pubDate"))
        bodies = (item.find(_CONTENT), *item.iterchildren("{*}encoded"), item.find("description"))
        custom = dict(pair for it in find_all(item, "postmeta") for pair in _embargo_field(it).items())
        yield options.mapping.without_ignored({
            "id": guid or link or wp.get("post_id"),
            POST_NUMBER: wp.get("post_id"),
            "headline": text_of_element(item.find("title")),
            "body": next(filter(None, map(text_of_element, bodies)), ""),
            "published": _first_time(wp.get("post_date_gmt"), date, wp.get("post_date")),
            "language": next((slug for taxonomy, _, slug in terms if taxonomy == "language"), post.language),
            "slug": wp.get("post_name"),
            "byline": value_at(item, "creator"),
            "status": _status(wp.get("status"), wp.get("post_password"), options),
            "codes": codes,
        } | cms.embargo_of({name_of(it): it.text for it in item} | {"meta": custom}))  # fmt: skip


def _is_rest_post(document: object) -> bool:
    return (
        isinstance(document, dict)
        and document.keys().isdisjoint(("headline", "body"))
        and any(
            isinstance(document.get(key), dict) and _html(document[key]) is not None for key in ("title", "content")
        )
    )


def _read_rest(post: dict[str, Any], options: ReadOptions) -> Iterator[Fields]:
    codes = post["codes"] if "codes" in post else _rest_codes(post, options)
    if _is_story(scalar(post.get("type")), codes, options):
        content = post.get("content")
        password = post.get("password") or (isinstance(content, dict) and content.get("protected"))
        yield {
            "id": post.get("id"),
            "headline": _text(post.get("title")),
            "body": _text(content) or _text(post.get("excerpt")),
            "published": _first_time(post.get("date_gmt"), post.get("date")),
            "language": scalar(post.get("language")) or scalar(post.get("lang")),
            "slug": post.get("slug"),
            "status": _status(post.get("status"), password, options),
            "codes": codes,
        } | cms.embargo_of(post)


def _rest_codes(post: dict[str, Any], options: ReadOptions) -> list[str]:
    """By name if the terms are embedded, and otherwise by number."""
    embedded = post.get("_embedded")
    groups = cms.entries(embedded.get("wp:term")) if isinstance(embedded, dict) else []
    terms = [term for group in groups for term in cms.entries(group) if isinstance(term, dict)]
    named = {scalar(it.get("id")): (scalar(it.get("taxonomy")), _text(it.get("name"))) for it in terms}
    numbered = [
        (taxonomy, _text(term.get("name")) if isinstance(term, dict) else scalar(term))
        for key, taxonomy in _REST_TAXONOMIES.items()
        for term in cms.entries(post.get(key))
        if scalar(term.get("id") if isinstance(term, dict) else term) not in named
    ]
    if any(term.isdigit() for _, term in numbered):
        options.report.note("Some categories or tags have only their numbers. For names, fetch posts with ?_embed.")
    return _codes([*named.values(), *numbered])


def _is_story(post_type: str, codes: object, options: ReadOptions) -> bool:
    """A post that is to be coded needs no codes, and mapped ones are not seen here."""
    has_codes = bool(codes) or not options.needs_codes or any(it.field == "codes" for it in options.mapping.rules)
    return cms.is_story(post_type, options.mapping, options.report, has_codes=has_codes)


def _codes(terms: list[tuple[str, str]]) -> list[str]:
    return [
        concept_code("subject", name, taxonomy) if taxonomy else concept_code("subject", name=name)
        for taxonomy, name in terms
        if name and taxonomy not in _NOT_SUBJECTS
    ]


def _status(status: object, password: object, options: ReadOptions) -> object:
    return cms.PROTECTED if password else cms.status_of(status, options.mapping)


def _first_time(*times: object) -> object:
    """A draft has no date in GMT: WordPress writes zeros, or a day in the year -1."""
    return next(filter(None, (time_or_none(time) for time in times if "-0001" not in scalar(time))), None)


def _html(field: dict[str, Any]) -> str | None:
    return next((field[key] for key in ("rendered", "raw") if isinstance(field.get(key), str)), None)


def _text(field: object) -> str:
    return text_of_string(scalar(_html(field) if isinstance(field, dict) else field), is_markup=True)


WXR = Codec(
    name="WordPress WXR",
    syntax=Syntax(
        description="a WordPress export",
        recognises=lambda start, name: _WXR_START.match(start) is not None,
        read_file=_posts,
    ),
    recognises=lambda document: type(document) is _Post,
    read=_read_wxr,
    suffixes=(".wxr",),
    sources={
        "id": ("guid",),
        "headline": ("title",),
        "body": ("content:encoded",),
        "published": ("wp:post_date_gmt",),
        "status": ("wp:status", "wp:post_password"),
        "codes": ("category",),
    },
)
REST = Codec(
    name="WordPress REST",
    syntax=json.JSON,
    recognises=_is_rest_post,
    read=_read_rest,
    sources={
        "id": ("id",),
        "headline": ("title.rendered",),
        "body": ("content.rendered",),
        "published": ("date_gmt",),
        "status": ("status", "content.protected"),
        "codes": ("codes, or else categories and tags",),
    },
)
