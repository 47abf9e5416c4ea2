"""Converts an agency's version, status and embargo to the native fields. All codecs share these rules."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from wirecoder.domain.validation.times import possible_orders, read_time, time_or_none
from wirecoder.domain.validation.values import Fields, flag_or_none, read_status, read_version
from wirecoder.support.errors import BadInput

NO_END = object()
"""The `embargo_until` of an embargo whose end is missing or unreadable. It makes the story withheld."""

STATUS_NAMES = ("status", "pubstatus")
EMBARGO_NAMES = ("embargountil", "embargoeduntil", "embargoed", "embargo")

_BY_STRICTNESS = ("usable", "withheld", "canceled")


def status_fields(status: object, *, embargoed: bool, until: object) -> Fields:
    """`until` is ignored unless `embargoed`."""
    return {"status": read_status(status), "embargo_until": (time_or_none(until) or NO_END) if embargoed else None}


def status_and_embargo(named: Mapping[str, Any]) -> Fields:
    """The status and the embargo, where a record has them under any usual name. Of several, the strictest counts."""
    fields: Fields = {}
    if statuses := [read_status(named[name]) for name in STATUS_NAMES if name in named]:
        fields["status"] = max(statuses, key=_BY_STRICTNESS.index)
    if embargoes := [named[name] for name in EMBARGO_NAMES if name in named]:
        # `each == each` drops NaN and NaT, a data frame's blanks.
        given = [each for each in embargoes if flag_or_none(each) is not False and each == each]
        fields["embargo_until"] = _end_of(given) if given else None
    return fields


def _end_of(embargoes: list[object]) -> object:
    """The latest end among embargo values, each a yes or a time. `NO_END` if none is a time, or one is unreadable.

    A single date is left as written, since the rest of its file may show whether the day comes first.
    """
    ends = [each for each in embargoes if not flag_or_none(each)]
    if not ends or not all(possible_orders(end) or time_or_none(end) for end in ends):
        return NO_END
    return ends[0] if len(ends) == 1 else max(filter(None, map(read_time, ends)))


def version_fields(version: object, created: datetime | None) -> Fields:
    """A version that is not a number, as ninjs allows, cannot be ordered, so its time in Unix seconds replaces it.

    `revised` orders the copies of one version in an archive.
    """
    try:
        number = read_version(version)
    except BadInput:
        number = max(1, int(created.timestamp())) if created else 1
    return {"version": number, "published": created, "revised": created}
