"""Adds and removes XML elements."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from wirecoder.formats.splicing import Replacement, replaced
from wirecoder.formats.syntax.xml import Element
from wirecoder.support.errors import BadInput

_QUOTED = r""""[^"]*+"|'[^']*+'"""
_MARKUP = re.compile(
    rf"""<!--.*?--> | <!\[CDATA\[.*?]]> | <\?.*?\?> | <!(?:[^>\["']++|{_QUOTED})*+[>\[]
       | <(?P<name>[^\s/>]*+)(?:[^>"']++|{_QUOTED})*+>""",
    re.DOTALL | re.VERBOSE,
)
"""All that starts with `<` in well-formed XML. An end tag has an empty `name`, and what is no tag has none."""

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_BY_BOM = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}


class Tag(NamedTuple):
    """A new element, in the namespace of its parent. Attributes with no value are left out."""

    name: str
    attributes: Mapping[str, str | None]
    content: "str | Sequence[Tag]" = ""

    def written(self, prefix: str) -> str:
        name, content = prefix + self.name, self.content
        attributes = "".join(f' {key}="{_escaped(value)}"' for key, value in self.attributes.items() if value)
        inner = _escaped(content) if isinstance(content, str) else "".join(tag.written(prefix) for tag in content)
        return f"<{name}{attributes}>{inner}</{name}>" if inner else f"<{name}{attributes}/>"


class Insert(NamedTuple):
    """The tags go `after` that child of `parent`, or with None before all its children."""

    parent: Element
    after: Element | None
    tags: Sequence[Tag]


class Remove(NamedTuple):
    element: Element


class _Span(NamedTuple):
    """`name` is as written. An element such as `<a/>` has its `content` at its `end`."""

    name: str
    start: int
    content: int
    end: int


def spliced(message: bytes, root: Element, edits: Sequence[Insert | Remove]) -> bytes:
    """`root` is the parsed message. Raises `BadInput` if its encoding cannot be written again byte for byte."""
    encoding = _BY_BOM.get(message[:2]) or root.getroottree().docinfo.encoding or "utf-8"
    try:
        text = message.decode(encoding)
        is_exact = text.encode(encoding) == message
    except (LookupError, UnicodeError):
        is_exact = False
    if not is_exact:
        raise BadInput(f"XML in {encoding:.40} cannot be written again exactly")
    spans = dict(zip(root.iter("*"), _spans(text), strict=True))
    return replaced(text, (_replacement(edit, text, spans) for edit in edits)).encode(encoding, "xmlcharrefreplace")


def _spans(text: str) -> list[_Span]:
    """Those of the elements, in the order of their start tags."""
    spans: list[_Span] = []
    unclosed: list[int] = []
    for tag in _MARKUP.finditer(text):
        if name := tag["name"]:
            if not tag[0].endswith("/>"):
                unclosed.append(len(spans))
            spans.append(_Span(name, tag.start(), tag.end(), tag.end()))
        elif name is not None:
            index = unclosed.pop()
            spans[index] = spans[index]._replace(end=tag.end())
    return spans


def _replacement(edit: Insert | Remove, text: str, spans: Mapping[Element, _Span]) -> Replacement[str]:
    """A new element is indented as its neighbour is. An old one takes its indent with it, which undoes that exactly."""
    if isinstance(edit, Remove):
        span = spans[edit.element]
        return span.start - len(_indent(text, span)), span.end, ""
    parent = spans[edit.parent]
    neighbour = edit.after if edit.after is not None else next(edit.parent.iterchildren("*"), None)
    indent = "" if neighbour is None else _indent(text, spans[neighbour])
    prefix = parent.name[: parent.name.find(":") + 1]
    new = "".join(indent + tag.written(prefix) for tag in edit.tags)
    if parent.content == parent.end:
        return parent.end - len("/>"), parent.end, f">{new}</{parent.name}>"
    at = parent.content if edit.after is None else spans[edit.after].end
    return at, at, new


def _indent(text: str, span: _Span) -> str:
    before = text[text.rfind(">", 0, span.start) + 1 : span.start]
    return before[len(before.rstrip(" \t\r\n")) :]


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text), quote=False).replace('"', "&quot;")
