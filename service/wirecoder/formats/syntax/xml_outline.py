"""Many paths into one element, for the price of few: the children at each path are listed only once."""

from collections.abc import Sequence
from functools import cache

from wirecoder.formats.syntax.xml import Element, first_value, name_of

_Children = dict[str, list[Element]]
"""By name, each in the document's order."""


class Outline(dict[str, _Children]):
    """Gives what `find_all`, `find` and `value_at` would. As a dict, it has the children at each path looked into.

    Paths are remembered for ever, so none may come from a message.
    """

    def __init__(self, element: Element) -> None:
        self.element = element

    def __missing__(self, path: str) -> _Children:
        children = self[path] = {}
        for parent in self.find_all(path) if path else [self.element]:
            for child in parent:
                children.setdefault(name_of(child), []).append(child)
        return children

    def find_all(self, path: str) -> Sequence[Element]:
        parent, name, _ = _parts(path)
        return self[parent].get(name, ())

    def find(self, path: str) -> Element | None:
        return found[0] if (found := self.find_all(path)) else None

    def value_at(self, path: str) -> str:
        parent, name, attribute = _parts(path)
        return first_value(found, attribute) if (found := self[parent].get(name)) else ""


@cache
def _parts(path: str) -> tuple[str, str, str]:
    path, _, attribute = path.partition("@")
    parent, _, name = path.rpartition("/")
    return parent, name, attribute
