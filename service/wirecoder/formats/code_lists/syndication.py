"""Codes in RSS and Atom: each a `category` of the item or entry."""

from collections.abc import Callable

from wirecoder.domain.messages import AssignedCode
from wirecoder.formats.code_lists import elements
from wirecoder.formats.code_lists.elements import Step, foreign_marks, is_ours
from wirecoder.formats.code_lists.marks import parts_of
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.xml import Tag
from wirecoder.formats.syntax.xml import Element, find_all, name_of


def code_list(item: Element, code_of: Callable[[Element], str]) -> CodeList:
    ours = [(category, code_of(category)) for category in find_all(item, "category") if is_ours(category)]
    tag_for = _atom_category if name_of(item) == "entry" else _rss_category
    return elements.code_list(item, [Step("category")], ours, lambda codes: list(map(tag_for, codes)))


def _rss_category(assigned: AssignedCode) -> Tag:
    scheme, term = parts_of(assigned.code)
    return Tag("category", {"domain": scheme, **foreign_marks(assigned)}, term)


def _atom_category(assigned: AssignedCode) -> Tag:
    scheme, term = parts_of(assigned.code)
    return Tag("category", {"scheme": scheme, "term": term, "label": assigned.label, **foreign_marks(assigned)})
