"""From a message to its document, and from a document to its items, through wrappers and `--field` mapping."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from wirecoder.domain import limits
from wirecoder.domain.messages import Correction, Story
from wirecoder.domain.validation.records import TEXT_NAMES, correction_from, native_fields
from wirecoder.domain.validation.values import Fields, by_field_name, field_name, read_id, read_text
from wirecoder.formats import cms, registry
from wirecoder.formats.code_lists import ninjs as ninjs_codes
from wirecoder.formats.code_lists import objects
from wirecoder.formats.codecs import native
from wirecoder.formats.codecs.ninjs import NINJS, is_ninjs, subject_code
from wirecoder.formats.holds import checked_story
from wirecoder.formats.interface import Codec, CodeList, ReadOptions
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.paths import has_path
from wirecoder.formats.records.layout import NAMES
from wirecoder.formats.records.reader import NATIVE_KEYS
from wirecoder.formats.scratch import ScratchList
from wirecoder.formats.syntax.bounds import too_large
from wirecoder.formats.syntax.html import text_of_string
from wirecoder.formats.syntax.json_stream import LongObject
from wirecoder.formats.syntax.table import Table
from wirecoder.formats.syntax.xml import LongXml, XmlDocument
from wirecoder.support.errors import BadInput

NO_OPTIONS = ReadOptions()

_AS_EDITED = ReadOptions(needs_codes=True)
"""The codes in a story that an editor sends may be that editor's, so they must not pass for the agency's."""

_NATIVE = (native.JSON, native.MSGPACK)
_OTHER_TEXT_NAMES = {name for names in TEXT_NAMES.values() for name in names}
_WRAPPER_KEYS = ("item", "items", "stories", "data")
_PAGE_KEYS = ("posts", "articles", "results", "records", "rows", "entries", "documents", "docs", "nodes")
"""An API's page has no `id`, so a story may have fields of these names."""

_NEVER_IN_POSTS = frozenset({
    "uri", "altids", "subject", "subjects", "place", "places", "pubstatus", "version", "versioncreated", "headlines",
    "bodies", "descriptions", "evolvedfrom", "rewriteof", "replacing",
})  # fmt: skip
_NEVER_IN_NINJS = frozenset({"tags", "categories", "label", "labels", "html"})
_XML_DECLARATION = re.compile(r"\A\ufeff?\s*<\?xml[^>]*>")


def decode(value: bytes | None) -> object:
    """The document in one message, in whatever syntax."""
    if value is not None and len(value) > limits.MESSAGE_BYTES:
        raise too_large("the message")
    if not value or not value.removeprefix(BOM_UTF8).strip():
        raise BadInput("the message is empty", "empty")
    return registry.FORMATS.parse_message(value)


def items_in(document: object, options: ReadOptions) -> Iterable[Fields]:
    if isinstance(document, dict):
        return _items_in_object(document, options)
    if isinstance(document, list | ScratchList):
        return (item for entry in document for item in items_in(entry, options))
    return _read(_codec_of(document, options), document, options)


def correction_in(document: object) -> Correction:
    if isinstance(document, XmlDocument | LongXml):
        raise BadInput("a correction must be JSON or MessagePack, not XML")
    fields = native_fields(document)
    story_id = read_id(fields.get("story_id"), "story_id")
    return correction_from(fields, _carried_story(fields.get("story"), story_id) if story_id else None)


def _items_in_object(record: dict[str, Any], options: ReadOptions) -> Iterator[Fields]:
    mapping = options.mapping
    if mapping.items and (entries := mapping.unwrap(record)) is not None:
        yield from items_in(entries, replace(options, mapping=replace(mapping, items="")))
        return
    if type(record) is LongObject:
        yield from items_in(_list_in_wrapper(record), options)
        return
    if mapping.rules and options.records:
        _report_matches(record, options.records.format_name, options)
    as_cells = options.records is not None and options.needs_codes
    if mapping.rules and (mapped := mapping.fields_in(record, as_cells=as_cells)):
        mapped |= {field: text_of_string(mapped[field]) for field in ("headline", "body") if field in mapped}
        if options.records and "status" in mapped:
            mapped["status"] = cms.status_of(mapped["status"], mapping)
        rest = _without_mapped_text(record, mapping)
        codec = _codec_of(rest, options)
        for fields in _read(codec, rest, options):
            yield options.with_code_list(mapping.overlay(fields, mapped), _code_list, record, codec, mapping, mapped)
    elif record.keys() <= NATIVE_KEYS:  # The usual case, which needs no codec to rename anything.
        items = options.records.unmapped.read_object(record) if options.records else [mapping.without_ignored(record)]
        if options.keeps_code_lists or objects.may_have_ours(record):
            items = [options.with_code_list(item, _code_list, record, native.JSON, mapping, {}) for item in items]
        yield from items
    else:
        codec = _codec_of(record, options)
        if codec in _NATIVE and (inner := _unwrapped(by_field_name(record))) is not None:
            yield from items_in(inner, options)
        else:
            if mapping.rules and options.records:
                options = replace(options, records=options.records.unmapped)
            items = map(mapping.without_ignored, _read(codec, record, options))
            if codec in (*_NATIVE, NINJS) or "id" in record:  # Otherwise it is a blog's export, of many posts.
                items = (options.with_code_list(item, _code_list, record, codec, mapping, {}) for item in items)
            yield from items


def _code_list(record: dict[str, Any], codec: Codec, mapping: FieldMapping, mapped: Fields) -> CodeList:
    """A record that has no `mapped` field, and is in a format that we know, keeps its codes where that format does."""
    paths = [(rule.scheme, rule.path) for rule in mapping.rules if rule.field == "codes"]
    if not mapped and objects.key_in(record, "codes"):
        paths = []
    if codec in _NATIVE or (paths and mapped):
        return objects.code_list(record, paths or objects.NATIVE)
    return ninjs_codes.code_list(record, subject_code) if codec is NINJS else objects.code_list(record, ())


def _codec_of(document: object, options: ReadOptions) -> Codec:
    codec = registry.FORMATS.codec_of(document)
    is_mistaken = codec is NINJS and options.records and isinstance(document, dict) and _is_blog_post(document)
    return native.JSON if is_mistaken else codec


def _is_blog_post(record: dict[str, Any]) -> bool:
    """A blog's export may have a `guid` or a `body_html`, as ninjs has."""
    named = by_field_name(record)
    is_like_one = not _NEVER_IN_NINJS.isdisjoint(named) or (
        "guid" not in named and not _OTHER_TEXT_NAMES.isdisjoint(named)
    )
    return is_like_one and named.keys().isdisjoint(_NEVER_IN_POSTS)


def _read(codec: Codec, document: object, options: ReadOptions) -> Iterable[Fields]:
    """Rows and plain objects are reported by their reader, which knows their names."""
    if options.records and codec not in _NATIVE and type(document) is not Table:
        mapped = {rule.field for rule in options.mapping.rules} if isinstance(document, dict) else ()
        options.report.found(codec.name, {it: names for it, names in codec.sources.items() if it not in mapped})
    items = codec.read(document, options)
    is_news_format = codec not in _NATIVE and type(document) is not Table
    return map(_with_agency_codes, items) if is_news_format and not options.needs_codes else items


def _with_agency_codes(item: Fields) -> Fields:
    """The codes in a story that has yet to be coded are its sender's."""
    return {"agency_codes": item.get("codes"), **item}


def _report_matches(record: dict[str, Any], format_name: str, options: ReadOptions) -> None:
    for rule in options.mapping.rules:
        if rule.path not in options.report.matched and has_path(record, rule.path):
            options.report.matched.add(rule.path)
            options.report.found(
                format_name, {it.field: [it.path] for it in options.mapping.rules if it.path == rule.path}
            )


def _without_mapped_text(record: dict[str, Any], mapping: FieldMapping) -> dict[str, Any]:
    """Removes mapped keys that are also usual names for text: with `headline=text`, `text` is not the body too."""
    taken = {field_name(rule.path) for rule in mapping.rules} & _OTHER_TEXT_NAMES
    return {key: value for key, value in record.items() if field_name(key) not in taken} if taken else record


def _list_in_wrapper(record: LongObject) -> object:
    inner: object = record
    while isinstance(inner, dict):
        inner = _unwrapped(by_field_name(inner))
    if inner is None:
        raise BadInput(
            f"{too_large('the object')}; if it holds stories, name their list with --field items=NAME", "too_large"
        )
    return inner


def _unwrapped(record: dict[str, Any]) -> object:
    """What a wrapper holds, or None if this is a story. A wrapper may have an `id`: AP's has the request's."""
    if "headline" in record or "body" in record:
        return None
    if "id" not in record and any(isinstance(record.get(name), str) for name in NAMES["body"]):
        return None
    keys = _WRAPPER_KEYS if "id" in record else _WRAPPER_KEYS + _PAGE_KEYS
    inner = next((record[key] for key in keys if isinstance(record.get(key), dict | list | ScratchList)), None)
    if inner is None or "id" not in record or type(inner) is ScratchList:
        return inner
    entries = [by_field_name(entry) for entry in (inner if isinstance(inner, list) else [inner]) if type(entry) is dict]
    holds_items = any(is_ninjs(entry) or not entry.keys().isdisjoint(("item", "items", "body")) for entry in entries)
    return inner if holds_items or inner == [] else None


def _carried_story(carried: object, story_id: str) -> Story | None:
    """The text that comes with a correction: an object, or a whole message as a string. It may leave out its id."""
    if carried is None or carried == "":
        return None
    if isinstance(carried, str):
        # The text is decoded already, so any encoding that its XML declares no longer applies.
        carried = _XML_DECLARATION.sub("", read_text(carried, "story"), count=1).encode()
    if isinstance(carried, bytes):
        carried = decode(carried)
    items = list(islice(items_in(carried, _AS_EDITED), limits.ITEMS_PER_MESSAGE))
    if not items:
        raise BadInput("the correction's story holds no news item")
    fields = next((item for item in items if item.get("id") == story_id), items[0])
    return checked_story(fields if read_id(fields.get("id"), "id") else fields | {"id": story_id})
