"""The commands `backup` and `restore`."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Annotated

import typer

from wirecoder.brokers.connection import Connection
from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_store
from wirecoder.cli.options import ConnectionOptions
from wirecoder.cli.terminal import progress_bar, remark
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.store.training_store import TrainingStore

_PIPE = Path("-")


@command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, or - for standard output.")],
    *,
    connection: ConnectionOptions,
) -> None:
    """Copy the whole training store to a file. The service may be running."""
    from wirecoder.brokers.embedded.broker import FILE_NAME
    from wirecoder.store import models
    from wirecoder.store.backing_up import back_up

    if file.name.startswith(FILE_NAME) and file.resolve().parent == connection.data.resolve():
        raise WirecoderError(f"{file} belongs to the embedded broker: name another file")

    async def run(store: "TrainingStore") -> None:
        with _writing(file) as opened, store.cache.snapshot() as snapshot, progress_bar() as progress:
            back_up(snapshot, opened, progress)
            if file != _PIPE and file.is_file():
                _refuse_to_shrink(file, opened.tell())
            if models.history(snapshot).limit is not None:
                remark("A pin or a refused refit is keeping imports out of the model. After a restore, they go live.")

    with_store(connection, run)
    remark(f"Backed up the training store in {_place(connection)}.")


@command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup, or - for standard input.")],
    *,
    connection: ConnectionOptions,
) -> None:
    """Bring a backup into an empty training store, on either broker. Nothing is stored unless the file is sound."""
    from wirecoder.store import restoring

    async def run(store: "TrainingStore") -> None:
        with progress_bar() as progress:
            await restoring.restore(store, checked, progress)

    with _reading(file) as opened:
        with progress_bar() as progress:
            checked = restoring.CheckedBackup(opened, "standard input" if file == _PIPE else str(file), progress)
        with_store(connection, run, create=True, restoring=True)
    remark(f"Restored the training store to {_place(connection)}.")
    if checked.has_undated_text:
        remark("For --retention, the age of stories with no `published` time now counts from today.")
    if checked.last_correction > clock.now():
        remark(
            f"Check this machine's clock: the last correction is dated {clock.moment(checked.last_correction)},"
            " and new ones made before then will count as older."
        )


def _refuse_to_shrink(file: Path, size: int) -> None:
    """Or a nightly backup would replace the last good one on the night after the store was lost."""
    from wirecoder.store.backup_file import is_backup

    with file.open("rb") as old:
        if is_backup(old.readline(32)) and file.stat().st_size > 2 * size:
            raise WirecoderError(
                f"{file} is a backup more than twice the size of this store's, so it was kept: if nothing has been"
                " lost, delete it or name another file"
            )


def _place(connection: Connection) -> str:
    return f"{connection.topics.training} at {connection.kafka or connection.data}"


@contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    from wirecoder.store.safe_file import replacing

    if path == _PIPE:
        if sys.stdout.isatty():
            raise WirecoderError("a backup is not text: name a file, or send it to a pipe")
        yield sys.stdout.buffer
    else:
        with replacing(path) as file:
            yield file


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    """A backup is read twice, so one from a pipe is kept in the temporary folder."""
    with ExitStack() as files:
        file: IO[bytes] = sys.stdin.buffer if path == _PIPE else files.enter_context(path.open("rb"))
        if file.isatty():
            raise WirecoderError("a backup is not text: name a file, or send it from a pipe")
        if not file.seekable():
            pipe, file = file, files.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        yield file
