"""Corpora: a folder with a training file and a test file of coded stories."""

import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from wirecoder import CodedStory
from wirecoder.formats.archive import read_archive


@dataclass(frozen=True)
class Corpus:
    """One that is not `real` was generated, and is good for time and memory only."""

    name: str
    train: Sequence[CodedStory]
    test: Sequence[CodedStory]
    real: bool = True


def read_stories(path: Path) -> list[CodedStory]:
    return list(read_archive([path]))


def write_lines(path: Path, messages: Iterable[object]) -> Path:
    """JSON Lines, gzipped if the name says so. The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")
    with gzip.open(unfinished, "wb") if path.suffix == ".gz" else unfinished.open("wb") as file:
        file.writelines(msgspec.json.encode(message) + b"\n" for message in messages)
    return unfinished.replace(path)
