"""`search`."""

from collections.abc import Callable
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

    if bool(query) == bool(like):
        raise WirecoderError("give either words to look for or --like ID")
    wanted = Filter.of(code or (), since, until)

    def sought(story_with: Callable[[str], Story | None]) -> Story:
        if found := story_with(like) if like else as_query(" ".join(query or ())):
            return found
        raise WirecoderError(f"there is no story {like!r} to start from")

    async def in_store(store: "TrainingStore") -> list[tuple[Story, float]]:
        from wirecoder.runtime import saved_models
        from wirecoder.runtime.store_search import StoreSearch

        with store.cache.snapshot() as snapshot:
            stored = StoreSearch(snapshot, saved_models.load_any(store.cache, snapshot.position), clock.now())
            return stored.ranked(sought(stored.story), wanted, limit)

    def in_files(paths: list[Path]) -> list[tuple[Story, float]]:
        from wirecoder.domain.archive import current_stories
        from wirecoder.formats.archive import read_archive, read_story_files

        read = read_archive if code else read_story_files
        stories = {story.id: story for story in current_stories(read(paths, mapping)) if not story.is_notice}
        return rank(list(stories.values()), sought(stories.get), wanted, limit)

    _print(in_files(archive) if archive else with_store(connection, in_store), as_json=as_json)


def _print(found: list[tuple[Story, float]], *, as_json: bool) -> None:
    if not found:
        remark("No story matches.")
    elif as_json:
        print_json_lines(Neighbour(story.id, similarity) for story, similarity in found)
    else:
        from wirecoder.web.desk.cards import title_of

        for story, similarity in found:
            line = f"{similarity:.3f}  {story.id}  {title_of(story)}"
            print("".join(each if each.isprintable() else " " for each in line))
