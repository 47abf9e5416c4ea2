"""The command `imports`, which lists imports and takes one back."""

from typing import TYPE_CHECKING, Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_store
from wirecoder.cli.options import ConnectionOptions
from wirecoder.cli.terminal import print_json_lines, progress_bar, remark

if TYPE_CHECKING:
    from wirecoder.store.import_undo import Undoing
    from wirecoder.store.training_store import TrainingStore


@command()
def imports(
    undo: Annotated[str | None, typer.Option(metavar="ID", help="Take this import back. Kills stay.")] = None,
    *,
    connection: ConnectionOptions,
) -> None:
    """List the imports, newest first, or undo one as a whole."""
    from wirecoder.store import import_list
    from wirecoder.store.import_undo import undo_import

    async def run(store: "TrainingStore") -> None:
        if undo is None:
            with store.cache.snapshot() as snapshot:
                print_json_lines(map(import_list.Listing.of, import_list.entries(snapshot)))
            return
        with progress_bar() as progress:
            undoing = await undo_import(store, undo, progress)
        _describe(undoing)

    with_store(connection, run)


def _describe(undoing: "Undoing") -> None:
    entry = undoing.entry
    if entry.state == "undone" and not (undoing.removed or undoing.put_back or undoing.overwritten_since):
        remark(f"Import {entry.id} was undone already.")
        return
    remark(f"Undid import {entry.id}: {undoing.removed:,} versions removed, {undoing.put_back:,} put back.")
    if undoing.overwritten_since:
        remark(f"{undoing.overwritten_since:,} stay as later imports left them.")
    if undoing.kept:
        remark(f"{len(undoing.kept):,} could not be taken back: what they overwrote is no longer kept.")
    for other, rows in undoing.relied_on_by.items():
        remark(f"Import {other} had {rows:,} of the same rows: import its files again if you want those.")
    remark("Corrections stay. Kills are final, and are not undone.")
