"""One message from a topic or an HTTP request. Whatever its bytes, only `BadInput` is raised."""

from contextlib import suppress
from itertools import islice

import msgspec

from wirecoder.domain import limits
from wirecoder.domain.messages import Correction, Story
from wirecoder.domain.validation.records import TidyStory, as_story
from wirecoder.formats.interface import ReadOptions
from wirecoder.formats.items import NO_OPTIONS, correction_in, decode, items_in
from wirecoder.formats.mapping import FieldMapping
from wirecoder.support.errors import BadInput

_tidy_json = msgspec.json.Decoder(TidyStory).decode
_tidy_msgpack = msgspec.msgpack.Decoder(TidyStory).decode

# Most feeds add a few plain fields of their own. Such a story cannot nest too deeply, and with a body it is no wrapper.
_Flat = dict[str, str | int | float | bool | list[str] | None]
_flat_json = msgspec.json.Decoder(_Flat).decode
_flat_msgpack = msgspec.msgpack.Decoder(_Flat).decode

_TIDY_BYTES = 256 * 1024
"""A larger message is rare, and goes the way on which every limit is checked before memory is spent."""


def read_stories(value: bytes | None, mapping: FieldMapping | None = None) -> list[Story]:
    """At least one story. If any item in the message is bad, the whole message is refused."""
    if value and len(value) <= _TIDY_BYTES and not (mapping and mapping.rules):
        try:
            return [(_tidy_msgpack if value[0] & 0x80 else _tidy_json)(value).story()]
        except (ValueError, RecursionError):
            with suppress(ValueError):
                flat = (_flat_msgpack if value[0] & 0x80 else _flat_json)(value)
                if "id" in flat and "body" in flat:
                    return [as_story(flat)]
    options = ReadOptions(mapping) if mapping else NO_OPTIONS
    items = list(islice(items_in(decode(value), options), limits.ITEMS_PER_MESSAGE + 1))
    if not items:
        raise BadInput("the message holds no news item", "empty")
    if len(items) > limits.ITEMS_PER_MESSAGE:
        raise BadInput(f"the message holds more than {limits.ITEMS_PER_MESSAGE} items", "too_large")
    stories = []
    for number, item in enumerate(items, 1):
        try:
            stories.append(as_story(item))
        except BadInput as error:
            raise BadInput(f"item {number}: {error}" if len(items) > 1 else str(error), error.reason) from None
    return stories


def read_correction(value: bytes | None) -> Correction:
    return correction_in(decode(value))
