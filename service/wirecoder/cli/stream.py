"""The commands that work on the topics: `send`, `correct`, `tail` and `dead-letters`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from wirecoder.brokers.connection import Connection
from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_broker
from wirecoder.cli.options import ConnectionOptions, Files, MappingOptions
from wirecoder.cli.terminal import print_json_lines, progress_bar, remark
from wirecoder.support.errors import Reason, WirecoderError

if TYPE_CHECKING:
    from wirecoder.brokers.interface import Broker


@command()
def send(files: Files, *, connection: ConnectionOptions, mapping: MappingOptions) -> None:
    """Publish stories to be coded. Nothing is sent unless every file is sound."""
    from wirecoder.formats.archive import read_story_files

    stories = read_story_files(files, mapping)
    sent = _publish(connection, connection.topics.stories, ((story.id, story) for story in stories))
    remark(f"Sent {sent:,} stories.")


@command()
def correct(files: Files, *, connection: ConnectionOptions) -> None:
    """Publish editors' corrections. Nothing is sent unless every file is sound."""
    from wirecoder.formats.archive import read_correction_files

    corrections = read_correction_files(files)
    sent = _publish(connection, connection.topics.corrections, ((each.story_id, each) for each in corrections))
    remark(f"Sent {sent:,} corrections.")


def _publish(connection: Connection, topic: str, keyed: Iterable[tuple[str, object]]) -> int:
    from wirecoder.brokers.interface import Outgoing
    from wirecoder.support.spool import Spool

    async def publish(broker: "Broker") -> None:
        await broker.create_topics()
        sent = 0
        for batch in spool.batches():
            await broker.publish([Outgoing(topic, key.encode(), value) for key, value in batch])
            sent += len(batch)
            progress("Sending", sent, spool.count)

    with progress_bar() as progress, Spool(keyed, progress) as spool:
        with_broker(connection, publish)
    return spool.count


@command()
def tail(
    count: Annotated[int | None, typer.Option(metavar="N", min=0, help="Exit after so many. Default: follow.")] = None,
    *,
    connection: ConnectionOptions,
) -> None:
    """Print assignments from the start, as JSON Lines."""
    from contextlib import aclosing

    from wirecoder.brokers.assignments import read_assignment

    async def follow(broker: "Broker") -> None:
        left = count
        await broker.end_offsets(connection.topics.assignments)  # `follow` would wait for ever on a wrong address.
        async with aclosing(broker.follow(connection.topics.assignments, {})) as pages:
            while left != 0:
                assignments = list(filter(None, map(read_assignment, (await anext(pages)).records)))[:left]
                print_json_lines(assignments)
                left = None if left is None else left - len(assignments)

    with_broker(connection, follow)


@command("dead-letters")
def dead_letters(
    reason: Annotated[Reason | None, typer.Option(help="Only those refused for this reason.")] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="TOPIC:PARTITION:OFFSET", help="Only this one. Repeatable.")
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Publish them again, each to its own topic.")] = False,
    *,
    connection: ConnectionOptions,
) -> None:
    """List the messages that were refused, or replay them once the cause is mended."""
    from wirecoder.brokers.dead_letter_queue import DeadLetterQueue

    async def run(broker: "Broker") -> None:
        office = DeadLetterQueue(broker, connection.topics)
        letters = [
            letter
            for letter in await office.letters()
            if reason in (None, letter.reason) and (not source or letter.source in source)
        ]
        if unmatched := set(source or ()) - {letter.source for letter in letters}:
            raise WirecoderError(
                f"no dead letter matches --source {min(unmatched)}: `wirecoder dead-letters` lists them"
            )
        if not letters:
            remark(f"There are no dead letters{f' with the reason {reason}' if reason else ''}.")
            return
        if not replay:
            print_json_lines(letters)
            return
        due = [letter for letter in letters if source or not letter.replayed]
        lost = await office.replay(due)
        remark(f"Replayed {len(due) - len(lost):,} messages.")
        if lost:
            raise WirecoderError(
                f"cut, and no longer whole in their own topic: {', '.join(each.source for each in lost)}"
            )

    with_broker(connection, run)
