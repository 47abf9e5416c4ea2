"""Makes an item of each row or JSON object in one file."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from wirecoder.domain.messages import ORIGIN_FIELDS, CodedStory
from wirecoder.domain.validation.publication import agency_status, latest_end, strictest
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import (
    Fields,
    by_field_name,
    field_name,
    flag_or_none,
    is_blank,
    scalar,
)
from wirecoder.formats import cms
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.records.cells import Cell, Cells, flag_in
from wirecoder.formats.records.layout import Layout, layout_of
from wirecoder.formats.report import Report
from wirecoder.support import clock

GUESSED_DATE = "published_is_a_guess"
"""Marks an item whose date was under some other name, and so is no reason to refuse it."""

NOT_ANNOTATED = "that nobody has annotated"

NATIVE_KEYS = frozenset(CodedStory.__struct_fields__)
_PLAIN_FIELDS = ("id", "version", "language", "replaces", *ORIGIN_FIELDS)
_MOST_LAYOUTS = 256
_ZERO_DATE = re.compile(r"0000-00-00")
"""MySQL's, which WordPress gives a draft."""
_ZONE_IN_HEADING = re.compile(r"\(((?!GMT|UTC)[A-Z]{1,3}[TZ]|(?:GMT|UTC)[-+][0-9:]+)\)$")
_WITHOUT_ZONE = re.compile(r"(?i)(?![0-9.]+$)(?!.*:.*[-+])[^()]*[0-9](?: ?[ap]m)?")

Values = Callable[[str, str], Any]
"""Gives a record's value under a `field_name`, and is told which field that is for."""


class RecordReader:
    def __init__(self, format_name: str, mapping: FieldMapping, report: Report, *, needs_codes: bool) -> None:
        self.format_name = format_name
        self._mapping, self._report, self._needs_codes = mapping, report, needs_codes
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._code_rank: int | None = None

    @cached_property
    def unmapped(self) -> "RecordReader":
        """For an object that has none of the mapping's paths, and so keeps its usual fields."""
        ignoring = replace(self._mapping, rules=tuple(rule for rule in self._mapping.rules if not rule.path))
        if ignoring == self._mapping:
            return self
        return RecordReader(self.format_name, ignoring, self._report, needs_codes=self._needs_codes)

    def layout(self, written: Mapping[str, str]) -> Layout:
        """Reports it too."""
        layout = layout_of(written, self._mapping, self._code_rank)
        if self._code_rank is None:
            self._code_rank = layout.code_rank
        self._report.found(self.format_name, layout.sources(), [written[name] for name in layout.unused])
        return layout

    def read_object(self, record: dict[str, Any]) -> Iterator[Fields]:
        if (layout := self._layouts.get(keys := tuple(record))) is None:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[keys] = self.layout({field_name(key): key for key in keys if field_name(key)})
        if record.keys() <= NATIVE_KEYS and not self._mapping.rules:
            yield self._native(record)
        else:
            named = by_field_name(record)
            yield from self.read(layout, lambda name, field: named[name])

    def read(self, layout: Layout, value: Values, *, dates: tuple[str, ...] = ("published",)) -> Iterator[Fields]:
        """Yields nothing for a record that is no story. A date under one of the names in `dates` must be readable."""
        names = layout.names
        if not self._is_story(layout, value):
            return
        fields: Fields = {field: value(names[field][0], field) for field in _PLAIN_FIELDS if field in names}
        if names.get("language") == ["lang"]:
            fields["language"] = scalar(fields["language"])
        for field in ("headline", "body"):
            if field in names:
                fields |= _text(field, [value(name, field) for name in names[field]], names[field][0])
        holds = self._statuses(layout, value)
        for name in names.get("published", ()):
            date = value(name, "published")
            if flag_or_none(date) is None and not _ZERO_DATE.match(scalar(date)):
                fields |= {"published": date} if name in dates else {"published": date, GUESSED_DATE: True}
                break
        if holds:
            fields["status"] = next(status for status in holds if agency_status(status) == strictest(*holds))
        if embargoes := _embargoes(layout, value):
            fields["embargo_until"] = latest_end(embargoes)
        yield fields | self._codes(layout, value, fields) if self._needs_codes else fields

    def _native(self, record: dict[str, Any]) -> Fields:
        """A story in the service's own form is held to the same rules as in a message."""
        if "status" in record:
            record["status"] = cms.status_of(record["status"], self._mapping)
        return record

    def _is_story(self, layout: Layout, value: Values) -> bool:
        """Reports a record that is not."""
        if "type" in layout.names:
            return cms.is_story(scalar(value(layout.names["type"][0], "type")), self._mapping, self._report)
        if "answer" in layout.names and (answer := value("answer", "answer")) in ("reject", "ignore"):
            self._report.skip(f"with the answer {answer!r}")
        elif layout.is_label_studios and self._needs_codes and not scalar(value("annotationid", "cell")):
            self._report.skip(NOT_ANNOTATED)
        else:
            return True
        return False

    def _statuses(self, layout: Layout, value: Values) -> list[object]:
        """What each field says that can hold a story."""

        def given(field: str) -> list[object]:
            values = (value(name, field) for name in layout.names.get(field, ()))
            return [each for each in values if not is_blank(each) and each != ""]

        statuses = [cms.status_of(value(name, "status"), self._mapping) for name in layout.names.get("status", ())]
        statuses += ["draft" for each in given("draft") if flag_or_none(each) is not False]
        statuses += ["unpublished" for each in given("public") if flag_or_none(each) is False]
        statuses += ["private" for each in given("private") if flag_or_none(each)]
        # A `state` may as well be Ohio, so only a word that is known counts.
        statuses += [word for word in map(scalar, given("state")) if cms.is_known_to_be_private(word)]
        return statuses + [cms.PROTECTED for _ in given("password")]

    def _codes(self, layout: Layout, value: Values, fields: Fields) -> Fields:
        if layout.schemes:
            cells = [Cell(layout.written[name], it, value(name, "codes")) for name, it in layout.schemes.items()]
            if layout.has_plain_code_names and all(flag_in(cell.value) is not None for cell in cells):
                return {"codes": Cells(cells, _unused_cells(layout, value, "unused"))}
            return {"codes": Cells(list(map(_one_choice, cells)) if layout.is_label_studios else cells)}
        is_mapped = any(rule.field == "codes" for rule in self._mapping.rules)
        maps_text = any(rule.field in ("headline", "body") for rule in self._mapping.rules)
        if is_mapped or self._code_rank == 0 or not (maps_text or fields.get("headline") or fields.get("body")):
            return {}
        return {"codes": Cells([], _unused_cells(layout, value, "cell"))}


def _unused_cells(layout: Layout, value: Values, field: str) -> list[Cell]:
    cells = (Cell(layout.written[name], "", value(name, field)) for name in layout.may_be_codes())
    return [cell for cell in cells if cell.value not in ("", "0", 0)]


def _one_choice(cell: Cell) -> Cell:
    """Label Studio writes several choices as JSON, so any other text is one code, whatever commas it has."""
    is_one = isinstance(cell.value, str) and not cell.value.startswith(("{", "["))
    return cell._replace(value=[cell.value]) if is_one else cell


def _embargoes(layout: Layout, value: Values) -> list[object]:
    embargoes: list[object] = []
    for name in layout.names.get("embargo_until", ()):
        end, zone = value(name, "embargo_until"), _ZONE_IN_HEADING.search(layout.written[name])
        if zone and _WITHOUT_ZONE.fullmatch(scalar(end)):
            end = f"{end}{' 00:00' * (':' not in end)} {zone[1]}"
        embargoes.append(None if _ZERO_DATE.match(scalar(end)) else end)
    # A release date may as well be a film's, so it counts only while it lies ahead, read either way round.
    for name in layout.names.get("release", ()):
        times = (time_or_none(value(name, "release"), day_first=order) for order in (True, False))
        embargoes += [time for time in times if time and clock.milliseconds(time) > clock.now()]
    return embargoes


def _text(field: str, values: list[object], first_name: str) -> Fields:
    """The first that is not blank. Under another name than the native one, what is not text is some other field."""
    texts = values if first_name == field else [value for value in values if isinstance(value, str)]
    return {field: next((text for text in texts if scalar(text)), texts[0])} if texts else {}
