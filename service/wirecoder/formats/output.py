"""Results in other people's formats: an assignment as ninjs, and coded stories as CSV."""

import csv
import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TextIO
from urllib.parse import quote

from wirecoder.domain.messages import AssignedCode, Assignment, CodedStory, Story
from wirecoder.domain.newscodes import uri_of
from wirecoder.domain.validation.values import split_codes
from wirecoder.formats.ninjs import OWN_ID_ROLE
from wirecoder.formats.tables import guard

_STANDARD = {"name": "ninjs", "version": "3.1", "schema": "http://www.iptc.org/std/ninjs/ninjs-schema_3.1.json"}
_CREATORS = {"model": "wirecoder:machine", "derived": "wirecoder:ancestor", "editor": "editor"}
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?:[\w.~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})+(?:#[\w.~:@/?-]*)?", re.ASCII)


def as_ninjs(assignment: Assignment, story: Story) -> dict[str, Any]:
    """A partial ninjs 3.1 item: the story's identity, status and codes, to be merged with the item itself.

    The schema allows no fields of our own, so a code's words and neighbours are left out.
    """
    story_id = assignment.story_id
    withdrawn = assignment.status == "withdrawn"
    # An embargo is told by its end alone: no later message would lift a `withheld`.
    withheld = story.status == "withheld" or (assignment.held and story.embargo_until is None)
    item = {
        "uri": story_id if _URI.fullmatch(story_id) else f"urn:wirecoder:story:{quote(story_id, safe='')}",
        "standard": dict(_STANDARD),
        "representationType": "partial",
        "version": str(assignment.story_version),
        "versionCreated": _time(story.published),
        "pubStatus": "canceled" if withdrawn else "withheld" if withheld else "usable",
        "embargoedUntil": _time(story.embargo_until),
        "language": story.language,
        "altIds": [
            {"role": OWN_ID_ROLE, "value": story_id},
            {"role": "wirecoder:assignment", "value": assignment.assignment_id},
        ],
        "edNote": f"Not coded: {assignment.reason}" if assignment.status == "abstained" else None,
    }
    return {key: value for key, value in item.items() if value} | {"subjects": list(map(_subject, assignment.codes))}


def write_csv(stories: Iterable[CodedStory], file: TextIO) -> None:
    """Open `file` with `newline=""`. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    # Every cell is quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of one.
    writer = csv.DictWriter(file, CodedStory.__struct_fields__, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for story in stories:
        cells = {
            "id": story.id,
            "version": str(story.version),
            "headline": story.headline,
            "body": story.body,
            "published": _time(story.published),
            "language": story.language,
            "status": story.status,
            "embargo_until": _time(story.embargo_until),
            "replaces": story.replaces,
            "codes": codes_cell(story.codes),
        }
        writer.writerow({column: guard(cell or "") for column, cell in cells.items()})


def _subject(assigned: AssignedCode) -> dict[str, Any]:
    code = assigned.code
    uri = uri_of(code) or (code if "://" in code or code.startswith("urn:") else "")
    subject = {
        "uri": uri if _URI.fullmatch(uri) else None,
        "literal": code,
        "name": assigned.label,
        "rel": "about",
        "creator": _CREATORS[assigned.by],
        "confidence": min(100, max(0, round(100 * assigned.confidence))),
    }
    return {key: value for key, value in subject.items() if value is not None}


def _time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z") if moment else None


def codes_cell(codes: list[str]) -> str:
    """Parted by bars, which no spreadsheet splits at; as a JSON list if a code's own marks would cut it in two."""
    joined = "|".join(codes)
    return joined if split_codes(joined) == codes else json.dumps(codes, ensure_ascii=False)
