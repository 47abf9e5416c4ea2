"""IPTC 7901, as dpa, Keystone-SDA and KNA send it.

Many stories share a keyword, and a kill names a message's number, so the id is the number and the day.
"""

import logging
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import filterfalse, takewhile

from wirecoder.domain.validation.publication import notice_fields
from wirecoder.domain.validation.values import Fields, Status
from wirecoder.formats.editors_notes import MONTHS, embargo_in, is_note, order_in
from wirecoder.formats.syntax.teleprinter import Transmission, paragraphs, teleprinter_codec, trailer_time

log = logging.getLogger(__name__)

_HEADER = re.compile(
    r"(?P<source>[A-Za-z]{1,8})(?P<number>[0-9]{1,6}) ++\S ++(?P<category>\S{1,8})(?: ++[0-9]{1,6}\b)?"
    r"(?P<optional>[^\r\n]*+)(?P<keywords>.*)",
    re.DOTALL,
)
_TRAILER = re.compile(
    r"\b([0-9]{2})([0-9]{2})([0-9]{2})(?: *+([A-Z]{2,4})(?= ++\w))?? ++(\w{3,4})\.? ++([0-9]{4}|[0-9]{2})\b"
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names}
_OWN_ID = re.compile(r"(\S+)#([0-9]{1,4})\s*$")
"""KNA ends the header with an id and a version."""
_DPA_NUMBER = re.compile(r"\b(dpa) ([0-9]{1,6})\s*$")
"""dpa numbers a story once for all its services, and its kills give that number."""
_LABEL = re.compile(r"By [A-Z]|By dpa|Von [A-Z]|\(.*\)$")
_NOT_FOR_PUBLICATION = re.compile(r"(?i)#+ ?(?:dpa[ -])?(?:notebook|notizblock)|the following .{,30} not .{,9}for publ")
_TOP_LINES, _NOTEBOOK_LINES = 10, 40


def _read(message: Transmission) -> Iterator[Fields]:
    header = _HEADER.match(message.header)
    assert header is not None
    sent = _time(message.trailer)
    story = list(takewhile(lambda line: not _NOT_FOR_PUBLICATION.match(line), message.lines))
    top, text = _top_and_text(story)
    notes = [*top, *text[:2], *message.lines[len(story) :][:_NOTEBOOK_LINES], *header["keywords"].split("/")]
    numbered = _DPA_NUMBER.search(header["optional"])
    source, number = (numbered[1], int(numbered[2])) if numbered else (header["source"].lower(), int(header["number"]))
    own = _OWN_ID.search(header["optional"])
    story_id = f"iptc7901:{own[1]}" if own else _id(source, number, sent, message.trailer)

    if status := order_in([*top, *text[:1]]):
        named = _ids_named(" ".join([*top, *text[:2]]), source, number, sent, message.trailer)
        yield from _notices([story_id] if own else named, status, story_id, sent)
        return
    lines = [line for line in top if not is_note(line) and not _LABEL.match(line)]
    yield {
        "id": story_id,
        "version": int(own[2]) if own else 1,
        "published": sent,
        "embargo_until": embargo_in(notes, sent),
        # Lines in capitals are labels such as "1ST LEAD", unless there are no others.
        "headline": " ".join([line for line in lines if not line.isupper()] or lines[-1:]),
        "body": "\n".join([*filterfalse(is_note, text[:2]), *text[2:]]),
        "desk": header["category"].lower(),
        "source": source,
        "slug": header["keywords"],
        "codes": [f"category/{header['category'].lower()}"],
    }


def _notices(about: list[str], status: Status, own_id: str, sent: datetime | None) -> Iterator[Fields]:
    if not about:
        log.warning("Story %r says that another is %s, but not its number, so no story was changed.", own_id, status)
        yield {"id": own_id, "published": sent, "status": "withheld", "codes": []}
    for story_id in about:
        yield notice_fields(story_id, {"status": status}, sent)


def _ids_named(text: str, source: str, own_number: int, sent: datetime | None, trailer: str) -> list[str]:
    """Only the first that is named: a later one may be the substitute. A higher number is from the day before."""
    numbers = (int(each) for each in re.findall(rf"(?i)\b{source} ?([0-9]{{1,6}})\b", text))
    if (number := next((each for each in numbers if each != own_number), None)) is None:
        return []
    return [_id(source, number, sent - timedelta(days=1) if sent and number > own_number else sent, trailer)]


def _id(source: str, number: int, sent: datetime | None, trailer: str) -> str:
    """The month and year are optional, so with no whole date the trailer's day has to do."""
    return f"iptc7901:{sent.date() if sent else trailer.strip()[:2]}:{source}{number}"


def _time(trailer: str) -> datetime | None:
    """From `DDhhmm [ZONE] MMM YY`."""
    found = _TRAILER.search(trailer)
    if not found or not (month := _MONTH_NUMBERS.get(found[5].lower())):
        return None
    return trailer_time(int(found[6]), month, int(found[1]), int(found[2]), int(found[3]), found[4])


def _top_and_text(lines: list[str]) -> tuple[list[str], list[str]]:
    """The lines above the story, of which the last ends in "=", and its paragraphs."""
    first = next((number for number, line in enumerate(lines) if line), 0)
    last = next((number for number, line in enumerate(lines[:_TOP_LINES]) if line.endswith("=")), first)
    top = (" ".join(line.rstrip("=").split()) for line in lines[: last + 1])
    return list(filter(None, top)), [each for each in paragraphs(lines[last + 1 :]) if each.strip("* ")]


IPTC_7901 = teleprinter_codec("IPTC 7901", lambda header: _HEADER.match(header) is not None, _read, ".iptc")
