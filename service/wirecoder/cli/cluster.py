"""`wirecoder cluster`."""

from typing import Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.options import Files, MappingOptions
from wirecoder.cli.terminal import print_json_lines, progress_bar, remark
from wirecoder.discover import ClusterMethod


@command()
def cluster(
    files: Files,
    clusters: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: chosen from the stories.")] = None,
    by: Annotated[ClusterMethod, typer.Option(help="seeded is k-means from a linked sample.")] = "seeded",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines, with every story's id.")] = False,
    *,
    mapping: MappingOptions,
) -> None:
    """Group uncoded stories, and show each group's telling words and typical stories."""
    from wirecoder.analysis.table import printable
    from wirecoder.discover.clusters import cluster
    from wirecoder.formats.archive import read_story_files

    stories = list(read_story_files(files, mapping))
    with progress_bar() as progress:
        found = cluster(stories, clusters, by, progress)
    if left_out := len({story.id for story in stories}) - sum(len(each.stories) for each in found):
        remark(f"Left out {left_out:,} held, canceled or replaced stories.")
    if as_json:
        print_json_lines(found)
        return
    for each in found:
        print(printable(f"{len(each.stories):>7,}  {', '.join(each.terms)}  (such as {', '.join(each.typical)})"))
