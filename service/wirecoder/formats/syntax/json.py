"""JSON: one message, or a file of documents that follow one another or lie in one long list."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from wirecoder.domain import limits
from wirecoder.formats.files import Position, lines_of
from wirecoder.formats.interface import Syntax
from wirecoder.formats.syntax.bounds import check_depth, check_parts, parser_errors, too_large
from wirecoder.support.errors import BadInput

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_parse = json.JSONDecoder().raw_decode


def _recognises(start: bytes, name: str) -> bool:
    return _START.match(start) is not None


def _read_message(value: bytes) -> Any:
    check_parts(value.count(b"{") + value.count(b"["))
    with parser_errors("JSON"):
        return check_depth(json.loads(value.decode("utf-8-sig")))


def json_documents(stream: BufferedReader, position: Position) -> Iterator[Any]:
    """Streams JSON Lines, indented objects one after another, or the entries of a list."""
    text = _Buffer(lines_of(stream, position))
    in_list = False
    with parser_errors("JSON"):
        while character := text.next_character():
            position.number = text.line
            if character == ("]" if in_list else "["):
                in_list = not in_list
                text.advance(text.at + 1)
            else:
                yield text.document()
    if in_list:
        raise BadInput("not valid JSON: the file ends before its list is closed", "malformed")


class _Buffer:
    """The part of a JSON text that has been read and not yet parsed."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._text = ""
        self.at = 0
        self.line = 1

    def advance(self, to: int) -> None:
        self.line += self._text.count("\n", self.at, to)
        self.at = to

    def next_character(self) -> str:
        """Skips space and commas, and returns the next character without consuming it: "" at the end of the file."""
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
                return check_depth(document)

    def _may_be_unfinished(self, error: json.JSONDecodeError) -> bool:
        """Whether more text could mend the error. No token spans lines, so one within a complete line is final."""
        if self._text.endswith(("\n", "\r")):
            return error.pos >= len(self._text)
        longest_token = len("\\ud83d\\ude00")
        return error.msg.startswith("Unterminated") or error.pos >= len(self._text) - longest_token

    def _read_more(self) -> bool:
        """Doubles the buffer, which keeps the cost of parsing it again linear. False at the end of the file."""
        parts = [self._text[self.at :]]
        if (wanted := len(parts[0])) > limits.MESSAGE_BYTES:
            raise BadInput(f"{too_large('the object')}; give many stories as a list or as JSON Lines", "too_large")
        while wanted > 0 and (line := next(self._lines, "")):
            parts.append(line)
            wanted -= len(line)
        if len(parts) > 1:
            self._text, self.at = "".join(parts), 0
        return len(parts) > 1


JSON = Syntax(description="a JSON object", recognises=_recognises, read_file=json_documents, read_message=_read_message)
