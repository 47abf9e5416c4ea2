"""HTML, XHTML and NITF reduced to the story's words, one paragraph a line."""

import re
from html import unescape
from typing import cast

from wirecoder.domain.validation.values import read_text
from wirecoder.formats.syntax.xml import Element
from wirecoder.support.errors import BadInput

_SKIPPED_TAGS = frozenset({
    "head", "title", "script", "style", "template", "nav", "header", "footer", "figcaption", "svg", "rt",
    "media", "body.head", "body.end", "nitf-table-metadata",
})  # fmt: skip
_INLINE_TAGS = frozenset({
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "ins", "mark", "q", "ruby", "s",
    "small", "span", "strong", "sub", "sup", "time", "u", "wbr",
    "chron", "city", "classifier", "country", "event", "function", "lang", "location", "money", "name.family",
    "name.given", "num", "object.title", "org", "person", "pronounce", "region", "state", "sublocation", "virtloc",
})  # fmt: skip
_CHUNK = 1 << 14
_MAX_OPEN_TAGS = 512
"""Sloppy HTML leaves many tags open. The parser searches them all at each end tag, so there must be a bound."""

_CELLS = frozenset({"td", "th"})
# Plain wire copy has tickers such as <IBM> and <P>, but never a closing tag.
_SURELY_MARKUP = re.compile(r"</[A-Za-z][\w.:-]{0,30}>|<[Bb][Rr] ?/?>|<p>")


def text_of_string(content: str, *, is_markup: bool = False) -> str:
    """Feeds often label HTML as plain text, so tags are looked for even when `is_markup` is false."""
    if not content or not (is_markup or _SURELY_MARKUP.search(content)):
        return content.strip()
    from lxml import etree

    target = cast("etree.ParserTarget[str]", _Paragraphs())
    parser = etree.HTMLParser(target=target, encoding="utf-8", no_network=True, huge_tree=True)
    # Fed in chunks, because lxml parses all it was given before it re-raises an error from the target.
    for start in range(0, len(content), _CHUNK):
        parser.feed(read_text(content[start : start + _CHUNK], "markup").encode())
    text: str = parser.close()
    return text


def text_of_element(element: Element | None) -> str:
    """An element with no children may hold escaped HTML."""
    if element is None:
        return ""
    if len(element) == 0:
        return text_of_string(element.text or "")
    paragraphs = _Paragraphs()
    _walk(element, paragraphs)
    return paragraphs.close()


def line_of(element: Element | None) -> str:
    return " ".join(text_of_element(element).split())


def _walk(element: Element, paragraphs: "_Paragraphs") -> None:
    paragraphs.data(element.text or "")
    for child in element:
        if isinstance(child.tag, str):
            tag = child.tag.rpartition("}")[2].lower()
            paragraphs.start(tag, None)
            _walk(child, paragraphs)
            paragraphs.end(tag)
        else:
            # An entity such as &nbsp;, declared in a DTD that is never fetched.
            paragraphs.data(unescape(child.text or ""))
        paragraphs.data(child.tail or "")


class _Paragraphs:
    """An lxml parser target that collects the text, and starts a new line at each block element."""

    def __init__(self) -> None:
        self._lines: list[list[str]] = [[]]
        self._hidden = 0
        self._open = 0

    def start(self, tag: str, attributes: object) -> None:
        self._open += 1
        if self._open > _MAX_OPEN_TAGS:
            raise BadInput(f"the story's HTML is nested more than {_MAX_OPEN_TAGS} levels deep", "too_large")
        self._hidden += tag in _SKIPPED_TAGS
        self._separate(tag)

    def end(self, tag: str) -> None:
        self._open -= 1
        self._hidden -= tag in _SKIPPED_TAGS
        self._separate(tag)

    def data(self, text: str) -> None:
        if text and not self._hidden:
            self._lines[-1].append(text)

    def close(self) -> str:
        return "\n".join(filter(None, (" ".join("".join(line).split()) for line in self._lines)))

    def _separate(self, tag: str) -> None:
        if tag in _CELLS:
            self.data(" ")
        elif tag not in _INLINE_TAGS and self._lines[-1]:
            self._lines.append([])
