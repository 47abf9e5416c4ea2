"""ANPA 1312, as AP, Kyodo and AAP send it.

It has no ids. Every lead of a story repeats its keyword, so the id is the keyword and the filing date.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import filterfalse, takewhile

from wirecoder.domain.validation.publication import NoEnd, notice_fields
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.editors_notes import embargo_in, is_note, order_in
from wirecoder.formats.syntax.teleprinter import Transmission, paragraphs, teleprinter_codec, trailer_time
from wirecoder.support.errors import BadInput

_HEADER = re.compile(
    r"(?P<number>[A-Za-z][0-9]{1,6})[^\r\n]*+\s++"
    r"(?P<priority>\S) (?P<category>[^\s\x11-\x14]{1,3})[\x11-\x14]{0,2}\s++"
    r"(?P<keyword>\S++)(?P<version>[^\r\n]*?)\s(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})(?: ++[0-9]*+)?\s*+"
)
_TRAILER_DATE = re.compile(r"(?<![0-9:])([0-9]{2})-([0-9]{2})-([0-9]{4}|[0-9]{2})\b")
_TRAILER_TIME = re.compile(r"\b([0-9]{2})[:-]?([0-9]{2})(?:[:-][0-9]{2})?(?: ?([A-Z]{3,4}))?\b")
_TIME_THEN_DAY = re.compile(r"([0-9]{2}:[0-9]{2})-(?=[0-9]{2}-)")
"""Kyodo's trailer. It puts the day first, there and in the header."""
_CYCLE = re.compile(r"(?i)^(?:bc|am|pm|ap)-")
_REFERENCE = re.compile(r"\b[A-Za-z][0-9]{3,4}\b")
_LEAD = re.compile(r"(?i)\b(?:([0-9]{1,3})(?:st|nd|rd|th|d)-? ?)?(?:Ld|Lead)(?:-?Writethru)?(?![a-z])")
_ADVANCE = re.compile(r"(?i)\b(?:HFR|Hold for|Adv(?:ance)?(?![a-z])|Embargo)")
_PART = re.compile(r"(?i)(?<![a-z])(?:add|take|sub|insert|advisory|corrective|clarification)\b|(?:st|nd|rd|th)Add")
_AFTER_A_KILL = re.compile(
    r"""\b(?:
        (?:story|version|lead|[a-z][0-9]{3,4}),?\s(?:(?:that|which)\s)?(?:was\s|has\sbeen\s)?(?:killed|eliminated)
      | (?:killed|eliminated)\s(?:story|version|lead) | substitute\sstory
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SUBSTITUTE = ":substitute"
_CREDIT = re.compile(r"(?:By|BY) [A-Z]|AP (?:Photo|Graphic|Video)|(?:The )?Associated Press$")
_ADVANCE_PRIORITIES = ("a", "s")
_NOTES_WITHIN = 12


def _read(message: Transmission) -> Iterator[Fields]:
    if not (header := _HEADER.fullmatch(message.header)):
        raise BadInput("the header is not ANPA 1312's: a number, then a priority, category, keyword and filing date")
    filed, sent = _dates(int(header["month"]), int(header["day"]), message.trailer)
    keyword, versions, lines = _keyword(header["keyword"], message.lines)
    versions = [_REFERENCE.sub("", each).strip().upper() for each in (header["version"], *versions)]
    top, text = _top_and_text(lines)
    notes = [*top, *text[:2]][:_NOTES_WITHIN]
    day = filed.isoformat() if filed else f"{header['month']:0>2}-{header['day']:0>2}"
    story_id = f"anpa:{day}:{keyword}"
    version = " ".join(versions)

    embargo = embargo_in(notes, sent)
    if "RELEASE" in versions:
        yield notice_fields(story_id, {"status": "usable", "embargo_until": embargo}, sent)
        return
    if status := order_in([*(_LEAD.sub("", each) for each in versions), *notes]):
        yield notice_fields(story_id, {"status": status}, sent)
        # It may mean the story's substitute, or a story from before midnight. Since it may not, those are only held.
        yesterdays = [f"anpa:{filed - timedelta(days=1)}:{keyword}"] if filed else []
        for other in (*yesterdays, *(each + _SUBSTITUTE for each in (story_id, *yesterdays))):
            yield notice_fields(other, {"status": "withheld"}, sent)
        return

    if embargo is None and (_ADVANCE.search(version) or header["priority"].lower() in _ADVANCE_PRIORITIES):
        embargo = NoEnd("its header marks it as an advance, and no note gives the time")
    # A kill is final for its id, so the story that stands in for a killed one needs another.
    if "ADVISORY" not in version and any(is_note(line) and _AFTER_A_KILL.search(line) for line in notes):
        story_id += _SUBSTITUTE
    # These do not take the place of the story, and AP gives all its alerts one keyword.
    elif _PART.search(version) or "newsalert" in keyword:
        story_id += f":{header['number']}"
    words = [line for line in top if not is_note(line) and not _CREDIT.match(line)]
    lead = _LEAD.search(version)
    yield {
        "id": story_id,
        "version": int(lead[1] or 1) + 1 if lead else 1,
        "published": sent,
        "revised": sent,
        "embargo_until": embargo,
        "headline": words[0] if words else "",
        "body": "\n".join([*filterfalse(is_note, text[:2]), *text[2:]] or words[1:]),
        "desk": header["category"].lower(),
        "slug": header["keyword"],
        "byline": next((line for line in top if line.startswith(("By ", "BY "))), None),
        "codes": [f"category/{header['category'].lower()}"],
    }


def _dates(month: int, day: int, trailer: str) -> tuple[date | None, datetime | None]:
    """The filing date, whose year only the optional trailer gives, and the time of sending."""
    trailer, is_day_first = _TIME_THEN_DAY.subn(r"\1 ", trailer)
    if not (found := _TRAILER_DATE.search(trailer)):
        return None, None
    if is_day_first or month > 12:
        month, day = day, month
    first, second, year = map(int, found.groups())
    if is_day_first or first > 12 or (second, first) == (month, day):
        first, second = second, first
    if (start := trailer_time(year, first, second)) is None:
        return None, None
    clock = _TRAILER_TIME.search(trailer.replace(found[0], " "))
    hour, minute, zone = (int(clock[1]), int(clock[2]), clock[3]) if clock else (0, 0, None)
    # The filing date is local, so at the new year it can be in another year than the trailer.
    filed = trailer_time(start.year + ((month, first) == (1, 12)) - ((month, first) == (12, 1)), month, day)
    return filed.date() if filed else None, trailer_time(year, first, second, hour, minute, zone)


def _keyword(short: str, lines: list[str]) -> tuple[str, list[str], list[str]]:
    """The header cuts the keyword short, and the text repeats it whole. Also what follows it, and the other lines."""

    def folded(keyword: str) -> str:
        return re.sub(r"[\W_]", "", _CYCLE.sub("", keyword.strip())).lower()

    for number, line in enumerate(lines[:3]):
        whole, *versions = _bare(line.rpartition("< ^")[2]).split(",")
        if (_CYCLE.match(whole) or whole == short) and folded(whole).startswith(folded(short)):
            return folded(whole)[:200], [each.strip() for each in versions[:5]], lines[:number] + lines[number + 1 :]
    return folded(short), [], lines


def _top_and_text(lines: list[str]) -> tuple[list[str], list[str]]:
    """The lines above the story, and its paragraphs. The first paragraph is indented."""
    lines = lines[next((number for number, line in enumerate(lines) if line), 0) :]
    is_marked = bool(lines) and lines[0].startswith("^")
    top = list(takewhile(lambda line: line.startswith("^") if is_marked else not line[:1].isspace(), lines))
    if not is_marked and (len(top) == len(lines) or len(top) > _NOTES_WITHIN):
        top = top[:1]
    text = paragraphs(f" {line[1:]}" if line.startswith("^") else line for line in lines[len(top) :])
    return list(filter(None, map(_bare, top))), list(filter(None, map(_bare, text)))


def _bare(line: str) -> str:
    """Without the typesetter's marks for bold and for the end of a line."""
    return " ".join(line.lstrip("^ ").rstrip("<=+ ").split())


ANPA = teleprinter_codec("ANPA 1312", lambda header: True, _read, ".anpa")
"""It takes any header that IPTC 7901, which must follow it in the registry, does not, and says what is wrong."""
