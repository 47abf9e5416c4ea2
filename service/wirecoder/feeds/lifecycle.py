"""What the agency formats share: how their versions and embargoes become ours."""

from datetime import datetime

from wirecoder.errors import BadInput
from wirecoder.feeds.times import time_or_none
from wirecoder.feeds.values import Fields, read_status, read_version


def publication(status: object, *, embargoed: bool, until: object) -> Fields:
    """An embargo whose end is missing or unreadable holds the story until a later version lifts it."""
    known = read_status(status)
    end = time_or_none(until) if embargoed else None
    return {"status": "withheld" if embargoed and end is None and known == "usable" else known, "embargo_until": end}


def edition(version: object, created: datetime | None) -> Fields:
    """A version that is no number, as ninjs allows, has no order of its own: the time it was made stands in."""
    try:
        number = read_version(version)
    except BadInput:
        number = max(1, int(created.timestamp())) if created else 1
    return {"version": number, "published": created}
