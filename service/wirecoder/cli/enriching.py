"""`classify --enriched`: writes each story again, with its codes put in."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from wirecoder.cli.app import BuiltBy, in_panel
from wirecoder.cli.terminal import progress_bar, remark
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.report import counted
from wirecoder.support.errors import BadInput, WirecoderError
from wirecoder.support.iterables import batched

if TYPE_CHECKING:
    from wirecoder.classifier.coder import Coder
    from wirecoder.formats.message_files import Message

_MESSAGES_AT_ONCE = 256


class Destination(NamedTuple):
    """With no `folder`, standard output."""

    folder: Path | None


def _destination(
    enriched: Annotated[
        bool, in_panel("Output", "Print each story again, with its codes put in.", None, "--enriched")
    ] = False,
    enriched_folder: Annotated[Path | None, in_panel("Output", "Likewise, but write each file here.", "DIR")] = None,
) -> Destination | None:
    return Destination(enriched_folder) if enriched or enriched_folder else None


EnrichedOptions = Annotated[Destination | None, BuiltBy(_destination)]


def write_enriched(
    messages: Iterable["Message"], coder: "Coder", mapping: FieldMapping | None, destination: Destination
) -> None:
    files = groupby(_enriched(messages, coder, mapping), lambda message: (message.file, message.name))
    if destination.folder is None:
        for _, some in files:
            _print(message.value for message in some)
        return
    written = 0
    for (file, name), some in files:
        target = destination.folder / str(name).removesuffix(".gz")
        if str(file) == "-":
            raise WirecoderError("standard input has no name to write it under: give --enriched, which prints it")
        if target.exists():
            raise WirecoderError(f"{target} exists already: give --enriched-folder one that is new or empty")
        _write(target, (message.value for message in some))
        written += 1
    remark(f"Wrote {counted(written, 'file')} in {destination.folder}.")


def _enriched(messages: Iterable["Message"], coder: "Coder", mapping: FieldMapping | None) -> Iterator["Message"]:
    from wirecoder.formats.enriching import enriched

    done = unchanged = 0
    with progress_bar() as progress:
        for some in batched(messages, _MESSAGES_AT_ONCE):
            assignments = iter(coder.classify([story for each in some for story in each.stories], reasons=False))
            for message in some:
                own = list(islice(assignments, len(message.stories)))
                try:
                    value = enriched(message.value, own, mapping) if own else message.value
                except BadInput as error:
                    raise BadInput(f"{message.file}: {error}", error.reason) from None
                done, unchanged = done + len(own), unchanged + len(own) * (value == message.value)
                yield message._replace(value=value)
            progress("Coding", done, None)
    if unchanged:
        remark(f"Left {unchanged:,} of {done:,} stories as they were: no new codes, or no place for codes.")


def _print(values: Iterable[bytes]) -> None:
    """A file of JSON or XML ends in a line break, so that the next starts on a line of its own."""
    from wirecoder.formats.syntax.msgpack import MSGPACK

    last = b"\n"
    for last in values:
        sys.stdout.buffer.write(last)
    if last.endswith((b"}", b"]", b">")) and not MSGPACK.recognises(last, ""):
        sys.stdout.buffer.write(b"\n")
    sys.stdout.buffer.flush()


def _write(target: Path, values: Iterable[bytes]) -> None:
    """Leaves no file that is only part of its source."""
    partial = target.with_name(f".{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.writelines(values)
            partial.rename(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise WirecoderError(f"cannot write {target}: {error.strerror}") from None
