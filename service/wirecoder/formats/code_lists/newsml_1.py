"""Codes in NewsML 1: each in a `SubjectCode` of the item's outermost component."""

from collections.abc import Callable, Iterator

from wirecoder.domain.messages import AssignedCode
from wirecoder.formats.code_lists import elements
from wirecoder.formats.code_lists.elements import Step, is_ours
from wirecoder.formats.code_lists.marks import creator_of, percent, subject_level
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.xml import Tag
from wirecoder.formats.syntax.xml import Element, name_of

_BY_LEVEL = ("Subject", "SubjectMatter", "SubjectDetail")

_BEFORE_DESCRIPTION = (
    "Comment", "Catalog", "TopicSet", "Role", "BasisForChoice", "NewsLines", "AdministrativeMetadata", "RightsMetadata",
)  # fmt: skip
_PATH = (
    Step("NewsComponent"),
    Step("DescriptiveMetadata", _BEFORE_DESCRIPTION),
    Step("SubjectCode", ("Catalog", "Language", "Genre")),
)


def code_list(item: Element, code_of: Callable[[Element], str]) -> CodeList:
    ours = [(_with_own_container(subject), code_of(subject)) for subject in subjects_in(item) if is_ours(subject)]
    return elements.code_list(item, _PATH, ours, lambda codes: list(map(_subject_code, codes)))


def subjects_in(item: Element) -> Iterator[Element]:
    return item.iter(*(f"{{*}}{name}" for name in _BY_LEVEL))


def _with_own_container(subject: Element) -> Element:
    parent = subject.getparent()
    return parent if parent is not None and name_of(parent) == "SubjectCode" and len(parent) == 1 else subject


def _subject_code(assigned: AssignedCode) -> Tag:
    attributes = {
        "FormalName": assigned.code.removeprefix("subj:"),
        "AssignedBy": creator_of(assigned),
        "Confidence": str(percent(assigned)),
    }
    return Tag("SubjectCode", {}, [Tag(_BY_LEVEL[subject_level(assigned.code)], attributes)])
