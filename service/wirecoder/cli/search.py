"""`search`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.connecting import with_store
from wirecoder.cli.options import ConnectionOptions, MappingOptions
from wirecoder.cli.terminal import print_json_lines, remark
from wirecoder.domain.messages import Neighbour, Story
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

if TYPE_CHECKING:
    from wirecoder.store.training_store import TrainingStore

_DAY = ["%Y-%m-%d"]


@command()
def search(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]", help="The words to look for.")] = None,
    archive: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Stories, coded or not. Default: the training store.")
    ] = None,
    like: Annotated[str | None, typer.Option(metavar="ID", help="Look for stories like this one.")] = None,
    code: Annotated[list[str] | None, typer.Option(help="Only stories with this code. Repeatable.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=_DAY, metavar="DAY", help="From this day, in UTC.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, metavar="DAY", help="To the end of this day.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many stories to print.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print {id, similarity} as JSON Lines.")] = False,
    *,
    connection: ConnectionOptions,
    mapping: MappingOptions,
) -> None:
    """Print the stories most like some words or another story, one a line, the likest first."""
    from wirecoder.analysis.search import Filter, as_query, rank
    from wirecoder.domain.archive import current_stories
    from wirecoder.formats.archive import read_archive, read_story_files
    from wirecoder.web.desk.cards import title_of

    if bool(query) == bool(like):
        raise WirecoderError("give either words to look for or --like ID")

    async def stored(store: "TrainingStore") -> list[Story]:
        with store.cache.snapshot() as snapshot:
            return list(snapshot.coded_stories(clock.now()))

    read = read_archive if code else read_story_files
    stories = current_stories(read(archive, mapping)) if archive else with_store(connection, stored)
    stories = [story for story in stories if not story.is_notice]
    sought = as_query(" ".join(query)) if query else next((each for each in stories if each.id == like), None)
    if sought is None:
        raise WirecoderError(f"there is no story {like!r} to start from")

    found = rank(stories, sought, Filter.of(code or (), since, until), limit)
    if not found:
        remark("No story matches.")
    elif as_json:
        print_json_lines(Neighbour(story.id, similarity) for story, similarity in found)
    else:
        for story, similarity in found:
            line = f"{similarity:.3f}  {story.id}  {title_of(story)}"
            print("".join(each if each.isprintable() else " " for each in line))
