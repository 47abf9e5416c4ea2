"""Writes a file so that a crash or a full disk leaves either the old one or the whole new one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wirecoder.support.errors import WirecoderError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which takes the place of `path` if the block ends without an error.

    A pipe or a device is written to as it is, and a symbolic link is followed.
    """
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
        else:
            with _aside(path.resolve()) as aside:
                yield aside
    except OSError as error:
        raise WirecoderError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _aside(path: Path) -> Iterator[IO[bytes]]:
    descriptor, name = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
