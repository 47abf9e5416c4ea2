"""Edits lists in JSON and MessagePack."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgpack

from wirecoder.formats.splicing import Replacement, replaced
from wirecoder.formats.syntax.json import JSON

Key = str | int

_BETWEEN_TOKENS = re.compile(r"[\ufeff \t\r\n,:]*")


class Put(NamedTuple):
    """The list at `owner[key]` loses the entries at `dropped` and gains those `added`. If there is none, it is made."""

    owner: dict[str, Any]
    key: str
    added: list[Any]
    dropped: Collection[int] = ()


class _Container(NamedTuple):
    """Where the contents of an object or a list begin and end, and where each of its values does."""

    start: int
    end: int
    values: dict[Key, tuple[int, int]]
    length: int


def spliced(message: bytes, document: object, puts: Sequence[Put]) -> bytes:
    """`document` is the parsed message, and holds the owner of each put. No two may be for one list."""
    source = _Json(message) if JSON.recognises(message, "") else _MessagePack(message)
    container_at = cache(source.container_at)
    paths = dict(_paths(document, {id(put.owner) for put in puts}, ()))
    replacements: list[Replacement[Any]] = []
    new_members: dict[int, dict[str, Any]] = {}
    for put in puts:
        at = 0
        for key in paths[id(put.owner)]:
            at = container_at(at).values[key][0]
        if put.key not in put.owner:
            new_members.setdefault(at, {})[put.key] = put.added
            continue
        start, end = container_at(at).values[put.key]
        if isinstance(put.owner[put.key], list):
            kept = [span for index, span in container_at(start).values.items() if index not in put.dropped]
            replacements.append((start, end, source.list_of(container_at(start), kept, put.added)))
        else:
            replacements.append((start, end, source.encoded(put.added)))
    for at, members in new_members.items():
        replacements += source.adding(at, container_at(at), members)
    return source.with_replacements(replacements)


def _paths(node: object, wanted: set[int], path: tuple[Key, ...]) -> Iterator[tuple[int, tuple[Key, ...]]]:
    if id(node) in wanted:
        yield id(node), path
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        if isinstance(child, dict | list):
            yield from _paths(child, wanted, (*path, key))


class _Json:
    _decode = json.JSONDecoder().raw_decode

    def __init__(self, message: bytes) -> None:
        self._text = message.decode()

    def container_at(self, at: int) -> _Container:
        """It ends with its last value. Of two members with one name the last counts, as it does for the parser."""
        at = self._next_token(at)
        is_object, start, end = self._text[at] == "{", at + 1, at + 1
        values: dict[Key, tuple[int, int]] = {}
        while self._text[at := self._next_token(end)] not in "]}":
            key: Key = len(values)
            if is_object:
                key, at = self._decode(self._text, at)
                at = self._next_token(at)
            _, end = self._decode(self._text, at)
            values[key] = at, end
        return _Container(start, end, values, len(values))

    def _next_token(self, at: int) -> int:
        return _BETWEEN_TOKENS.match(self._text, at).end()  # type: ignore[union-attr]

    def encoded(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def list_of(self, old: _Container, kept: list[tuple[int, int]], added: list[Any]) -> str:
        """An entry that is kept keeps the comma and white space before it."""
        margin = self._margin(old)
        gaps = {start: self._text[end:start] for (_, end), (start, _) in pairwise(old.values.values())}
        entries = [(gaps.get(start, ""), self._text[start:end]) for start, end in kept]
        entries += [(f",{margin}", self.encoded(value)) for value in added]
        inner = "".join((gap if at else margin) + entry for at, (gap, entry) in enumerate(entries))
        return "[" + inner + self._text[old.end : self._next_token(old.end) + 1]

    def adding(self, at: int, old: _Container, members: dict[str, Any]) -> list[Replacement[str]]:
        margin = self._margin(old)
        new = "".join(f",{margin}{self.encoded(key)}:{self.encoded(value)}" for key, value in members.items())
        return [(old.end, old.end, new if old.length else new[1:])]

    def _margin(self, container: _Container) -> str:
        return self._text[container.start : self._next_token(container.start)] if container.length else ""

    def with_replacements(self, replacements: list[Replacement[str]]) -> bytes:
        return replaced(self._text, replacements).encode()


class _MessagePack:
    def __init__(self, message: bytes) -> None:
        self._message = message

    def container_at(self, at: int) -> _Container:
        unpacker = msgpack.Unpacker()
        unpacker.feed(memoryview(self._message)[at:])
        is_map = self._message[at] in (0xDE, 0xDF) or self._message[at] < 0x90
        length = unpacker.read_map_header() if is_map else unpacker.read_array_header()
        start, values = at + unpacker.tell(), {}
        for index in range(length):
            key = unpacker.unpack() if is_map else index
            begins = at + unpacker.tell()
            unpacker.skip()
            values[key] = begins, at + unpacker.tell()
        return _Container(start, at + unpacker.tell(), values, length)

    def encoded(self, value: object) -> bytes:
        return bytes(msgpack.packb(value))

    def list_of(self, old: _Container, kept: list[tuple[int, int]], added: list[Any]) -> bytes:
        entries = [*(self._message[start:end] for start, end in kept), *map(self.encoded, added)]
        return b"".join([msgpack.Packer().pack_array_header(len(entries)), *entries])

    def adding(self, at: int, old: _Container, members: dict[str, Any]) -> list[Replacement[bytes]]:
        """They go first, since a map's end may also be the end of the last map within it."""
        new = (self.encoded(key) + self.encoded(value) for key, value in members.items())
        return [(at, old.start, b"".join([msgpack.Packer().pack_map_header(old.length + len(members)), *new]))]

    def with_replacements(self, replacements: list[Replacement[bytes]]) -> bytes:
        return replaced(self._message, replacements)
