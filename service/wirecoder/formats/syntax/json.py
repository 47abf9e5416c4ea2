"""JSON: one message, or a file of documents that follow one another or lie in one long list."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain
from typing import Any

from wirecoder.domain import limits
from wirecoder.formats.files import Position, lines_of
from wirecoder.formats.interface import Syntax
from wirecoder.formats.syntax.bounds import check_depth, check_parts, parser_errors
from wirecoder.formats.syntax.json_stream import json_values

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_COLON = re.compile(r"\s*:\s*")
_value_at = json.JSONDecoder().raw_decode


def _recognises(start: bytes, name: str) -> bool:
    return _START.match(start) is not None


def parse_json(value: bytes) -> Any:
    check_parts(parts := value.count(b"{") + value.count(b"["))
    with parser_errors("JSON"):
        document = json.loads(value.removeprefix(BOM_UTF8).decode())
    return check_depth(document) if parts > limits.NESTING else document


def members_of(value: bytes) -> dict[str, bytes]:
    """The members of an object that `parse_json` has read, each as it was written."""
    text, members, at = value.decode(), {}, 0
    while (at := text.find('"', at)) >= 0:
        name, at = _value_at(text, at)
        start = colon.end() if (colon := _COLON.match(text, at)) else at
        _, at = _value_at(text, start)
        members[name] = text[start:at].encode()
    return members


def with_member(value: bytes, name: str, member: bytes) -> bytes:
    """The object with one member added or replaced. The others keep their order and their spelling."""
    members = members_of(value) | {name: member}
    return b"{%b}" % b",".join(b"%b:%b" % (json.dumps(key).encode(), each) for key, each in members.items())


def json_documents(stream: BufferedReader, position: Position) -> Iterator[Any]:
    """Streams JSON Lines, indented objects one after another, or the entries of a list."""
    lines = lines_of(stream, position)
    for position.number, line in enumerate(lines, 1):
        if text := line.strip(" \t\r\n,\ufeff"):
            if (document := _whole_object(text)) is None:
                yield from (value for _, value in json_values(chain([line], lines), position, [()], position.number))
                return
            yield document


def _whole_object(line: str) -> Any:
    """None unless this is a line of JSON Lines."""
    with parser_errors("JSON"):
        try:
            return check_depth(json.loads(line)) if line.startswith("{") else None
        except json.JSONDecodeError:
            return None


JSON = Syntax(description="a JSON object", recognises=_recognises, read_file=json_documents, read_message=parse_json)
