"""`wirecoder panel`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wirecoder.cli.app import command
from wirecoder.cli.options import MappingOptions
from wirecoder.cli.terminal import print_json_lines, remark
from wirecoder.support.errors import WirecoderError


@command()
def panel(
    verdicts: Annotated[
        list[Path] | None, typer.Argument(metavar="VERDICTS...", help="Tables with story_id, code and verdict columns.")
    ] = None,
    editors: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The stories as editors coded them.")
    ] = None,
    machine: Annotated[Path | None, typer.Option(metavar="FILE", help="What `classify` printed for them.")] = None,
    ballot: Annotated[bool, typer.Option("--ballot", help="Print a blank CSV for the judges to fill in.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the majority's codes.")] = False,
    *,
    mapping: MappingOptions,
) -> None:
    """Find the codes that a majority of judges accept, and score the editors and the machine against them."""
    from wirecoder.analysis.ballots import read_machine_codes, read_verdicts, write_ballot
    from wirecoder.analysis.panel import Panel, scores_table
    from wirecoder.domain.archive import current_stories
    from wirecoder.formats.archive import read_archive

    if ballot == bool(verdicts):
        raise WirecoderError("give either the judges' verdicts, or --ballot for a blank one")
    archives = {str(path): current_stories(read_archive([path], mapping)) for path in editors or []}
    by_editors = {name: {story.id: story.codes for story in stories} for name, stories in archives.items()}
    by_machine = {str(machine): read_machine_codes(machine)} if machine else {}

    if ballot:
        headlines = {story.id: story.headline for stories in archives.values() for story in stories}
        shared = {id: text for id, text in headlines.items() if all(id in coding for coding in by_machine.values())}
        if not shared:
            raise WirecoderError("a ballot needs stories that are in --editors FILE, and in --machine FILE if given")
        write_ballot(shared, [*by_editors.values(), *by_machine.values()], sys.stdout)
        return

    judged = Panel(read_verdicts(verdicts or []))
    scores = [
        *(judged.score(name, "editors", coding) for name, coding in by_editors.items()),
        *(judged.score(name, "machine", coding) for name, coding in by_machine.items()),
        *(judged.score(name, "judge", coding) for name, coding in judged.judges.items()),
    ]
    for each in scores:
        if each.unjudged:
            remark(f"No judge ruled on {each.unjudged:,} of the codes in {each.name}, so they count as wrong.")
    if as_json:
        print_json_lines([{"standings": scores, "majority": judged.majority}])
    else:
        print(scores_table(scores))
