"""Files, folders and standard input as streams, and faults in them told by file and line."""

import gzip
import io
import logging
import mimetypes
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from wirecoder.domain import limits
from wirecoder.support.errors import BadInput

log = logging.getLogger(__name__)

_GZIP = b"\x1f\x8b"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".msgpack", ".mpk", ".csv", ".tsv", ".xlsx", ".xml", ".nitf", ".newsml")
_OPENING = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*(?: <(?:\?xml|(?:!DOCTYPE\s+)?(?:news|nitf)|rss|feed) | (?:\[\s*)?\{\s*"
    | "?id"?[,;\t|].*\b(?:headline|title|body|text)\b )""",
    re.IGNORECASE | re.VERBOSE,
)
_CLUTTER = (".", "~$", "__MACOSX")
_NAMED = 10


@dataclass
class Cursor:
    """How far a file has been read. Readers keep it up to date, so that any fault can be told with its place."""

    file: str
    unit: str = "line"
    number: int = 0
    had_items: bool = False
    """Whether the file has held any item, even one that was dropped as outdated."""

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}" if self.number else self.file


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's story files at any depth, by name. Others but pictures are named in the log."""
    if not path.is_dir():
        return [path]
    files = (file for file in _walk(path, set()) if _has_our_suffix(file) or not _is_media(file))
    holds_stories = {file: file.is_file() and (_has_our_suffix(file) or _starts_as_stories(file)) for file in files}
    if others := [str(file.relative_to(path)) for file, wanted in holds_stories.items() if not wanted]:
        more = f" and {len(others) - _NAMED:,} more" if len(others) > _NAMED else ""
        log.warning("Passed over what is in no known format in %s: %s%s.", path, ", ".join(others[:_NAMED]), more)
    return [file for file, wanted in holds_stories.items() if wanted]


def unzipped_name(name: str) -> str:
    """In lower case."""
    return name.lower().removesuffix(".gz")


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


def _walk(folder: Path, entered: set[Path]) -> Iterator[Path]:
    """Links to folders are followed, and no folder is entered twice."""
    entered.add(folder.resolve())
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(_CLUTTER)):
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in entered:
            yield from _walk(entry, entered)


def _is_media(file: Path) -> bool:
    return (mimetypes.guess_type(file)[0] or "").startswith(("image/", "audio/", "video/"))


def _has_our_suffix(file: Path) -> bool:
    return unzipped_name(file.name).endswith(_SUFFIXES)


def _starts_as_stories(file: Path) -> bool:
    """Agencies often name a file after the story's id, with no suffix."""
    with opened(file) as (stream, _):
        return _OPENING.match(stream.peek(8)) is not None
