"""The documents in a JSON or MessagePack file, one at a time, whether they stand in a row or in one long list."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import msgpack

from wirecoder.domain import limits
from wirecoder.formats.decoding import PartCounter, refusing_bad, shallow, too_large
from wirecoder.formats.files import Cursor, lines_of
from wirecoder.support.errors import BadInput

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_MSGPACK_LISTS = frozenset({*range(0x90, 0xA0), 0xDC, 0xDD})
_parse = json.JSONDecoder().raw_decode


def json_documents(stream: BufferedReader, cursor: Cursor) -> Iterator[Any]:
    """JSON Lines, indented objects one after another, and the entries of a list."""
    text = _Window(lines_of(stream, cursor))
    in_list = False
    with refusing_bad("JSON"):
        while mark := text.next_mark():
            cursor.number = text.line
            if mark == ("]" if in_list else "["):
                in_list = not in_list
                text.advance(text.at + 1)
            else:
                yield text.document()
    if in_list:
        raise BadInput("not valid JSON: the file ends before its list is closed", "malformed")


def msgpack_documents(stream: BufferedReader, cursor: Cursor) -> Iterator[Any]:
    counter, in_list = PartCounter(), stream.peek(1)[0] in _MSGPACK_LISTS
    # A list's length is the number of stories in the file, which has no limit.
    listed = _list_length(stream) if in_list else 0
    unpacker = msgpack.Unpacker(max_buffer_size=2 * limits.MESSAGE_BYTES, **counter.msgpack_options())
    cursor.unit, cursor.number = "story", 1
    fed = whole = 0
    with refusing_bad("MessagePack"):
        while chunk := stream.read1(1 << 16):
            unpacker.feed(chunk)
            fed += len(chunk)
            for document in unpacker:
                whole, counter.parts = unpacker.tell(), 0
                yield shallow(document)
                cursor.number += 1
            if fed - whole > limits.MESSAGE_BYTES:
                raise too_large("the story")
    if fed > whole or cursor.number <= listed:
        raise BadInput("not valid MessagePack: the file is cut short", "malformed")


def _list_length(stream: BufferedReader) -> int:
    first = stream.read(1)[0]
    return first & 0x0F if first < 0xA0 else int.from_bytes(stream.read(2 if first == 0xDC else 4))


class _Window:
    """The part of a JSON text that has been read and not yet parsed."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._text = ""
        self.at = 0
        self.line = 1

    def advance(self, to: int) -> None:
        self.line += self._text.count("\n", self.at, to)
        self.at = to

    def next_mark(self) -> str:
        """The next character that is not space or a comma, or nothing at the end of the file."""
        while True:
            between = _BETWEEN.match(self._text, self.at)
            self.advance(between.end() if between else self.at)
            if self.at < len(self._text):
                return self._text[self.at]
            self._text, self.at = next(self._lines, ""), 0
            if not self._text:
                return ""

    def document(self) -> Any:
        while True:
            try:
                document, end = _parse(self._text, self.at)
            except json.JSONDecodeError as error:
                if not self._may_be_unfinished(error) or not self._read_more():
                    line = self.line + self._text.count("\n", self.at, min(error.pos, len(self._text.rstrip())))
                    where = f" on line {line}" if line > self.line else ""
                    raise BadInput(f"not valid JSON{where}: {error.msg.removesuffix(' at')}", "malformed") from None
            else:
                if end - self.at > limits.MESSAGE_BYTES:
                    raise too_large("the story")
                self.advance(end)
                return shallow(document)

    def _may_be_unfinished(self, error: json.JSONDecodeError) -> bool:
        """No token spans lines, so a fault before the end of a whole line is a real one."""
        if self._text.endswith(("\n", "\r")):
            return error.pos >= len(self._text)
        longest_token = len("\\ud83d\\ude00")
        return error.msg.startswith("Unterminated") or error.pos >= len(self._text) - longest_token

    def _read_more(self) -> bool:
        """Doubles what is in hand, which keeps the repeated parsing linear."""
        parts = [self._text[self.at :]]
        if (wanted := len(parts[0])) > limits.MESSAGE_BYTES:
            raise BadInput(f"{too_large('the object')}; give many stories as a list or as JSON Lines", "too_large")
        while wanted > 0 and (line := next(self._lines, "")):
            parts.append(line)
            wanted -= len(line)
        if len(parts) > 1:
            self._text, self.at = "".join(parts), 0
        return len(parts) > 1
