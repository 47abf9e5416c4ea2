"""Derives an Avro, a Protobuf and a JSON schema from a message type, so that each message is defined once.

A `Literal` becomes a string, not an enum: a new value would otherwise break the consumers that have the old schema.
Protobuf's fields are numbered in order, so a type may gain fields only at its end, and with defaults.
"""

import textwrap
from typing import Any

import msgspec
from msgspec import inspect

_PACKAGE = "wirecoder"

_SCALARS: dict[type, tuple[str, str]] = {
    inspect.StrType: ("string", "string"),
    inspect.LiteralType: ("string", "string"),
    inspect.IntType: ("long", "int64"),
    inspect.FloatType: ("double", "double"),
    inspect.BoolType: ("boolean", "bool"),
}
"""Avro's name and Protobuf's."""


def avro_schema(kind: type) -> dict[str, Any]:
    defined: set[type] = set()

    def type_of(info: Any) -> Any:
        if present := _unless_none(info):
            return ["null", type_of(present)]
        if isinstance(info, inspect.CollectionType):
            return {"type": "array", "items": type_of(info.item_type)}
        if not isinstance(info, inspect.StructType):
            return _SCALARS[type(info)][0]
        if info.cls in defined:
            return info.cls.__name__
        defined.add(info.cls)
        fields = [{"name": it.name, "type": type_of(it.type), **_default(it)} for it in info.fields]
        name = {"name": info.cls.__name__, "namespace": _PACKAGE}
        return {"type": "record", **name, "doc": _description(info.cls), "fields": fields}

    return dict(type_of(inspect.type_info(kind)))


def _default(field: inspect.Field) -> dict[str, Any]:
    if field.required:
        return {}
    return {"default": field.default_factory() if callable(field.default_factory) else field.default}


def protobuf_schema(kind: type) -> str:
    """The text of a `.proto` file, in which `kind` is the first message."""
    messages: list[Any] = [inspect.type_info(kind)]

    def type_of(info: Any) -> str:
        if present := _unless_none(info):
            return type_of(present) if isinstance(present, inspect.StructType) else f"optional {type_of(present)}"
        if isinstance(info, inspect.CollectionType):
            return f"repeated {type_of(info.item_type)}"
        if not isinstance(info, inspect.StructType):
            return _SCALARS[type(info)][1]
        if all(info.cls is not each.cls for each in messages):
            messages.append(info)
        return info.cls.__name__

    lines = ['syntax = "proto3";', "", f"package {_PACKAGE};"]
    for message in messages:  # The list grows as the types of fields are met.
        comment = textwrap.wrap(_description(message.cls), 120, initial_indent="// ", subsequent_indent="// ")
        fields = [f"  {type_of(it.type)} {it.name} = {number};" for number, it in enumerate(message.fields, 1)]
        lines += ["", *comment, f"message {message.cls.__name__} {{", *fields, "}"]
    return "\n".join(lines) + "\n"


def json_schema(kind: type) -> dict[str, Any]:
    definitions = json_definitions("#/$defs", kind)
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **definitions.pop(kind.__name__)}
    return schema | {"$defs": definitions} if definitions else schema


def json_definitions(pointer: str, *kinds: type) -> dict[str, Any]:
    _, definitions = msgspec.json.schema_components(kinds, ref_template=pointer + "/{name}")
    for definition in definitions.values():
        definition["description"] = _on_one_line(definition.get("description"))
    return definitions


def _description(kind: type) -> str:
    return _on_one_line(kind.__doc__)


def _on_one_line(docstring: str | None) -> str:
    """Python versions differ in how they indent a docstring."""
    return " ".join((docstring or "").split())


def _unless_none(info: inspect.Type) -> inspect.Type | None:
    """The `X` of `X | None`."""
    if not isinstance(info, inspect.UnionType):
        return None
    [present] = (each for each in info.types if not isinstance(each, inspect.NoneType))
    return present
