"""Where a story's fields lie in a feed or a table that has its own names for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from wirecoder.errors import BadInput, WirecoderError
from wirecoder.feeds.values import Fields, by_field_name, field_name, read_codes, read_text, with_scheme
from wirecoder.messages import CodedStory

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
        found = _follow(document, self.items)
        return _flat(found) if found else None

    def fields_in(self, record: dict[str, Any]) -> Fields:
        """The mapped fields that a record has. Several texts are joined, and several lists of codes."""
        fields: Fields = {}
        for rule in self.rules:
            if not (found := _follow(record, rule.path)):
                continue
            if rule.field == "codes":
                codes = [code for value in found for code in read_codes([value] if isinstance(value, dict) else value)]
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
        """A field that has a rule is taken from nowhere else."""
        ruled = {rule.field for rule in self.rules}
        return {field: value for field, value in usual.items() if field not in ruled} | mapped


def _follow(record: dict[str, Any], path: str) -> list[Any]:
    """Every value at a path. A key that meets a list is looked up in each of its entries."""
    if not path:
        return []
    if whole := _step(record, path):
        return whole
    found: list[Any] = [record]
    for key in path.replace("[", ".").replace("]", "").split("."):
        if key not in ("", "*", "$"):
            found = [value for outer in found for value in _step(outer, key)]
    return found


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
