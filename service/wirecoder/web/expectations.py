"""Turns msgspec's account of a faulty request into a sentence that says what was expected."""

import re
from typing import Any

from msgspec import ValidationError, inspect

_PLACE = re.compile(r"(.*?)(?: - at `(?:key` in `)?\$(.*)`)?", re.DOTALL)
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_FIELD = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)

_PLAIN: dict[type, str] = {
    inspect.BoolType: "true or false",
    inspect.DateType: "a date such as 2024-03-01",
    inspect.DateTimeType: "a time such as 2024-03-01T09:00:00Z",
    inspect.StructType: "a JSON object",
    inspect.DictType: "a JSON object",
}


def explained(error: ValidationError, expected: Any) -> str:
    """`expected` is the type that the request failed to be. A struct's own checks keep their own words."""
    place = _PLACE.fullmatch(str(error))
    assert place
    fault, path = place[1], place[2] or ""
    name, kind = _find(path, inspect.type_info(expected))
    within = f" in {name}" if path else ""
    if error.__cause__:
        return f"{fault} ({name})" if path else fault
    if field := _FIELD.fullmatch(fault):
        is_missing = field[1] == "missing required"
        return f"{field[2]} is missing{within}" if is_missing else f"there is no field {field[2]!r:.80}{within}"
    return f"{name} must be {_described(kind)}"


def _find(path: str, kind: inspect.Type) -> tuple[str, inspect.Type]:
    """What to call the value at a path such as `[0].codes`, and its type."""
    names = []
    for field, index in _STEP.findall(path):
        kind = _bare(kind)
        if isinstance(kind, inspect.StructType):
            kind = next((each.type for each in kind.fields if each.encode_name == field), inspect.AnyType())
        elif isinstance(kind, inspect.TupleType):
            kind = kind.item_types[int(index)]
        else:
            kind = getattr(kind, "item_type", inspect.AnyType())
        names.append(field or f"item {int(index) + 1}")
    return " of ".join(reversed(names)) or "the request", kind


def _bare(kind: inspect.Type) -> inspect.Type:
    """Without its description, or its leave to be null."""
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
    return kind


def _described(kind: inspect.Type) -> str:
    match kind := _bare(kind):
        case inspect.IntType():
            return f"a whole number{_range(kind.ge, kind.le)}"
        case inspect.FloatType():
            return f"a number{_range(kind.ge, kind.le)}"
        case inspect.StrType():
            return f"text{_range(kind.min_length, kind.max_length, ' characters')}"
        case inspect.CollectionType():
            return f"a list{_range(kind.min_length, kind.max_length, ' items')}"
        case inspect.TupleType():
            return f"a list of {len(kind.item_types)} items"
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
    return _PLAIN.get(type(kind), "as schemas/openapi.json describes it")


def _range(least: float | None, most: float | None, unit: str = "") -> str:
    if least is None:
        return "" if most is None else f" of at most {most:,}{unit}"
    if most is None:
        return f" of {least:,} or more{unit}"
    return f" {'of' if unit else 'from'} {least:,} to {most:,}{unit}"
