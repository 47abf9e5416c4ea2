"""Follows a path of `--field`, such as `data.parts.0.text`, through a record."""

from typing import Any

from wirecoder.domain.validation.values import by_field_name, field_name
from wirecoder.formats.code_lists.marks import is_ours


def has_path(record: dict[str, Any], path: str) -> bool:
    return bool(follow(record, path)[0])


def follow(record: dict[str, Any], path: str) -> tuple[list[Any], bool]:
    """Every value at a path, and whether the path crossed a list, where a key is looked up in each entry."""
    if not path:
        return [], False
    if whole := _step(record, path):
        return whole, False
    found: list[Any] = [record]
    in_list = False
    for key in path.replace("[", ".").replace("]", "").split("."):
        if key not in ("", "*", "$"):
            in_list = in_list or any(isinstance(outer, list) for outer in found)
            found = [value for outer in found for value in _step(outer, key)]
    return found, in_list


def _step(outer: object, key: str) -> list[Any]:
    if isinstance(outer, list):
        if key.isdecimal():
            return outer[int(key) : int(key) + 1]
        entries = [entry for entry in outer if not is_ours(entry)]
        return [value for entry in entries for value in _step(entry, key)] if entries else [[]]
    if not isinstance(outer, dict):
        return []
    if key in outer:
        return [outer[key]]
    named = by_field_name(outer)
    return [named[field_name(key)]] if field_name(key) in named else []
