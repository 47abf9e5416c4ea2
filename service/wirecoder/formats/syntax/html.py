"""HTML, XHTML and NITF in a document, reduced to the story's words, one paragraph a line."""

from functools import lru_cache
from html import unescape

from wirecoder.domain.validation.markup import Paragraphs, is_html, text_of_html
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
    paragraphs = Paragraphs()
    _walk(element, paragraphs)
    return paragraphs.take_text()


def line_of(element: Element | None) -> str:
    return "" if element is None else " ".join(text_of_element(element).split())


@lru_cache(maxsize=256)
def _html_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _walk(element: Element, paragraphs: Paragraphs) -> None:
    paragraphs.data(element.text)
    for child in element:
        if isinstance(tag := child.tag, str):
            tag = _html_name(tag)
            paragraphs.start(tag, None)
            if len(child):
                _walk(child, paragraphs)
            else:
                paragraphs.data(child.text)
            paragraphs.end(tag)
        else:
            # An entity such as &nbsp;, declared in a DTD that is never fetched.
            paragraphs.data(unescape(child.text or ""))
        paragraphs.data(child.tail)
