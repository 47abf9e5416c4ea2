"""The format of a backup. Users keep these files for good: give any change a new `VERSION`, and go on reading the old.

A line of text names the format and its version. Blocks follow, each a length in four bytes and then a MessagePack list
of facts, as the training topic encodes them, compressed with zlib. A length of 0 ends them, and the file ends with the
SHA-256 of all that came before.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from wirecoder.support.errors import WirecoderError

VERSION = 1

_FIRST_LINE = re.compile(rb"wirecoder backup (\d{1,9})\n")

_BLOCK_BYTES = 2 * 1024 * 1024
"""A block ends with the fact that takes it past this."""

_LARGEST_BLOCK = 64 * 1024 * 1024
"""Far above any that is written. It keeps a damaged length from taking all the memory."""

_decode_block = msgspec.msgpack.Decoder(list[bytes]).decode


def write(file: IO[bytes], values: Iterable[bytes]) -> None:
    checksum = hashlib.sha256()

    def put(data: bytes) -> None:
        checksum.update(data)
        file.write(data)

    put(b"wirecoder backup %d\n" % VERSION)
    for block in _blocks(values):
        packed = zlib.compress(msgspec.msgpack.encode(block), level=3)
        put(len(packed).to_bytes(4) + packed)
    put(bytes(4))
    file.write(checksum.digest())
    file.flush()


def is_backup(start: bytes) -> bool:
    return _FIRST_LINE.match(start) is not None


def _blocks(values: Iterable[bytes]) -> Iterator[list[bytes]]:
    block, size = [], 0
    for value in values:
        block.append(value)
        size += len(value)
        if size >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


class Reader:
    """Reads a backup once, from where `file` stands. It is known to be sound only when `blocks` has ended."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        line = file.readline(32)
        if not (found := _FIRST_LINE.fullmatch(line)):
            raise WirecoderError(f"{name} is not a wirecoder backup; `wirecoder import` reads archives and exports")
        if (version := int(found[1])) > VERSION:
            raise WirecoderError(f"{name} is a backup of version {version}, from a later wirecoder: upgrade this one")
        self._checksum = hashlib.sha256(line)
        self.checksum = b""

    def blocks(self) -> Iterator[list[bytes]]:
        while length := int.from_bytes(self._take(4)):
            if length > _LARGEST_BLOCK:
                raise self._damaged()
            unpacker = zlib.decompressobj()
            try:
                block = _decode_block(unpacker.decompress(self._take(length), _LARGEST_BLOCK))
            except (zlib.error, msgspec.DecodeError):
                raise self._damaged() from None
            if not unpacker.eof:
                raise self._damaged()
            yield block
        self.checksum = self._checksum.digest()
        if self._take(len(self.checksum)) != self.checksum or self._file.read(1):
            raise self._damaged()

    def _take(self, length: int) -> bytes:
        if len(data := self._file.read(length)) < length:
            raise WirecoderError(f"{self._name} is cut off or damaged")
        self._checksum.update(data)
        return data

    def _damaged(self) -> WirecoderError:
        return WirecoderError(f"{self._name} is damaged")
