"""Converts an agency's version, status and embargo to the native fields. All codecs share these rules."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal
from unicodedata import normalize

from wirecoder.domain.lifecycle import ANY_VERSION
from wirecoder.domain.validation.times import TooEarly, possible_orders, read_time, time_or_none
from wirecoder.domain.validation.values import Fields, Status, flag_or_none, read_status, read_version, scalar
from wirecoder.support import clock
from wirecoder.support.errors import BadInput

AgencyStatus = Status | Literal["embargoed"]
"""An `embargoed` story is usable once its embargo ends, with no further message."""


@dataclass(frozen=True)
class NoEnd:
    """The `embargo_until` of an embargo whose end is missing or unreadable. It makes the story withheld."""

    why: str


NO_END = NoEnd("none is given")

STATUS_NAMES = ("status", "pubstatus")

STATUS_IS_IMPLIED = "status_is_implied"
"""True in an item that is usable only because its format says so of one with no status."""

_EMBARGO_NAME = re.compile("embargo|sperrfrist|holduntil")
_ABOUT_AN_EMBARGO = re.compile("note|reason|comment|remark|text|type|kind|start|from|begin|zone|by$|id$|count")
_NO_EMBARGO = frozenset({"none", "no embargo", "not embargoed", "lifted", "expired", "immediate"})
_MIDNIGHT = re.compile(r"[T ]00:00(?::00)?$")
_TIME_OF_DAY = re.compile(r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[A-Za-z.]{1,4}){0,2}")

_UNIX_DAYS = range(10_000, 32_000)
"""Kafka Connect writes a date as days since 1970. As a spreadsheet's count, it would have ended by 1987."""

_BY_STRICTNESS = ("usable", "embargoed", "withheld", "canceled")
_EMBARGOED = re.compile(r"\s*(?:stat:)?embargo(?:ed)?\.?\s*", re.IGNORECASE)
_DOTTED_VERSION = re.compile(r"[vV]?([0-9]{1,9})(?:\.([0-9]{1,3}))?(?:\.([0-9]{1,3}))?(?:\.[0-9]{1,9})*")


@lru_cache(maxsize=1024)
def names_embargo(name: str) -> bool:
    """Whether a `field_name` holds an embargo or its end. Senders word it freely, and to miss one is to leak."""
    return _EMBARGO_NAME.search(name) is not None and _ABOUT_AN_EMBARGO.search(name) is None


def agency_status(value: object) -> AgencyStatus:
    status = read_status(value)
    return "embargoed" if status == "withheld" and _EMBARGOED.fullmatch(normalize("NFKC", str(value)[:64])) else status


def strictest(*statuses: object) -> AgencyStatus:
    return max(map(agency_status, statuses), key=_BY_STRICTNESS.index)


def status_fields(status: object, *, embargoed: bool, until: object) -> Fields:
    """`until` is ignored unless the story is `embargoed`, or its status says so."""
    is_implied, status = not status, agency_status(status)
    end = embargo_end(until) if embargoed or status == "embargoed" else None
    return {"status": status, "embargo_until": end, STATUS_IS_IMPLIED: is_implied}


def status_and_embargo(named: Mapping[str, Any]) -> Fields:
    """The status and the embargo, where a record has them under any usual name. Of several, the strictest counts."""
    fields: Fields = {}
    if statuses := [named[name] for name in STATUS_NAMES if name in named]:
        fields["status"] = strictest(*statuses)
    return fields | embargo_fields(named)


def embargo_fields(named: Mapping[str, Any]) -> Fields:
    """Empty if the record has no field for an embargo."""
    embargoes = [value for name, value in named.items() if names_embargo(name)]
    return {"embargo_until": latest_end(embargoes)} if embargoes else {}


def read_embargo(status: Status, until: object) -> tuple[Status, datetime | None]:
    """A story's status and the end of its embargo. If the end cannot be read, it is withheld.

    To refuse it instead would leave its earlier versions public.
    """
    end = embargo_end(until) if type(until) is datetime or _is_embargo(until) else None
    return ("withheld" if status == "usable" else status, None) if isinstance(end, NoEnd) else (status, end)


def why_endless(fields: Fields) -> str | None:
    """Why `read_embargo` withholds a story with these native fields, or None if it does not."""
    status, until = agency_status(fields.get("status")), fields.get("embargo_until")
    has_embargo = status == "embargoed" or (status == "usable" and _is_embargo(until))
    return end.why if has_embargo and isinstance(end := embargo_end(until), NoEnd) else None


def notice_fields(story_id: str, publication: Fields, issued: datetime | None) -> Fields:
    """For a message that holds, releases or kills another story, and does not say which version that has reached."""
    fields = {"id": story_id, "published": issued, "codes": [], **publication}
    return fields if publication["status"] == "canceled" else fields | {"version": ANY_VERSION}  # A kill needs none.


def version_fields(version: object, created: datetime | None) -> Fields:
    """ninjs allows any text as a version. 2.1 is a later copy of version 2, so it keeps its place among whole numbers.

    Other text cannot be ordered, so the item's time in Unix seconds replaces it.
    """
    dotted = _dotted(version)
    try:
        number = int(dotted[1]) if dotted else read_version(version)
    except BadInput:
        number = max(1, int(created.timestamp())) if created else 1
    return {"version": number, "published": created, "revised": revision_time(version, created) if dotted else created}


def revision_time(version: object, created: datetime | None) -> datetime | None:
    """Orders an archive's copies of one version. The .1 of 2.1 adds a second, for copies with one time or none."""
    if not ((dotted := _dotted(version)) and dotted[2]):
        return created
    return clock.moment((clock.milliseconds(created) if created else 0) + 1000 * int(dotted[2]) + int(dotted[3] or 0))


def _dotted(version: object) -> re.Match[str] | None:
    return _DOTTED_VERSION.fullmatch(str(version) if isinstance(version, float) else scalar(version))


def _is_embargo(value: Any) -> bool:
    # `value == value` drops NaN and NaT, a data frame's blanks.
    return flag_or_none(value) is not False and value == value and scalar(value).lower() not in _NO_EMBARGO


def embargo_end(until: object) -> datetime | NoEnd:
    if isinstance(until, NoEnd):
        return until
    if type(until) is int and until in _UNIX_DAYS:
        return clock.moment(until * 86_400_000)
    try:
        return NO_END if type(until) is not datetime and flag_or_none(until) else read_time(until) or NO_END
    except TooEarly:
        raise
    except BadInput as error:
        return NoEnd(str(error))


def latest_end(embargoes: list[object]) -> object:
    """Each is a no, a yes or a time. None if all are a no, and a `NoEnd` if none is a time, or one is unreadable.

    A single date is left as written, since the rest of its file may show whether the day comes first.
    """
    if not (given := list(filter(_is_embargo, embargoes))):
        return None
    written = [each for each in given if not flag_or_none(each)]
    if len(written) == 2:  # A day and a time of day may each have a field.
        day, time = sorted(map(scalar, written), key=lambda text: _TIME_OF_DAY.fullmatch(text) is not None)
        if day and _TIME_OF_DAY.fullmatch(time):
            written = [f"{_MIDNIGHT.sub('', day)} {time}"]
    if len(written) == 1 and (possible_orders(written[0]) or time_or_none(written[0])):
        return written[0]
    ends = list(map(embargo_end, written))
    times = [end for end in ends if isinstance(end, datetime)]
    return next((end for end in ends if isinstance(end, NoEnd)), max(times, default=NO_END))
