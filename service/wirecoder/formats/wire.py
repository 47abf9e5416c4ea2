"""Messages from a topic or an HTTP request. Whatever their bytes, only `BadInput` is raised.

With a schema registry, reading a message whose schema is new blocks, and raises `Unavailable` in an outage.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Protocol

import msgspec

from wirecoder.domain import limits
from wirecoder.domain.messages import Correction, Story
from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.validation.story import story_from, strict_fields
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.envelopes import debezium
from wirecoder.formats.envelopes.confluent_wire import is_framed
from wirecoder.formats.envelopes.opening import Contents, as_row, contents_of, contents_under
from wirecoder.formats.holds import checked_story
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.items import NO_OPTIONS, correction_in, items_in
from wirecoder.formats.mapping import FieldMapping
from wirecoder.support.errors import BadInput
from wirecoder.support.iterables import batched

_FAST_PATH_BYTES = 256 * 1024
"""A larger message is rare, and takes the general path, which checks every limit before it spends memory."""

_MESSAGES_AT_ONCE = 50

_OBJECT_STARTS = frozenset(b"{\xde\xdf" + bytes(range(0x80, 0x90)))
"""The first byte of a JSON object or a MessagePack map."""

# With any other field a message may be ninjs, or a wrapper that has an `id` of its own.
_Native = strict_fields(("codes", list[str] | None, None), forbid_unknown_fields=True)
_native_json = msgspec.json.Decoder(_Native).decode
_native_msgpack = msgspec.msgpack.Decoder(_Native).decode

# Most feeds add a few plain fields of their own. Such a message cannot be nested too deeply.
_Flat = dict[str, str | int | float | bool | list[str] | None]
_flat_json = msgspec.json.Decoder(_Flat).decode
_flat_msgpack = msgspec.msgpack.Decoder(_Flat).decode


class Message(Protocol):
    key: bytes | None
    value: bytes | None


def read_stories(
    value: bytes | None, mapping: FieldMapping | None = None, registry: Registry | None = None, key: bytes | None = None
) -> list[Story]:
    """At least one story. If any item in the message is bad, the whole message is refused.

    The `key` matters only for a row that was deleted.
    """
    if stories := _native(value, mapping):
        return stories
    return _checked(items_of(value, ReadOptions(mapping) if mapping else NO_OPTIONS, registry, key))


def read_each(
    messages: Sequence[Message], mapping: FieldMapping | None, registry: Registry | None
) -> list[list[Story] | BadInput]:
    """What `read_stories` gives or raises for each message.

    Several go through each step together, which is a fifth faster: the code of one step fits the processor's caches.
    """
    options = ReadOptions(mapping) if mapping else NO_OPTIONS
    results: list[Any] = [_native(message.value, mapping) for message in messages]
    steps = (
        lambda message: contents_under(message.key, message.value, options.mapping, registry),
        partial(_items_in, options),
        _checked,
    )
    for some in batched((at for at, stories in enumerate(results) if not stories), _MESSAGES_AT_ONCE):
        under_way: dict[int, Any] = {at: messages[at] for at in some}
        for step in steps:
            for at, given in list(under_way.items()):
                try:
                    under_way[at] = results[at] = step(given)
                except BadInput as error:
                    results[at] = error
                    del under_way[at]
    return results


def _native(value: bytes | None, mapping: FieldMapping | None) -> list[Story]:
    """The hot path: a native story skips the registry. Whatever gives none here is for the general path."""
    if not value or value[0] not in _OBJECT_STARTS or len(value) > _FAST_PATH_BYTES or (mapping and mapping.rules):
        return []
    try:
        # No `check_size`: the message is small, and the decoder has seen that its text is UTF-8.
        fields = (_native_msgpack if value[0] & 0x80 else _native_json)(value)
        if (story := story_from(fields)).status == fields.status:  # Otherwise the general path says why not.
            return [debezium.with_whole_text(story) if story.body == debezium.LEFT_OUT else story]
    except (ValueError, RecursionError):
        try:
            flat = _flat_msgpack(value) if value[0] & 0x80 else _flat_json(value) if b'"body"' in value else {}
            # With an id and a body, it is neither ninjs nor a wrapper.
            if "id" in flat and "body" in flat and debezium.DELETED_FIELD not in flat:
                return [debezium.with_whole_text(checked_story(flat))]
        except ValueError:
            pass
    return []


def _checked(items: list[Fields]) -> list[Story]:
    stories = []
    for number, item in enumerate(items, 1):
        try:
            stories.append(debezium.with_whole_text(checked_story(item)))
        except BadInput as error:
            raise BadInput(f"item {number}: {error}" if len(items) > 1 else str(error), error.reason) from None
    return stories


def items_of(value: bytes | None, options: ReadOptions, registry: Registry | None, key: bytes | None) -> list[Fields]:
    """At least one item, not yet checked, from within any envelopes."""
    return _items_in(options, contents_under(key, value, options.mapping, registry))


def _items_in(options: ReadOptions, contents: Contents) -> list[Fields]:
    document, mapping, is_deleted, was_wrapped = contents
    if is_deleted:
        return [debezium.deletion(document, mapping)]
    options = options if mapping is options.mapping else replace(options, mapping=mapping)
    items = list(islice(items_in(document, options), limits.ITEMS_PER_MESSAGE + 1))
    if not items:
        raise BadInput("the message holds no news item", "empty")
    if len(items) > limits.ITEMS_PER_MESSAGE:
        raise BadInput(f"the message holds more than {limits.ITEMS_PER_MESSAGE} items", "too_large")
    return [as_row(item, mapping) for item in items] if was_wrapped else items


def read_correction(value: bytes | None, registry: Registry | None = None) -> Correction:
    document, _, is_deleted, _ = contents_of(value, NO_OPTIONS.mapping, registry)
    if is_deleted:
        raise BadInput("the row of a correction was deleted, which does not undo it: `wirecoder undo` does")
    if is_framed(value) and isinstance(document, dict) and document.get("codes") == []:
        # A schema may leave its producer no way to omit a list.
        has_other_verdict = any(document.get(name) for name in ("add", "remove", "confirm"))
        document = document | {"codes": None} if has_other_verdict else document
    return correction_in(document)
