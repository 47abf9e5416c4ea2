"""Which format a decoded document is in, and the items that it holds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from wirecoder.domain import limits
from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.domain.validation.records import TEXT_NAMES, as_story, correction_from, native_fields, story_fields
from wirecoder.domain.validation.values import Fields, by_field_name, field_name, read_id, read_text
from wirecoder.formats.decoding import decode, decode_text
from wirecoder.formats.elements import Element, name_of
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.markup import text_of_string
from wirecoder.formats.newsml_1 import read_newsml_1
from wirecoder.formats.newsml_g2 import read_newsml_g2
from wirecoder.formats.ninjs import is_ninjs, read_ninjs
from wirecoder.formats.nitf import read_nitf
from wirecoder.formats.syndication import read_atom, read_rss
from wirecoder.support.errors import BadInput

_NATIVE_NAMES = frozenset(CodedStory.__struct_fields__)
_OTHER_TEXT_NAMES = {name for names in TEXT_NAMES.values() for name in names}
_WRAPPERS = ("item", "items", "stories", "data")
_G2_ROOTS = ("newsItem", "newsMessage", "packageItem", "planningItem", "conceptItem", "knowledgeItem")


def items_in(document: object, mapping: FieldMapping | None = None) -> Iterator[Fields]:
    if isinstance(document, dict):
        yield from _items_in_object(document, mapping)
    elif isinstance(document, list):
        for entry in document:
            yield from items_in(entry, mapping)
    elif isinstance(document, Element):
        yield from _items_in_xml(document, mapping)
    else:
        raise BadInput(f"a story must be an object with named fields, not {type(document).__name__}")


def correction_in(document: object) -> Correction:
    if isinstance(document, Element):
        raise BadInput("a correction must be JSON or MessagePack, not XML")
    fields = native_fields(document)
    story_id = read_id(fields.get("story_id"), "story_id")
    return correction_from(fields, _carried_story(fields.get("story"), story_id) if story_id else None)


def _items_in_object(record: dict[str, Any], mapping: FieldMapping | None) -> Iterator[Fields]:
    if mapping and (wrapped := mapping.unwrap(record)) is not None:
        yield from items_in(wrapped, replace(mapping, items=""))
    elif mapping and (mapped := mapping.fields_in(record)):
        texts = {field: text_of_string(mapped[field]) for field in ("headline", "body") if field in mapped}
        yield mapping.overlay(_usual_fields(_without_mapped_text(record, mapping)), mapped | texts)
    elif record.keys() <= _NATIVE_NAMES:
        yield _without_ignored(record, mapping)
    elif (inner := _wrapped(by_field_name(record))) is not None:
        yield from items_in(inner, mapping)
    else:
        yield _without_ignored(_usual_fields(record), mapping)


def _usual_fields(record: dict[str, Any]) -> Fields:
    named = by_field_name(record)
    return read_ninjs(named) if is_ninjs(named) else story_fields(record)


def _without_mapped_text(record: dict[str, Any], mapping: FieldMapping) -> dict[str, Any]:
    """With `headline=text`, the text is not the body too."""
    taken = {field_name(rule.path) for rule in mapping.rules} & _OTHER_TEXT_NAMES
    return {key: value for key, value in record.items() if field_name(key) not in taken} if taken else record


def _without_ignored(fields: Fields, mapping: FieldMapping | None) -> Fields:
    if not mapping:
        return fields
    ignored = {rule.field for rule in mapping.rules if not rule.path}
    return {field: value for field, value in fields.items() if field not in ignored}


def _wrapped(record: dict[str, Any]) -> object:
    """What a wrapper holds, or None for an item. AP's wrapper has an `id` of its own: that of the request."""
    if "headline" in record or "body" in record or is_ninjs(record):
        return None
    inner = next((record[key] for key in _WRAPPERS if isinstance(record.get(key), dict | list)), None)
    if inner is None or "id" not in record:
        return inner
    entries = [by_field_name(entry) for entry in (inner if isinstance(inner, list) else [inner]) if type(entry) is dict]
    holds_items = any(is_ninjs(entry) or not entry.keys().isdisjoint(("item", "items", "body")) for entry in entries)
    return inner if holds_items or inner == [] else None


def _items_in_xml(root: Element, mapping: FieldMapping | None) -> Iterator[Fields]:
    name = name_of(root)
    if name == "nitf":
        return read_nitf(root)
    if name == "NewsML":
        return read_newsml_1(root)
    if name == "rss":
        return read_rss(root)
    if name == "feed":
        return read_atom(root)
    if name in _G2_ROOTS:
        return read_newsml_g2(root, ignore_empty_embargo=bool(mapping and mapping.ignore_empty_embargo))
    raise BadInput(f"XML that starts with <{name:.40}> is not NewsML-G2, NITF, NewsML 1, RSS or Atom")


def _carried_story(carried: object, story_id: str) -> Story | None:
    """The text that comes with a correction: an object, or a whole message as a string. It may leave out its id."""
    if carried is None or carried == "":
        return None
    if isinstance(carried, str | bytes):
        carried = decode(carried) if isinstance(carried, bytes) else decode_text(read_text(carried, "story"))
    items = list(islice(items_in(carried), limits.ITEMS_PER_MESSAGE))
    if not items:
        raise BadInput("the correction's story holds no news item")
    fields = next((item for item in items if item.get("id") == story_id), items[0])
    return as_story(fields if read_id(fields.get("id"), "id") else fields | {"id": story_id})
