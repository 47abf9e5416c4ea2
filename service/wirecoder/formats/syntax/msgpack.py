"""MessagePack: one message, or a file of documents that follow one another or lie in one long list."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, TypeVar

import msgpack

from wirecoder.domain import limits
from wirecoder.formats.files import Position
from wirecoder.formats.interface import Syntax
from wirecoder.formats.syntax.bounds import PARTS, check_depth, check_parts, parser_errors, too_deep, too_large
from wirecoder.support.errors import BadInput

T = TypeVar("T")

_LIST_MARKERS = frozenset({*range(0x90, 0xA0), 0xDC, 0xDD})
_MAP_MARKERS = frozenset({*range(0x80, 0x90), 0xDE, 0xDF})


def _recognises(start: bytes, name: str) -> bool:
    return start[0] in _MAP_MARKERS or start[0] in _LIST_MARKERS


def _read_message(value: bytes) -> Any:
    with _msgpack_errors():
        return check_depth(msgpack.unpackb(value, **_PartCounter().msgpack_options()))


def _read_file(stream: BufferedReader, position: Position) -> Iterator[Any]:
    counter, in_list = _PartCounter(), stream.peek(1)[0] in _LIST_MARKERS
    # The outer list's header is read here, so that its entries are streamed and its length has no limit.
    listed = _list_length(stream) if in_list else 0
    unpacker = msgpack.Unpacker(max_buffer_size=2 * limits.MESSAGE_BYTES, **counter.msgpack_options())
    position.unit, position.number = "story", 1
    fed = parsed = 0
    with _msgpack_errors():
        while chunk := stream.read1(1 << 16):
            unpacker.feed(chunk)
            fed += len(chunk)
            for document in unpacker:
                parsed, counter.parts = unpacker.tell(), 0
                yield check_depth(document)
                position.number += 1
            if fed - parsed > limits.MESSAGE_BYTES:
                raise too_large("the story")
    if fed > parsed or position.number <= listed:
        raise BadInput("not valid MessagePack: the file is cut short", "malformed")


def _list_length(stream: BufferedReader) -> int:
    first = stream.read(1)[0]
    return first & 0x0F if first < 0xA0 else int.from_bytes(stream.read(2 if first == 0xDC else 4))


@contextmanager
def _msgpack_errors() -> Iterator[None]:
    with parser_errors("MessagePack"):
        try:
            yield
        except msgpack.StackError:
            raise too_deep() from None
        except msgpack.BufferFull:
            raise too_large("the story") from None
        except msgpack.UnpackException as error:
            raise ValueError(str(error) or "an unknown type byte") from None


class _PartCounter:
    """Counts lists and dicts as they are parsed. Size alone is no bound, as one byte can stand for a whole dict."""

    def __init__(self) -> None:
        self.parts = 0

    def msgpack_options(self) -> dict[str, Any]:
        as_datetime = 3
        return {
            "timestamp": as_datetime,
            "list_hook": self._count,
            "object_hook": self._count,
            "max_array_len": PARTS,
            "max_map_len": PARTS,
        }

    def _count(self, part: T) -> T:
        self.parts += 1
        check_parts(self.parts)
        return part


MSGPACK = Syntax(
    description="a MessagePack map", recognises=_recognises, read_file=_read_file, read_message=_read_message
)
