"""Finds the writer for an output format."""

from collections.abc import Iterable
from typing import TextIO

from wirecoder.domain.messages import CodedStory
from wirecoder.formats import registry
from wirecoder.formats.interface import AssignmentWriter


def assignment_writers() -> dict[str, AssignmentWriter]:
    """By the name that `--output-format` takes."""
    codecs = registry.FORMATS.by_name
    return {name: codec.assignment_writer for name, codec in codecs.items() if codec.assignment_writer}


def write_stories(stories: Iterable[CodedStory], file: TextIO, format_name: str) -> None:
    write = registry.FORMATS.by_name[format_name].write_stories
    if write is None:
        raise ValueError(f"stories cannot be written as {format_name}")
    write(stories, file)


def write_csv(stories: Iterable[CodedStory], file: TextIO) -> None:
    """Open `file` with `newline=""`."""
    write_stories(stories, file, "csv")
