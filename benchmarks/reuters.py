"""Build reuters-wire and reuters-modapte from the 22 SGML files of Reuters-21578, Distribution 1.0.

Text and codes are by Reuters Ltd. and Carnegie Group, compiled by David D. Lewis, and are free for research use only.
"""

import argparse
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from benchmarks.corpus import write_lines
from wirecoder import CodedStory

SCHEMES = {"TOPICS": "topic", "PLACES": "place", "PEOPLE": "person", "ORGS": "org", "EXCHANGES": "exchange"}
FILES = 22
PARTS = ("train", "test")


@dataclass(frozen=True)
class Item:
    """`part` is the LEWISSPLIT attribute, and `topics` says whether indexers gave the story topics: YES, NO, BYPASS."""

    story: CodedStory
    part: str
    topics: str


def read_items(sgml: str) -> Iterator[Item]:
    # The files are too regular to need an SGML parser, and hold control characters that XML parsers refuse.
    for tag, content in re.findall(r"<REUTERS (.*?)>(.*?)</REUTERS>", sgml, re.DOTALL):
        attributes = dict(re.findall(r'(\w+)="(.*?)"', tag))
        unprocessed = '<TEXT TYPE="UNPROC">' in content
        body = _text("TEXT", content) if unprocessed else f"{_text('DATELINE', content)} {_text('BODY', content)}"
        story = CodedStory(
            id=f"reuters-{attributes['NEWID']}",
            headline=_text("TITLE", content),
            body=body.strip(),
            published=_time(_text("DATE", content)),
            codes=[
                f"{scheme}/{code}"
                for element, scheme in SCHEMES.items()
                for code in dict.fromkeys(re.findall(r"<D>(.*?)</D>", _text(element, content)))
            ],
        )
        yield Item(story, attributes["LEWISSPLIT"].lower(), attributes["TOPICS"])


def _text(element: str, content: str) -> str:
    found = re.search(rf"<{element}\b[^>]*>(.*?)</{element}>", content, re.DOTALL)
    return html.unescape(found[1]).strip() if found else ""


def _time(date: str) -> datetime | None:
    try:
        return datetime.strptime(date.partition(".")[0], "%d-%b-%Y %H:%M:%S").replace(tzinfo=UTC)
    except ValueError:
        return None


def wire(items: list[Item]) -> dict[str, list[CodedStory]]:
    """Every story that has a code in any scheme."""
    coded = [item for item in items if item.story.codes and item.topics != "BYPASS"]
    return {part: [item.story for item in coded if item.part == part] for part in PARTS}


def modapte(items: list[Item]) -> dict[str, list[CodedStory]]:
    """The split that papers report, kept to the topics that occur on both of its sides."""
    sides = {part: [item.story for item in items if item.part == part and item.topics == "YES"] for part in PARTS}
    train, test = ({code for story in side for code in story.codes} for side in sides.values())
    topics = {code for code in train & test if code.startswith("topic/")}
    return {
        part: [replace(story, codes=codes) for story in side if (codes := [c for c in story.codes if c in topics])]
        for part, side in sides.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reuters", description=__doc__)
    parser.add_argument("sgml", type=Path, help="the folder that holds reut2-000.sgm to reut2-021.sgm")
    parser.add_argument("corpora", type=Path, help="where to write the two corpora")
    arguments = parser.parse_args()
    files = sorted(arguments.sgml.glob("reut2-*.sgm"))
    if len(files) != FILES:
        parser.error(f"{arguments.sgml} has {len(files)} files named reut2-*.sgm, not {FILES}")
    items = [item for file in files for item in read_items(file.read_text(encoding="latin-1"))]
    for name, parts in (("reuters-wire", wire(items)), ("reuters-modapte", modapte(items))):
        for part, stories in parts.items():
            print(write_lines(arguments.corpora / name / f"{part}.jsonl.gz", stories), f"{len(stories):,} stories")


if __name__ == "__main__":
    main()
