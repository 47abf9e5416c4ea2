"""A panel's files: the blank ballot, the judges' verdicts, and the machine's assignments."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import msgspec

from wirecoder.analysis.panel import Coding, Verdict
from wirecoder.domain.messages import Assignment
from wirecoder.domain.validation.values import read_codes, read_flag
from wirecoder.formats.codecs.spreadsheets import codes_cell, read_cell, table_in
from wirecoder.formats.files import opened
from wirecoder.formats.syntax.json import json_documents
from wirecoder.formats.syntax.table import Row, escape_cell, rows_of
from wirecoder.support.errors import BadInput

_STORY = ("storyid", "story", "id")
_CODES = ("codes", "code")
_OTHERS = ("verdict", "judge", "headline")


def write_ballot(headlines: Mapping[str, str], codings: Collection[Coding], file: TextIO) -> None:
    """A row for each code that anyone gave to each of these stories, sorted so as not to show who gave it."""
    writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(["story_id", "headline", "code", "verdict"])
    for story, headline in sorted(headlines.items()):
        for code in sorted({code for coding in codings for code in coding.get(story, ())}):
            writer.writerow(map(escape_cell, [story, headline, codes_cell([code]), ""]))


def read_verdicts(paths: Iterable[Path]) -> list[Verdict]:
    """Where a table has no column of judges, the file's name is the judge's, or its path if files share the name."""
    files = {path.resolve(): path for path in paths}.values()
    name_counts = Counter(_normalised_name(path.stem) for path in files)
    judges = {path: path.stem if name_counts[_normalised_name(path.stem)] == 1 else str(path) for path in files}
    return [verdict for path, judge in judges.items() for verdict in _verdicts_in(path, judge)]


def _verdicts_in(path: Path, default_judge: str) -> list[Verdict]:
    with opened(path) as (stream, position):
        rows = rows_of(table_in(stream, position), _header_score, "story_id and code columns")
        verdicts = [verdict for row in rows if (verdict := _verdict(row, default_judge))]
    if not verdicts:
        raise BadInput(f"{path} holds no verdicts", "empty")
    return verdicts


def read_machine_codes(path: Path) -> dict[str, list[str]]:
    """The model's own codes for the highest version of each story, from what `classify` or `tail` printed."""
    with opened(path) as (stream, position):
        try:
            assignments = [msgspec.convert(document, Assignment) for document in json_documents(stream, position)]
        except msgspec.ValidationError as error:
            raise BadInput(f"not an assignment as `wirecoder classify` prints it: {error}") from None
    withdrawn = {each.story_id for each in assignments if each.status == "withdrawn"}
    return {
        assignment.story_id: [each.code for each in assignment.codes if each.by == "model"]
        for assignment in sorted(assignments, key=lambda assignment: assignment.story_version)
        if assignment.story_id not in withdrawn
    }


def _header_score(names: set[str]) -> int:
    return 0 if names.isdisjoint(_STORY) or names.isdisjoint(_CODES) else len(names & {*_STORY, *_CODES, *_OTHERS})


def _normalised_name(judge: str) -> str:
    """Folds case and spacing. A name typed in two ways would count as two judges, and change the majority."""
    return " ".join(normalize("NFKC", judge).casefold().split()).rstrip(".")


def _verdict(row: Row, default_judge: str) -> Verdict | None:
    if "verdict" not in row and "codes" not in row:
        raise BadInput("a table with a code column needs a verdict column; one that lists right codes calls them codes")
    story = read_cell(next(row[name] for name in _STORY if name in row), "id")
    codes = frozenset(read_codes(read_cell(next(row[name] for name in _CODES if name in row), "codes")))
    judge, answer = _normalised_name(row.get("judge", default_judge)), row.get("verdict", "yes").strip()
    if not answer:
        return None
    if not story or not judge:
        raise BadInput(f"the row names no {'judge' if story else 'story'}")
    return Verdict(story, judge, right=codes) if read_flag(answer, "a verdict") else Verdict(story, judge, wrong=codes)
