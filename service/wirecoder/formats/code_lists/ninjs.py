"""Codes in ninjs. All go among the subjects, as no other kind of concept can say who gave it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from wirecoder.domain.messages import AssignedCode
from wirecoder.domain.validation.values import by_field_name, scalar
from wirecoder.formats.code_lists import objects
from wirecoder.formats.code_lists.marks import as_uri, creator_of, is_ours, is_uri, parts_of, percent
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.objects import Put

_SINCE_VERSION_2 = frozenset({
    "headlines", "bodies", "descriptions", "places", "people", "organisations", "events", "objects", "genres", "by",
})  # fmt: skip
_WITHOUT_CREATOR = re.compile(r"(?:1\.[0-4]|2\.0)(?![0-9])")
"""The versions whose schemas allow a subject no `creator` and no `confidence`."""


def code_list(record: dict[str, Any], code_of: Callable[[dict[str, Any]], str]) -> CodeList:
    item = by_field_name(record)
    if "codes" in item:  # They are read in place of its subjects.
        return objects.code_list(record, objects.NATIVE)
    standard = item.get("$standard") or item.get("standard")
    version = scalar(standard.get("version")) if isinstance(standard, dict) else ""
    name = _subjects_name(item, version)
    key = objects.key_in(record, name) or name
    subjects = record.get(key) or []
    if not isinstance(subjects, list):
        return objects.code_list(record, ())
    ours = {at: code_of(subject) for at, subject in enumerate(subjects) if is_ours(subject)}

    def puts(codes: Sequence[AssignedCode]) -> list[Put]:
        new = [subject_for(assigned, is_version_1=name == "subject") for assigned in codes]
        if _WITHOUT_CREATOR.match(version):
            for subject in new:
                subject["rel"] = f"{subject.pop('creator')};confidence={subject.pop('confidence')}"
        return [Put(record, key, new, ours.keys())] if new or ours else []

    return CodeList(list(filter(None, ours.values())), puts)


def _subjects_name(item: dict[str, Any], version: str) -> str:
    """The list that the item has, or else the one of its version. Few items state that, so their shape must tell."""
    if present := [name for name in ("subject", "subjects") if name in item]:
        return next(filter(item.get, present), present[0])
    is_version_1 = version.startswith("1") if version else _SINCE_VERSION_2.isdisjoint(item)
    return "subject" if is_version_1 else "subjects"


def subject_for(assigned: AssignedCode, *, is_version_1: bool = False) -> dict[str, Any]:
    if is_version_1:
        scheme, local = parts_of(assigned.code)
        identifiers: dict[str, str | None] = (
            {"scheme": scheme, "code": local} if is_uri(scheme) else {"code": assigned.code}
        )
    else:
        identifiers = {"uri": as_uri(assigned.code), "literal": assigned.code}
    marks = {"name": assigned.label, "rel": "about", "creator": creator_of(assigned), "confidence": percent(assigned)}
    return {key: value for key, value in {**identifiers, **marks}.items() if value is not None}
