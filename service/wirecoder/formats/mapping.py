"""Where a story's fields lie in a feed or a table that has its own names for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from wirecoder.domain.messages import ORIGIN_TEXTS, CodedStory
from wirecoder.domain.validation.values import Fields, Status, read_codes, read_status, read_text, scalar, with_scheme
from wirecoder.formats.paths import follow, has_path
from wirecoder.formats.records.cells import Cell, Cells
from wirecoder.support.errors import BadInput, WirecoderError

_FIELDS = CodedStory.__struct_fields__
_MAY_REPEAT = ("headline", "body", "codes")
_SETTINGS = ("items", "empty_embargo", "separator", "dates", "usable", "post_types", "encoding", "deletes")
_SEPARATORS = {"none": "", "space": " ", "tab": "\t"}
_DELETES: dict[str, Status] = {"": "withheld", "hold": "withheld", "kill": "canceled"}
_DAY_FIRST = {"": None, "day-first": True, "month-first": False}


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

    separator: str | None = None
    """What stands between the codes in a file's cells, or "" if each cell is one code."""

    day_first: bool | None = None

    usable: frozenset[str] = frozenset()
    """A file's or a table's own statuses that mean "published", case-folded."""

    post_types: frozenset[str] = frozenset()

    encoding: str = ""
    """Of teleprinter messages, which cannot declare theirs."""

    deleted_status: Status = _DELETES[""]
    """Of a story whose row has left its table. Tables are also purged and reloaded, and a kill cannot be undone."""

    @classmethod
    def parse(cls, pairs: Sequence[str]) -> Self:
        """From settings such as `headline=data.title`, `codes.place=Countries` or `items=results`."""
        rules: list[Rule] = []
        settings: dict[str, list[str]] = {name: [] for name in _SETTINGS}
        for pair in pairs:
            name, equals, path = (part.strip() for part in pair.partition("="))
            field, _, scheme = name.partition(".")
            field = field.lower().replace("-", "_")
            if not equals:
                raise WirecoderError(f"a field mapping looks like headline=data.title, not {pair!r}")
            if field in settings:
                settings[field].append(path)
            elif field not in _FIELDS or (scheme and field != "codes"):
                known = ", ".join((*_FIELDS, "codes.SCHEME", *_SETTINGS))
                raise WirecoderError(f"cannot map {name!r}; the choices are {known}")
            elif field not in _MAY_REPEAT and any(rule.field == field for rule in rules):
                raise WirecoderError(f"{field} is mapped twice")
            else:
                rules.append(Rule(field, path, scheme))
        last = {name: values[-1] if values else "" for name, values in settings.items()}
        if last["empty_embargo"] not in ("", "ignore"):
            raise WirecoderError(f"empty_embargo takes only ignore, not {last['empty_embargo']!r}")
        if last["dates"] not in _DAY_FIRST:
            raise WirecoderError(f"dates takes day-first or month-first, not {last['dates']!r}")
        if last["deletes"] not in _DELETES:
            raise WirecoderError(f"deletes takes hold or kill, not {last['deletes']!r}")
        if any(read_status(status) == "canceled" for status in _words(settings["usable"])):
            raise WirecoderError("a status that kills a story cannot be made usable")
        try:
            b"\0".decode(last["encoding"] or "ascii")
        except (LookupError, UnicodeError):
            raise WirecoderError(f"encoding takes one such as utf-8 or iso-8859-2, not {last['encoding']!r}") from None
        return cls(
            tuple(rules),
            last["items"],
            ignore_empty_embargo=bool(last["empty_embargo"]),
            separator=_SEPARATORS.get(last["separator"], last["separator"]) if settings["separator"] else None,
            day_first=_DAY_FIRST[last["dates"]],
            usable=_words(settings["usable"]),
            post_types=_words(settings["post_types"]),
            encoding=last["encoding"],
            deleted_status=_DELETES[last["deletes"]],
        )

    def unwrap(self, document: dict[str, Any]) -> list[Any] | None:
        """The stories at `items`, or None if this is not such a wrapper."""
        found, _ = follow(document, self.items)
        return found or None

    def within(self, key: str, inner: object) -> Self:
        """For `inner`, which an envelope holds under `key`. A path may start at either of the two."""
        if isinstance(inner, dict) and key in inner:
            return self

        def shortened(path: str) -> str:
            first, _, rest = path.lstrip("$.").partition(".")
            return rest if first == key else path

        rules = tuple(replace(rule, path=shortened(rule.path) or rule.path) for rule in self.rules)
        return replace(self, rules=rules, items=shortened(self.items))

    def found_only_in(self, envelope: dict[str, Any], inner: dict[str, Any]) -> dict[str, Any]:
        """The single values that paths find in an envelope and not in what it holds, each under its whole path."""
        found = {rule.path: follow(envelope, rule.path)[0] for rule in self.rules if not has_path(inner, rule.path)}
        return {path: values[0] for path, values in found.items() if len(values) == 1 and scalar(values[0])}

    def fields_in(self, record: dict[str, Any], *, as_cells: bool = False) -> Fields:
        """The mapped fields that a record has. Several texts are joined, and several lists of codes.

        With `as_cells` the codes are left unread, for the rest of their file to show how.
        """
        fields: Fields = {}
        cells: list[Cell] = []
        for rule in self.rules:
            found, in_list = follow(record, rule.path)
            if not found:
                continue
            if rule.field == "codes":
                # Each entry of a list is one code, whatever commas it has.
                whole = dict | str if in_list else dict
                values = [[value] if isinstance(value, whole) else value for value in found]
                cells += [Cell(rule.path, rule.scheme, value) for value in values]
            elif rule.field == "agency_codes":
                fields[rule.field] = found[0] if len(found) == 1 and not in_list else _flat(found)
            elif rule.field in ORIGIN_TEXTS:
                fields[rule.field] = _flat(found)
            elif rule.field in _MAY_REPEAT:
                texts = [fields.get(rule.field), *(read_text(value, rule.field) for value in _flat(found))]
                fields[rule.field] = "\n".join(filter(None, texts))
            elif len(found) > 1:
                raise BadInput(f"{rule.path} leads to {len(found)} values, and {rule.field} takes one")
            else:
                fields[rule.field] = found[0]
        if cells:
            fields["codes"] = Cells(cells) if as_cells else _codes(cells)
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


def _words(values: list[str]) -> frozenset[str]:
    return frozenset(word.strip().casefold() for value in values for word in value.split(",")) - {""}


def _codes(cells: list[Cell]) -> list[str]:
    return [with_scheme(scheme, it) if scheme else it for _, scheme, value in cells for it in read_codes(value)]


def _flat(values: list[Any]) -> list[Any]:
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]
