"""Compiles a registry's Protobuf schema, with the protoc that comes in the `grpcio-tools` package."""

import base64
import binascii
import re
import subprocess
import sys
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.type import date_pb2

from wirecoder.domain.registered_schema import RegisteredSchema
from wirecoder.support.errors import Unavailable

_ROOT = "wirecoder-root.proto"
_SECONDS = 60

_KNOWN = {"google/type": Path(date_pb2.__file__).parent, "confluent": Path(__file__).with_name("confluent")}
"""What a schema may import with no reference, beside `google/protobuf`, which protoc has."""


def compile_schema(schema: RegisteredSchema) -> list[FileDescriptorProto]:
    """The schema's file, last, after all that it imports. Raises `ValueError` if it is unsound.

    A registry serves the text of a `.proto` file, or else the descriptor in base64 that a client gave it.
    """
    files = {it.name: it.schema.text for it in schema.all_references() if not _is_known(it.name)} | {_ROOT: schema.text}
    compiled = {name: found for name, text in files.items() if (found := _descriptor(name, text))}
    # The files that a descriptor imports are not looked for among the sources unless they are named.
    needed = {name for file in compiled.values() for name in file.dependency}
    try:
        with TemporaryDirectory(prefix="wirecoder-") as scratch:
            folder = Path(scratch)
            for name in files.keys() - compiled.keys():
                _write(folder / "sources", name, files[name])
            (folder / "sources").mkdir(exist_ok=True)
            (folder / "in").write_bytes(FileDescriptorSet(file=compiled.values()).SerializeToString())
            _run(folder, [*sorted(filter(_is_known, needed)), *files])
            return list(FileDescriptorSet.FromString((folder / "out").read_bytes()).file)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"cannot compile a Protobuf schema: {error}") from None


def as_text(file: FileDescriptorProto) -> str:
    """As Confluent's clients for Python, Go and .NET register a schema."""
    return base64.b64encode(file.SerializeToString(deterministic=True)).decode()


def _is_known(name: str) -> bool:
    return name.startswith(("google/protobuf/", *(f"{folder}/" for folder in _KNOWN)))


def _descriptor(name: str, text: str) -> FileDescriptorProto | None:
    try:
        file = FileDescriptorProto.FromString(base64.b64decode(text, validate=True))
    except (binascii.Error, ValueError):
        return None
    file.name = _checked(name)
    return file


def _checked(name: str) -> str:
    """A name comes from the registry, and must neither lead out of the folder nor be taken for an option."""
    if ".." in PurePosixPath(name).parts or name.startswith(("/", "-", "@")) or not 0 < len(name) < 250:
        raise ValueError(f"it imports {name!r}")
    return name


def _write(folder: Path, name: str, text: str) -> None:
    path = folder / _checked(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _run(folder: Path, names: list[str]) -> None:
    """In another process, as protoc writes its complaints to standard error."""
    paths = ["-Isources", *(f"-I{prefix}={path}" for prefix, path in _KNOWN.items())]
    options = ["--descriptor_set_in=in", "--descriptor_set_out=out", "--include_imports"]
    command = [sys.executable, "-m", "grpc_tools.protoc", *paths, *options, *map(_checked, names)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=_SECONDS)
    if done.returncode < 0 or "Traceback" in done.stderr:
        raise OSError(f"protoc was stopped, or could not start: {done.stderr[-200:]}")
    if done.returncode:
        complaints = re.findall(r"(?m)^\S+\.proto:(?!.*warning:).*", done.stderr)
        raise ValueError("; ".join(complaints).replace(f"sources/{_ROOT}:", "at ") or done.stderr)
