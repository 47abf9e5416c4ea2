"""Codes in NITF: each a `tobject.subject`, whose reference number must be an XML name token."""

import re
from collections.abc import Callable, Sequence

from wirecoder.domain.messages import AssignedCode
from wirecoder.domain.newscodes import uri_of
from wirecoder.formats.code_lists import elements
from wirecoder.formats.code_lists.elements import ID_PREFIX, Step, foreign_marks, is_ours
from wirecoder.formats.code_lists.marks import PREFIX, creator_of, parts_of, percent, subject_level
from wirecoder.formats.interface import CodeList
from wirecoder.formats.splicing.xml import Tag
from wirecoder.formats.syntax.xml import Element, attribute, find_all

_PATH = (Step("head", ()), Step("tobject", ("title", "meta")), Step("tobject.subject", ("tobject.property",)))
_NAME_BY_LEVEL = ("tobject.subject.type", "tobject.subject.matter", "tobject.subject.detail")

_NOT_IN_TOKEN = re.compile("[^A-Za-z0-9._:À-ÖØ-öø-ÿ-]|_(?=x)")
_ESCAPE = re.compile(r"_x([0-9A-F]{4,5})_")


def code_list(nitf: Element, code_of: Callable[[Element], str]) -> CodeList:
    def tags(codes: Sequence[AssignedCode]) -> list[Tag]:
        has_namespaces = _allows_other_namespaces(nitf)
        return [
            Tag("tobject.subject", _subject(each) | (foreign_marks(each) if has_namespaces else _marks_as_id(each, at)))
            for at, each in enumerate(codes, 1)
        ]

    ours = [(each, code_of(each)) for each in find_all(nitf, "head/tobject/tobject.subject") if is_ours(each)]
    return elements.code_list(nitf, _PATH, ours, tags)


def unescaped(token: str) -> str:
    """`Jo_x0020_Doe` is `Jo Doe`, by the rule with which SQL/XML puts any text into a name."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), token) if "_x" in token else token


def _subject(assigned: AssignedCode) -> dict[str, str | None]:
    code = assigned.code
    owner, local = code.split(":", 1) if uri_of(code) else parts_of(code)
    return {
        "tobject.subject.ipr": "IPTC" if owner == "subj" else owner,
        "tobject.subject.refnum": _NOT_IN_TOKEN.sub(lambda found: f"_x{ord(found[0]):04X}_", local if owner else code),
        _NAME_BY_LEVEL[subject_level(code)]: assigned.label,
    }


def _allows_other_namespaces(nitf: Element) -> bool:
    """Only the XML Schema of version 3.6 does."""
    version = attribute(nitf, "version")
    return not nitf.getroottree().docinfo.doctype and (not version or "3.6" in version)


def _marks_as_id(assigned: AssignedCode, number: int) -> dict[str, str | None]:
    """Such as `wirecoder.machine.97.1`. The `id` is the one attribute that every version leaves free."""
    return {"id": f"{ID_PREFIX}{creator_of(assigned).removeprefix(PREFIX)}.{percent(assigned)}.{number}"}
