"""The named types of an Avro schema and of those that it refers to, from which one whole schema is put together."""

import json
from collections.abc import Callable
from typing import Any

from wirecoder.domain.registered_schema import RegisteredSchema

Node = dict[str, Any]

_NAMED = ("record", "error", "enum", "fixed")
_UNNAMED = ("null", "boolean", "int", "long", "float", "double", "bytes", "string", "array", "map")


class AvroTypes:
    """Within it, a type is a full name, a list for a union, or a `Node`. Only `_named` holds the named ones' nodes."""

    def __init__(self, registered: RegisteredSchema) -> None:
        self._named: dict[str, Node] = {}
        for reference in registered.all_references():
            self._collect(json.loads(reference.schema.text), "")
        self.root = self._collect(json.loads(registered.text), "")

    def add_field(self, field: Node) -> None:
        """To the outermost record, or to each in the outermost union. It replaces any field of the same name."""
        field = field | {"type": self._collect(field["type"], "")}
        for branch in self.root if isinstance(self.root, list) else [self.root]:
            if isinstance(branch, str) and "fields" in (record := self._named[branch]):
                record["fields"] = [*(it for it in record["fields"] if it["name"] != field["name"]), field]

    def schema(self, change: Callable[[Node], Node] = dict) -> Any:
        """Each named type is defined where it is first used. Every node goes through `change`."""
        defined = set()

        def expand(kind: Any) -> Any:
            if isinstance(kind, list):
                return list(map(expand, kind))
            if isinstance(kind, str):
                if kind in defined:
                    return kind
                defined.add(kind)
                kind = self._named[kind]
            node = change(_with_parts(kind, expand))
            return node["type"] if len(node) == 1 else node

        return expand(self.root)

    def is_recursive(self) -> bool:
        """Raises `ValueError` for an array whose items take no bytes, since a few bytes could then fill the memory."""
        entered: dict[str, bool | None] = {}
        found = False

        def takes_bytes(kind: Any) -> bool:
            nonlocal found
            if isinstance(kind, str):
                if kind not in entered:
                    entered[kind] = None
                    entered[kind] = takes_bytes(self._named[kind])
                found = found or entered[kind] is None
                return entered[kind] is not False
            parts = [takes_bytes(part) for part in _parts(kind)]
            if isinstance(kind, list):
                return True
            if kind["type"] == "array" and not any(parts):
                raise ValueError("it has an array of items that hold nothing")
            return any(parts) if "fields" in kind else kind["type"] != "null" and kind.get("size") != 0

        takes_bytes(self.root)
        return found

    def _collect(self, kind: Any, namespace: str) -> Any:
        if isinstance(kind, list):
            return [self._collect(branch, namespace) for branch in kind]
        if isinstance(kind, str):
            return {"type": kind} if kind in _UNNAMED else _full_name(kind, namespace)
        if kind["type"] in _UNNAMED:
            return _with_parts(kind, lambda part: self._collect(part, namespace))
        if kind["type"] not in _NAMED:
            return self._collect(kind["type"], namespace)
        name = _full_name(kind["name"], kind.get("namespace", namespace))
        inner, _, short = name.rpartition(".")
        self._named[name] = _with_parts(kind, lambda part: self._collect(part, inner))
        self._named[name] |= {"name": short, "namespace": inner}
        return name


def _full_name(name: str, namespace: str | None) -> str:
    return f"{namespace}.{name}" if namespace and "." not in name else name


def _parts(kind: Node | list[Any]) -> list[Any]:
    if isinstance(kind, list):
        return kind
    return [field["type"] for field in kind.get("fields", ())] + [kind[it] for it in ("items", "values") if it in kind]


def _with_parts(node: Node, change: Callable[[Any], Any]) -> Node:
    if "fields" in node:
        return node | {"fields": [field | {"type": change(field["type"])} for field in node["fields"]]}
    return node | {key: change(node[key]) for key in ("items", "values") if key in node}
