"""One message from a topic or an HTTP request."""

from typing import TypeVar

import msgspec

from wirecoder.errors import BadInput
from wirecoder.feeds.mapping import FieldMapping
from wirecoder.messages import Correction, Story

T = TypeVar("T")


def _decode(value: bytes | None, kind: type[T]) -> T:
    if not value:
        raise BadInput("the message is empty", "empty")
    try:
        if value.lstrip()[:1] == b"{":
            return msgspec.json.decode(value, type=kind, strict=False)
        return msgspec.msgpack.decode(value, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(str(error)) from None
    except ValueError as error:
        raise BadInput(str(error), "malformed") from None


def read_stories(value: bytes | None, mapping: FieldMapping | None = None) -> list[Story]:
    return [_decode(value, Story)]


def read_correction(value: bytes | None) -> Correction:
    return _decode(value, Correction)
