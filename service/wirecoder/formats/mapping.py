"""Where a story's fields lie in a feed or a table that has its own names for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from wirecoder.domain.messages import CodedStory
from wirecoder.domain.validation.values import Fields, by_field_name, field_name, read_codes, read_text, with_scheme
from wirecoder.support.errors import BadInput, WirecoderError

_FIELDS = CodedStory.__struct_fields__
_MAY_REPEAT = ("headline", "body", "codes")


@dataclass(frozen=True)
class Rule:
    """`field` is at `path`: a column's name, or keys and list positions joined by dots. With no path it is ignored."""

    field: str
    path: str
    scheme: str = ""


@dataclass(frozen=True)
class FieldMapping:
    """A field with no rule keeps its usual name. `items` is the path to the list of stories within a wrapper."""

    rules: tuple[Rule, ...] = ()
    items: str = ""
    ignore_empty_embargo: bool = False

    @classmethod
    def parse(cls, pairs: Sequence[str]) -> Self:
        """From settings such as `headline=data.title`, `codes.place=Countries` or `items=results`."""
        rules: list[Rule] = []
        items, ignore_empty_embargo = "", False
        for pair in pairs:
            name, equals, path = (part.strip() for part in pair.partition("="))
            field, _, scheme = name.partition(".")
            field = field.lower().replace("-", "_")
            if not equals:
                raise WirecoderError(f"a field mapping looks like headline=data.title, not {pair!r}")
            if field == "items":
                items = path
            elif (field, path) == ("empty_embargo", "ignore"):
                ignore_empty_embargo = True
            elif field not in _FIELDS or (scheme and field != "codes"):
                known = ", ".join((*_FIELDS, "codes.SCHEME", "items", "empty_embargo=ignore"))
                raise WirecoderError(f"cannot map {name!r}; the choices are {known}")
            elif field not in _MAY_REPEAT and any(rule.field == field for rule in rules):
                raise WirecoderError(f"{field} is mapped twice")
            else:
                rules.append(Rule(field, path, scheme))
        return cls(tuple(rules), items, ignore_empty_embargo)

    def unwrap(self, document: dict[str, Any]) -> list[Any] | None:
        """The stories at `items`, or None if this is not such a wrapper."""
        found, _ = _follow(document, self.items)
        return _flat(found) if found else None

    def fields_in(self, record: dict[str, Any]) -> Fields:
        """The mapped fields that a record has. Several texts are joined, and several lists of codes."""
        fields: Fields = {}
        for rule in self.rules:
            found, in_list = _follow(record, rule.path)
            if not found:
                continue
            if rule.field == "codes":
                # Each entry of a list is one code, whatever commas it has.
                whole = dict | str if in_list else dict
                codes = [code for value in found for code in read_codes([value] if isinstance(value, whole) else value)]
                scoped = [with_scheme(rule.scheme, code) for code in codes] if rule.scheme else codes
                fields["codes"] = fields.get("codes", []) + scoped
            elif rule.field in _MAY_REPEAT:
                texts = [fields.get(rule.field), *(read_text(value, rule.field) for value in _flat(found))]
                fields[rule.field] = "\n".join(filter(None, texts))
            elif len(found) > 1:
                raise BadInput(f"{rule.path} leads to {len(found)} values, and {rule.field} takes one")
            else:
                fields[rule.field] = found[0]
        return fields

    def overlay(self, usual: Fields, mapped: Fields) -> Fields:
        """Adds the mapped fields to the usual ones. A field with a rule is left out if its path led nowhere."""
        with_rule = {rule.field for rule in self.rules}
        return {field: value for field, value in usual.items() if field not in with_rule} | mapped

    def without_ignored(self, fields: Fields) -> Fields:
        """Drops the fields whose rule has no path, such as `status=`."""
        if not self.rules:
            return fields
        ignored = {rule.field for rule in self.rules if not rule.path}
        return {field: value for field, value in fields.items() if field not in ignored}


def has_path(record: dict[str, Any], path: str) -> bool:
    return bool(_follow(record, path)[0])


def _follow(record: dict[str, Any], path: str) -> tuple[list[Any], bool]:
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
        return [value for entry in outer for value in _step(entry, key)] if outer else [[]]
    if not isinstance(outer, dict):
        return []
    if key in outer:
        return [outer[key]]
    named = by_field_name(outer)
    return [named[field_name(key)]] if field_name(key) in named else []


def _flat(values: list[Any]) -> list[Any]:
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]
