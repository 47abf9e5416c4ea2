"""Stories and corrections from files and folders."""

import gzip
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from wirecoder.feeds.mapping import FieldMapping
from wirecoder.feeds.native import as_coded_story
from wirecoder.feeds.wire import read_correction, read_stories
from wirecoder.messages import CodedStory, Correction, Story


def _lines(paths: Sequence[Path]) -> Iterator[bytes]:
    for path in paths:
        with (
            sys.stdin.buffer
            if str(path) == "-"
            else gzip.open(path)
            if path.suffix == ".gz"
            else path.open("rb") as file
        ):
            yield from (line for line in file if line.strip())


def read_archive(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[CodedStory]:
    return (as_coded_story(msgspec.json.decode(line)) for line in _lines(paths))


def read_story_files(paths: Sequence[Path], mapping: FieldMapping | None = None) -> Iterator[Story]:
    return (story for line in _lines(paths) for story in read_stories(line, mapping))


def read_correction_files(paths: Sequence[Path]) -> Iterator[Correction]:
    return map(read_correction, _lines(paths))
