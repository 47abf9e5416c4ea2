"""What a format must say about itself: how it is recognised, read and written."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from typing import Any, NamedTuple, TextIO

from wirecoder.domain.messages import AssignedCode, Assignment, CodedStory, Story
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.files import Position
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.records.reader import RecordReader
from wirecoder.formats.report import NO_REPORT, Report

CODE_LIST = "code_list"
"""The key of an item's `CodeList`, if it has one and the reader `keeps_code_lists`."""

ENRICHED = "is_enriched"
"""Marks an archive's item that has codes which wirecoder put in."""


class CodeList(NamedTuple):
    """Where one story keeps its codes. Those that are marked as wirecoder's are never among an item's `codes`."""

    ours: Sequence[str]
    edits: Callable[[Sequence[AssignedCode]], Sequence[Any]]
    """What to splice into the message, for these codes to take the place of wirecoder's earlier ones."""

    beside: Sequence[str] = ()
    """wirecoder's codes that are in a field of its own, and so are not among those that editors work on."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Syntax:
    """How bytes become documents. Formats may share one, as NITF and RSS share XML, or bring their own.

    A document is whatever the syntax's codecs expect. Dicts and lists of dicts also get `--field` mapping, and are
    unwrapped. Bad bytes must raise `BadInput` and nothing else.
    """

    description: str
    """Completes "the message does not start as ... does"."""

    recognises: Callable[[bytes, str], bool]
    """Is given a message, or the first few kilobytes of a file, and the file's name in lower case or ""."""

    read_file: Callable[[BufferedReader, Position], Iterable[Any]]
    """Yields documents one at a time if the file may be large, and keeps the position up to date."""

    read_message: Callable[[bytes], Any] | None = None
    """None if the syntax is only for files. The message's size has been checked already."""

    is_table: bool = False
    """Whether its documents are `Table`s, in which one story may take a row for each of its codes."""


@dataclass(frozen=True)
class ReadOptions:
    mapping: FieldMapping = field(default_factory=FieldMapping)

    needs_codes: bool = False
    """True for an archive. A table must then have a column of codes, which is otherwise not read."""

    report: Report = NO_REPORT
    """Is told what a codec skips or guesses."""

    records: RecordReader | None = None
    """Reads a file's rows and plain objects. None for a message."""

    keeps_code_lists: bool = False

    def with_code_list(self, item: Fields, code_list: Callable[..., CodeList], *arguments: object) -> Fields:
        """Notes what the reader wants of `code_list(*arguments)`. For a story to be coded, that is nothing."""
        if self.keeps_code_lists:
            return item | {CODE_LIST: code_list(*arguments)}
        if self.needs_codes and ((found := code_list(*arguments)).ours or found.beside):
            return item | {ENRICHED: True}
        return item


@dataclass(frozen=True)
class AssignmentWriter:
    encode: Callable[[Assignment, Story], bytes]

    is_lossless: bool
    """Whether the assignment can be decoded again. If not, the service sends it in a header as well."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Codec:
    """One story format. Import heavy libraries inside its functions: `wirecoder --help` loads every codec."""

    name: str
    """As shown in errors. With `assignment_writer` it is also a choice of `--output-format`."""

    syntax: Syntax

    recognises: Callable[[Any], bool]
    """Whether a parsed document is in this format. It is asked about the documents of every syntax."""

    read: Callable[[Any, ReadOptions], Iterable[Fields]]
    """The items in a document that it has recognised, under the native field names. The caller validates them."""

    suffixes: tuple[str, ...] = ()
    signature: re.Pattern[bytes] | None = None
    """A file in a folder is read only if it has one of a codec's `suffixes`, or starts with its `signature`."""

    sources: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Where it finds each field, for the report."""

    assignment_writer: AssignmentWriter | None = None
    write_stories: Callable[[Iterable[CodedStory], TextIO], None] | None = None
