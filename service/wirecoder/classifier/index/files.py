"""A saved model: a folder with a JSON description, and one file of arrays that is mapped into memory.

It holds what msgspec can encode, arrays, and objects with `to_stored()` and `from_stored(part, decode)`.
Kernels check no bounds, so nothing is used until both files match the checksums in the manifest.
"""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeVar
from zlib import crc32

import msgspec
import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.support.descriptors import shortage_as_outage
from wirecoder.support.errors import WirecoderError

FORMAT = "wirecoder-model"
VERSION = 4
"""Raise it whenever terms, features or any saved structure change their meaning. Earlier ones must still open."""

MANIFEST, DESCRIPTION, ARRAYS = "manifest.json", "model.json", "arrays.bin"
ALIGNMENT = 64

T = TypeVar("T")


class Decode(Protocol):
    """Turns a part of the description, as plain JSON values, into `shape` with its arrays."""

    def __call__(self, part: Any, shape: type[T], /) -> T: ...


class _Manifest(msgspec.Struct):
    format: str
    version: int
    checksums: dict[str, int] = {}


class _Stored(msgspec.Struct):
    """What stands for an array in the description: its type, and where it is in the file of arrays."""

    dtype: str
    shape: tuple[int, ...]
    offset: int


def save(model: object, path: Path) -> None:
    """Save anything that msgspec can encode, arrays included. It is written beside `path`, then renamed into place."""
    try:
        path = path.resolve()
        if path.exists() and not _replaceable(path):
            raise WirecoderError(f"{path} exists and is not a saved model: choose a new or empty folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as aside:
            new = Path(aside, "new")
            _write(model, new)
            if path.exists():
                path.rename(Path(aside, "old"))
            new.rename(path)
    except OSError as error:
        raise WirecoderError(f"cannot save the model in {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise WirecoderError(f"cannot save the model in {path}: an id or a code is not valid Unicode") from error


class Saved:
    """A saved model whose files have been checked. With `quick`, their times may stand in for checksums."""

    def __init__(self, path: Path, quick: bool = False) -> None:
        self._path = path
        manifest = _manifest(path)
        if manifest is None:
            raise WirecoderError(f"{path} is not a saved model: make one with `wirecoder fit`")
        if manifest.version not in range(1, VERSION + 1):
            raise WirecoderError(f"the model in {path} has format {manifest.version}, not {VERSION}: fit it again")
        try:
            with (
                shortage_as_outage(),
                (path / DESCRIPTION).open("rb") as description,
                (path / ARRAYS).open("rb") as arrays,
            ):
                is_trusted = quick and _is_unchanged(path)
                if not is_trusted and manifest.checksums != {
                    DESCRIPTION: _checksum(description),
                    ARRAYS: _checksum(arrays),
                }:
                    raise self._damaged("its files do not match their checksums")
                self._description = description.read()
                # A private mapping is writable, so kernels see the same types as after a fit and compile only once.
                self._arrays = mmap.mmap(arrays.fileno(), 0, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise self._damaged(f"{error.filename}: {error.strerror}") from error

    def read(self, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self._description, type=shape, dec_hook=self._restore)
        except msgspec.MsgspecError as error:
            raise self._damaged(str(error)) from error

    def _decode(self, part: Any, shape: type[T]) -> T:
        return msgspec.json.decode(msgspec.json.encode(part), type=shape, dec_hook=self._restore)

    def _restore(self, kind: type, part: Any) -> Any:
        if hasattr(kind, "from_stored"):
            return kind.from_stored(part, self._decode)
        stored = msgspec.convert(part, _Stored)
        count = int(np.prod(stored.shape))
        return np.frombuffer(self._arrays, stored.dtype, count, stored.offset).reshape(stored.shape)

    def _damaged(self, cause: str) -> WirecoderError:
        return WirecoderError(f"the model in {self._path} is damaged ({cause}): fit it again")


def _write(model: object, folder: Path) -> None:
    folder.mkdir()
    with (folder / ARRAYS).open("w+b") as arrays, (folder / DESCRIPTION).open("w+b") as description:

        def store(value: Any) -> Any:
            return store_array(value) if isinstance(value, np.ndarray) else value.to_stored()

        def store_array(array: Array) -> _Stored:
            arrays.write(bytes(ALIGNMENT - arrays.tell() % ALIGNMENT))
            stored = _Stored(array.dtype.str, array.shape, arrays.tell())
            arrays.write(np.ascontiguousarray(array).data)
            return stored

        description.write(msgspec.json.encode(model, enc_hook=store))
        checksums = {DESCRIPTION: _checksum(description), ARRAYS: _checksum(arrays)}
        os.fsync(arrays)
        os.fsync(description)
    (folder / MANIFEST).write_bytes(msgspec.json.encode(_Manifest(FORMAT, VERSION, checksums)))


def _checksum(file: BinaryIO) -> int:
    checksum = 0
    file.flush()
    file.seek(0)
    while block := file.read(1 << 20):
        checksum = crc32(block, checksum)
    file.seek(0)
    return checksum


def _is_unchanged(path: Path) -> bool:
    """The manifest is written last, so a file with a later change time has been touched since."""
    manifest, *others = ((path / name).stat() for name in (MANIFEST, DESCRIPTION, ARRAYS))
    return all(each.st_ctime_ns < manifest.st_ctime_ns for each in others)


def _manifest(path: Path) -> _Manifest | None:
    try:
        with shortage_as_outage():
            manifest = msgspec.json.decode((path / MANIFEST).read_bytes(), type=_Manifest)
    except (OSError, ValueError, msgspec.MsgspecError):
        return None
    return manifest if manifest.format == FORMAT else None


def _replaceable(path: Path) -> bool:
    """Whether `path` is an empty folder, or holds a saved model and nothing else."""
    if not path.is_dir():
        return False
    names = {entry.name for entry in path.iterdir()}
    return not names or (names <= {MANIFEST, DESCRIPTION, ARRAYS} and _manifest(path) is not None)
