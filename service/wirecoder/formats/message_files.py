"""Reads files as the messages that they hold, each with its own bytes, so that they can be written again."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgpack

from wirecoder.domain import limits
from wirecoder.domain.messages import Story
from wirecoder.formats import registry
from wirecoder.formats.files import Position, files_in, opened
from wirecoder.formats.items import decode
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.syntax.bounds import parser_errors, too_large
from wirecoder.formats.syntax.json import JSON
from wirecoder.formats.syntax.msgpack import MSGPACK
from wirecoder.formats.wire import read_stories
from wirecoder.support.errors import BadInput


class Message(NamedTuple):
    """`name` is its `file`'s within the folder that was given. A blank line is a message with no stories."""

    file: Path
    name: Path
    value: bytes
    stories: list[Story]


def read_message_files(paths: Sequence[Path], mapping: FieldMapping | None) -> Iterator[Message]:
    """A file is one message, or JSON Lines, or MessagePack values that follow one another."""
    for path in paths:
        is_empty = True
        for file in files_in(path, registry.FORMATS.suffixes, registry.FORMATS.signatures):
            name = file.relative_to(path) if path.is_dir() else Path(file.name)
            with opened(file) as (stream, position):
                for value in _messages(stream, position) if stream.peek(1) else ():
                    stories = read_stories(value, mapping) if value.strip() else []
                    is_empty = is_empty and not stories
                    yield Message(file, name, value, stories)
        if is_empty:
            raise BadInput(f"{'standard input' if str(path) == '-' else path} holds no stories", "empty")


def _messages(stream: BufferedReader, position: Position) -> Iterator[bytes]:
    syntax = registry.FORMATS.syntax_of_file(stream.peek(1), position.file)
    if syntax.read_message is None:
        raise BadInput("only the formats that a topic takes can be enriched, and not a table or a list of labels")
    if syntax is MSGPACK:
        yield from _messagepack_values(stream, position)
        return
    lines = iter(partial(stream.readline, limits.MESSAGE_BYTES + 1), b"")
    start = b""
    while syntax is JSON and not start.removeprefix(BOM_UTF8).strip() and (line := next(lines, None)):
        start += line
    if syntax is JSON and _is_whole(start):
        for position.number, line in enumerate(chain([start], lines), start.count(b"\n", 0, -1) + 1):
            yield line
    elif len(whole := start + stream.read(limits.MESSAGE_BYTES + 1)) > limits.MESSAGE_BYTES:
        raise BadInput(f"{too_large('the document')}; give its stories in several files, or as JSON Lines", "too_large")
    else:
        yield whole


def _is_whole(line: bytes) -> bool:
    try:
        decode(line)
    except BadInput:
        return False
    return True


def _messagepack_values(stream: BufferedReader, position: Position) -> Iterator[bytes]:
    unpacker, unread, taken = msgpack.Unpacker(), bytearray(), 0
    position.unit, position.number = "message", 1
    while chunk := stream.read1(1 << 16):
        unpacker.feed(chunk)
        unread += chunk
        while _skipped(unpacker):
            size, taken = unpacker.tell() - taken, unpacker.tell()
            yield bytes(unread[:size])
            del unread[:size]
            position.number += 1
        if len(unread) > limits.MESSAGE_BYTES:
            raise too_large("the message")
    if unread:
        raise BadInput("not valid MessagePack: the file is cut short", "malformed")


def _skipped(unpacker: msgpack.Unpacker) -> bool:
    with parser_errors("MessagePack"):
        try:
            unpacker.skip()
        except msgpack.OutOfData:
            return False
    return True
