"""What the XML formats' lists of codes share."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from wirecoder.domain.messages import AssignedCode
from wirecoder.formats.code_lists.marks import PREFIX, creator_of, percent
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.xml import Insert, Remove, Tag
from wirecoder.formats.syntax.xml import Element, find, name_of

NAMESPACE = "urn:wirecoder"
ID_PREFIX = "wirecoder."

_CREATOR_ATTRIBUTES = ("creator", "AssignedBy", f"{{{NAMESPACE}}}creator")


class Step(NamedTuple):
    """An element, and the only siblings that its schema lets come before it. None lets any."""

    name: str
    follows: Collection[str] | None = None


def is_ours(element: Element) -> bool:
    has_creator = any(element.get(name, "").startswith(PREFIX) for name in _CREATOR_ATTRIBUTES)
    return has_creator or element.get("id", "").startswith(ID_PREFIX)


def foreign_marks(assigned: AssignedCode) -> dict[str, str | None]:
    """For an element that has no attributes of its own for them, but allows those of other namespaces."""
    return {
        "xmlns:wirecoder": NAMESPACE,
        "wirecoder:creator": creator_of(assigned),
        "wirecoder:confidence": str(percent(assigned)),
    }


def code_list(
    story: Element,
    path: Sequence[Step],
    ours: Iterable[tuple[Element, str]],
    tags: Callable[[Sequence[AssignedCode]], list[Tag]],
) -> CodeList:
    """`path` leads from the story to its codes. `ours` are the elements that wirecoder wrote, each with its code."""
    old = dict(ours)

    def edits(codes: Sequence[AssignedCode]) -> list[Insert | Remove]:
        return [*map(Remove, old), *([_insert(story, path, tags(codes), old)] if codes else [])]

    return CodeList(list(filter(None, old.values())), edits)


def _insert(parent: Element, path: Sequence[Step], tags: list[Tag], removed: Collection[Element]) -> Insert:
    """Makes the elements of the path that are missing."""
    step, *rest = path
    if rest and (child := find(parent, step.name)) is not None:
        return _insert(child, rest, tags, removed)
    for container in reversed(path[:-1]):
        tags = [Tag(container.name, {}, tags)]
    siblings = [child for child in parent.iterchildren("*") if child not in removed]
    if step.follows is not None:
        namespace = str(parent.tag).removesuffix(name_of(parent))
        earlier = {namespace + name for name in (*step.follows, step.name)}
        siblings = [child for child in siblings if child.tag in earlier]
    alike = [child for child in siblings if name_of(child) == step.name]
    return Insert(parent, (alike or siblings)[-1] if siblings else None, tags)
