"""Files, folders and standard input as streams, and faults in them told by file and line."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from wirecoder import limits
from wirecoder.errors import BadInput

_GZIP = b"\x1f\x8b"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".msgpack", ".mpk", ".csv", ".tsv", ".xlsx", ".xml", ".nitf", ".newsml")
_OPENINGS = (b"<?xml", b"<news", b"<NewsML", b"<nitf", b'{"', b"{\n", b"{\r")
_CLUTTER = (".", "~$", "__MACOSX")


@dataclass
class Cursor:
    """How far a file has been read. Readers keep it up to date, so that any fault can be told with its place."""

    file: str
    unit: str = "line"
    number: int = 0

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}" if self.number else self.file


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's story files at any depth, by name. Pictures, notes and the like are left out."""
    if not path.is_dir():
        return [path]
    visible = (
        file for file in path.rglob("*") if not any(p.startswith(_CLUTTER) for p in file.relative_to(path).parts)
    )
    return sorted(file for file in visible if file.is_file() and _holds_stories(file))


@contextmanager
def opened(path: Path) -> Iterator[tuple[io.BufferedReader, Cursor]]:
    """The bytes of a file or of `-`, unzipped. A fault raised within comes out as `BadInput` that names its place."""
    piped = str(path) == "-"
    cursor = Cursor("standard input" if piped else str(path))
    try:
        with ExitStack() as stack:
            stream = _peekable(sys.stdin.buffer) if piped else stack.enter_context(path.open("rb"))
            if stream.peek(2).startswith(_GZIP):
                stream = _peekable(cast(IO[bytes], stack.enter_context(gzip.open(stream))))
            yield stream, cursor
    except BadInput as error:
        raise BadInput(f"{cursor}: {error}", error.reason) from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise BadInput(f"{cursor}: the gzip data is damaged or cut short", "malformed") from None
    except OSError as error:
        raise BadInput(f"{cursor.file}: {error.strerror or error}") from None


def lines_of(stream: IO[bytes], cursor: Cursor) -> Iterator[str]:
    """UTF-8 lines with their ends. A line longer than any story may be comes in pieces."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    whole_lines = 0
    try:
        while line := text.readline(limits.MESSAGE_BYTES + 1):
            whole_lines += line.endswith(("\n", "\r"))
            yield line
    except UnicodeDecodeError as error:
        cursor.number = whole_lines + error.object.count(b"\n", 0, error.start) + 1
        raise BadInput("the text is not UTF-8; save the file as UTF-8 (in Excel: CSV UTF-8)", "malformed") from None
    finally:
        # Or the wrapper would close the stream, which may be standard input.
        if not stream.closed:
            text.detach()


def _peekable(stream: IO[bytes]) -> io.BufferedReader:
    return stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, stream))


def _holds_stories(file: Path) -> bool:
    """Agencies often name a file after the story's id, with no suffix."""
    if file.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
        return True
    with opened(file) as (stream, _):
        return file.suffix.lower() != ".svg" and stream.peek(8).lstrip(b"\xef\xbb\xbf \r\n").startswith(_OPENINGS)
