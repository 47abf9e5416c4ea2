"""HTML, XHTML and NITF in a document, reduced to the story's words, one paragraph a line."""

from functools import lru_cache
from html import unescape
from typing import Any

from wirecoder.domain.validation.markup import is_html, text_of_html
from wirecoder.domain.validation.paragraphs import BREAK, HIDDEN_TAGS, SEPARATORS, joined
from wirecoder.formats.syntax.xml import Element


def text_of_string(content: str, *, is_markup: bool = False) -> str:
    """Feeds often label HTML as plain text, so tags are looked for even when `is_markup` is false.

    Shortcodes, and markup that was escaped twice, go later, when the story is checked.
    """
    return text_of_html(content) if content and (is_markup or is_html(content)) else content.strip()


def text_of_element(element: Element | None) -> str:
    """An element with no children may hold escaped HTML."""
    if element is None:
        return ""
    if len(element) == 0:
        return text_of_string(element.text or "")
    return joined(_pieces_of(element))


def line_of(element: Element | None) -> str:
    return "" if element is None else " ".join(text_of_element(element).split())


def _pieces_of(element: Element) -> list[str | None]:
    pieces = [element.text]
    for child in element:
        tag: Any = child.tag
        if (separator := _separator_for(tag)) is None:
            # Any other is an entity such as &nbsp;, declared in a DTD that is never fetched.
            pieces += (BREAK if isinstance(tag, str) else unescape(child.text or ""), child.tail)
        elif len(child):
            pieces += (separator, *_pieces_of(child), separator, child.tail)
        else:
            pieces += (separator, child.text, separator, child.tail)
    return pieces


@lru_cache(maxsize=256)
def _separator_for(tag: object) -> str | None:
    """None unless it is the tag of an element whose text shows."""
    if not isinstance(tag, str) or (name := tag.rpartition("}")[2].lower()) in HIDDEN_TAGS:
        return None
    return SEPARATORS.get(name, BREAK)
