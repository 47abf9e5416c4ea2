"""The commands that work on the training store: `export`, `undo` and `vocabulary`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_broker, with_store
from wirecoder.cli.options import ConnectionOptions
from wirecoder.cli.terminal import print_json_lines, remark
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.brokers.interface import Broker
    from wirecoder.domain.vocabulary_load import Change, Load
    from wirecoder.store.training_store import TrainingStore


@command()
def export(
    csv: Annotated[bool, typer.Option("--csv", help="Write CSV, not JSON Lines.")] = False,
    *,
    connection: ConnectionOptions,
) -> None:
    """Print the training store's stories with their codes as they now stand. Held stories are left out."""

    async def write(store: "TrainingStore") -> None:
        with store.cache.snapshot() as snapshot:
            stories = snapshot.coded_stories(clock.now(), snapshot.vocabulary())
            if csv:
                from wirecoder.formats.output import write_csv

                write_csv(stories, sys.stdout)
            else:
                print_json_lines(stories)

    with_store(connection, write)


@command()
def undo(
    correction: Annotated[str | None, typer.Argument(help="A correction's id, as --list shows it.")] = None,
    story: Annotated[str | None, typer.Option(metavar="ID", help="Only corrections to this story.")] = None,
    editor: Annotated[str | None, typer.Option(help="Only this editor's corrections.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Only from this ISO 8601 time on.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Show the history and undo nothing.")] = False,
    *,
    connection: ConnectionOptions,
) -> None:
    """Undo one correction, or all of one editor's since a time. Prints each, newest first."""
    from wirecoder.store import corrections

    selection = corrections.Selection(correction, story, editor, _time(since) if since else None)
    if not (only_list or selection.may_be_undone):
        raise WirecoderError("name a correction, or give --editor and --since; --list shows the history")

    async def run(store: "TrainingStore") -> None:
        if only_list:
            print_json_lines(corrections.Remark.of(*each) for each in await corrections.find(store, selection))
            return
        undone = await corrections.undo(store, selection, connection.topics.corrections)
        if undone is None:
            raise WirecoderError("no correction matches: `wirecoder undo --list` shows the history")
        remark(f"Undid {len(undone):,} corrections.")
        print_json_lines(undone)

    with_store(connection, run)


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise WirecoderError(f"--since takes an ISO 8601 time such as 2027-01-02T09:00Z, not {text!r}") from None


@command()
def vocabulary(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="SKOS, IPTC Media Topics, CSV, xlsx or a printout.")
    ] = None,
    language: Annotated[str, typer.Option(help="The language of the labels.")] = "en",
    replace: Annotated[bool, typer.Option("--replace", help="Drop all that the files leave out, blocks too.")] = False,
    unblock: Annotated[list[str] | None, typer.Option(metavar="CODE", help="Lift a block. Repeatable.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to accepting any code.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List every change, and make none.")] = False,
    *,
    connection: ConnectionOptions,
) -> None:
    """Add these files to the vocabulary of every replica, and say what changes. With no file, print the vocabulary."""
    from wirecoder.domain.vocabulary import Vocabulary
    from wirecoder.domain.vocabulary_load import Load
    from wirecoder.formats.vocabulary.readers import read_entries
    from wirecoder.store.vocabulary_loading import load_vocabulary

    if clear and (files or unblock):
        raise WirecoderError(f"give {'files' if files else '--unblock'} or --clear, not both")
    if not (files or clear) and (replace or (dry_run and not unblock)):
        raise WirecoderError(f"{'--replace' if replace else '--dry-run'} needs the files to load")
    if not (files or clear or unblock):
        return with_store(connection, _print)
    load = Load([read_entries(file, language) for file in files or ()], replace or clear, unblock or ())

    async def has_store(broker: "Broker") -> bool:
        return bool((await broker.end_offsets(connection.topics.training)).get(0))

    async def run(store: "TrainingStore") -> "Change":
        return await load_vocabulary(store, load, dry_run=dry_run)

    if dry_run and files and not with_broker(connection, has_store):
        change = load.applied_to(Vocabulary(), ())
    else:
        change = with_store(connection, run, create=bool(files))
    return _report(load, change, dry_run=dry_run)


async def _print(store: "TrainingStore") -> None:
    print_json_lines(store.vocabulary().concepts)


def _report(load: "Load", change: "Change", *, dry_run: bool) -> None:
    from wirecoder.domain.vocabulary_report import changes_in, doubts_about
    from wirecoder.formats.report import counted

    if change.new.concepts == change.old.concepts:
        remark("The vocabulary is unchanged.")
    else:
        count = len(change.new.labels())
        remark(f"{counted(count, 'code')} {'would be' if dry_run else 'is' if count == 1 else 'are'} in force.")
    for line in changes_in(change, in_full=dry_run):
        remark(f"  {line}")
    if load.files and not load.replaces:
        listed = {change.new.resolve(entry.concept.code) for file in load.files for entry in file}
        if left_out := sum(concept.code not in listed for concept in change.old.concepts if concept.code in change.new):
            remark(f"  {left_out:,} that the files leave out stay as they are; --replace would drop them")
    for line in doubts_about(load, change, in_full=dry_run):
        remark(f"Warning: {line}")
    if dry_run:
        remark("Nothing was changed.")
