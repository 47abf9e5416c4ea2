"""Times as feeds, spreadsheets and people write them."""

import re
from datetime import UTC, date, datetime, timedelta

from wirecoder.support import clock
from wirecoder.support.errors import BadInput

_LONGEST = 64
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_YEAR_LAST = re.compile(r"\b(?<![-/.:])([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})\b")
_MAYBE_YEAR_FIRST = re.compile(r"(?<![-/.:0-9])([0-3][0-9])[-/年](0?[1-9]|1[0-2])[-/月]([0-2]?[0-9]|3[01])(?![0-9])")
_FIRST_CENTURY = re.compile(r"(?<![+0-9])(?<! -)00[0-9]{2}(?![0-9])")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Unambiguous abbreviations. CST, IST and BST each name several zones, so they are refused.
ZONE_HOURS = {
    "UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2,
    "EEST": 3, "SAST": 2, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5,
    "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8,
    "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}  # fmt: skip
# RFC 822 says which zone each of its names is, CST included.
_MAIL_DATE = re.compile(
    r"(?:[a-z]{3},\s*)?[0-9]{1,2}\s+[a-z]{3}\s+(?:[1-9][0-9])?[0-9]{2}\s+[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?\s+"
    r"(?:UT|GMT|[ECMP][SD]T|[-+][0-9]{4}(?:\s*\([^()]*\))?)",
    re.IGNORECASE,
)
_END_OF_DAY = re.compile(r"T24(?::?00){0,2}(?![0-9:.])")


class TooEarly(BadInput):
    """A time that was understood, but lies before the year 1."""


def read_time(value: object, *, day_first: bool | None = None) -> datetime | None:
    """In UTC, or None for a blank. A date such as 01/02/2024 is refused unless `day_first` says how to read it."""
    # Nearly every message's time is ISO 8601 in UTC, so that takes no further call.
    if type(value) is str and 20 <= len(value) <= _LONGEST and value[-1] == "Z":
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    try:
        moment = value if type(value) is datetime else _moment(value, day_first)
        if moment is None or moment.tzinfo is UTC:
            return moment
        return _in_utc(moment)
    except BadInput:
        raise
    except (ValueError, ArithmeticError):
        shown = f"{value!r:.{_LONGEST}}" if isinstance(value, str | float | date) else f"this {type(value).__name__}"
        raise BadInput(f"cannot read {shown} as a time; write it like 2024-01-31T09:00:00Z") from None


def time_or_none(value: object, *, day_first: bool | None = None) -> datetime | None:
    """For an agency's times, where an unfilled template is no reason to refuse the story."""
    if value is None or (type(value) is str and not value):
        return None
    try:
        return read_time(value, day_first=day_first)
    except BadInput:
        return None


def write_time(moment: datetime | None) -> str | None:
    """In UTC, such as 2024-01-31T09:00:00Z."""
    return _in_utc(moment).isoformat().replace("+00:00", "Z") if moment else None


def possible_orders(value: object) -> set[bool]:
    """The values of `day_first` that a date such as 31/01/2024 allows. Empty if the order does not matter."""
    found = isinstance(value, str) and len(value) <= _LONGEST and value[4:5] != "-" and _YEAR_LAST.search(value)
    if not found:
        return set()
    first, second = int(found[1]), int(found[3])
    if first == second and not _MAYBE_YEAR_FIRST.search(found[0]):
        return set()
    # Wherever dates are written with dots, the day comes first.
    if first > 12 or (found[2] == "." and second <= 12):
        return {True}
    return {False} if second > 12 else {True, False}


def _in_utc(moment: datetime) -> datetime:
    """Systems write an embargo with no end as the end of 9999 in their own zone. It must hold, though UTC lacks it."""
    try:
        return clock.in_zone(moment).astimezone(UTC)
    except OverflowError:
        if moment.year == 1:
            raise TooEarly(f"the time {moment.isoformat()} is before the year 1 in UTC: leave it out") from None
        return clock.moment(clock.LATEST)


def _moment(value: object, day_first: bool | None) -> datetime | None:
    if isinstance(value, str):
        return _from_text(value.strip(), day_first)
    if value is None or value != value:  # A data frame marks a blank as NaN.
        return None
    if isinstance(value, date):
        return datetime.fromisoformat(value.isoformat())
    if isinstance(value, int | float):
        return _from_text(str(value), day_first)
    raise ValueError


def _from_text(text: str, day_first: bool | None) -> datetime | None:
    if not text:
        return None
    if len(text) > _LONGEST:
        raise ValueError
    if text[4:5] != "-" and _NUMBER.fullmatch(text):
        return _from_number(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if _MAIL_DATE.fullmatch(text):
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text)
    if _END_OF_DAY.search(text):
        return datetime.fromisoformat(_END_OF_DAY.sub("T00", text)) + timedelta(days=1)
    # 24/01/05 may start with its year. Only a file that puts the month first, as in 03/14/24, rules that out.
    if day_first is not False and _MAYBE_YEAR_FIRST.search(text):
        raise BadInput(f"the date {text!r} is ambiguous: year first or last? Write it like 2024-01-31")
    orders = possible_orders(text)
    if len(orders) == 2 and day_first is None:
        raise BadInput(f"the date {text!r} is ambiguous: day or month first? Write it like 2024-01-31")
    if orders and day_first is not None and day_first not in orders:
        raise BadInput(f"the date {text!r} has its day and month the other way round from the file's other dates")
    return _from_free_text(text, orders == {True} or (len(orders) == 2 and bool(day_first)))


def _from_number(digits: str) -> datetime:
    """A spreadsheet's day count, a compact date, or Unix time in seconds or finer units, by the number of digits."""
    whole = digits.partition(".")[0]
    if len(whole) == 5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(digits) * 86400))
    if len(whole) in (8, 14):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    if len(whole) in (9, 10):
        return _UNIX_EPOCH + timedelta(seconds=float(digits))
    if len(whole) == 12 and whole.startswith(("19", "20")):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:]}")
    if len(whole) in (12, 13):
        return _UNIX_EPOCH + timedelta(milliseconds=int(whole))
    if len(whole) in (16, 19):
        return _UNIX_EPOCH + timedelta(microseconds=int(whole[:16]))
    raise ValueError


def _from_free_text(text: str, day_first: bool) -> datetime:
    from dateutil import parser

    text = " ".join(re.sub("[年月]", "-", text).replace("日", " ").split())
    # People mean GMT+2 as two hours ahead, and the parser would read it the POSIX way, as behind.
    text = re.sub(r"(GMT|UTC)(?=[-+][0-9])", "", text)
    # The parser fills a missing year, month or day from its default. If two defaults agree, none was missing.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
    )
    if one != other:
        raise ValueError
    # The parser takes the year 0001 for 01, and so for 2001.
    if str(one.year) not in text and f"{one.year % 100:04}" in _FIRST_CENTURY.findall(text):
        return one.replace(year=one.year % 100)
    return one


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in ZONE_HOURS:
        raise BadInput(f"the time zone {name} is unknown or ambiguous; write its offset, such as +01:00")
    return int(ZONE_HOURS[name] * 3600)
