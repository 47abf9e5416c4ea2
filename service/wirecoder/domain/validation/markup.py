"""Takes HTML, character references and shortcodes out of a story's text, and leaves plain text exactly as it is.

Nothing says which a field holds, and wire copy has tickers such as <IBM> and <P>, so markup must show itself.
No text is refused here, as a stored story passes through again at every fit.
"""

import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5
from typing import Any, cast

from wirecoder.domain.validation.paragraphs import Collector, joined
from wirecoder.domain.validation.shortcodes import without_shortcodes
from wirecoder.domain.validation.values import read_text
from wirecoder.support.threads import per_thread

_OFTEN_UNCLOSED = "p|br|hr|li|ul|ol|div|span|em|strong|h[1-6]|blockquote|table|tr|td|html|body"
_SURELY_HTML = re.compile(
    rf"""<(?:
        /[A-Za-z][\w.:-]{{0,30}}>                                               # a closing tag
      | !(?:--\ ?/?wp: | --[^<>]{{0,200}}--> | (?i:doctype)\s)                  # a comment or a declaration
      | [A-Za-z][\w:-]{{0,30}}+(?:\ ?/> | \s{{1,20}}+[\w:-]{{1,30}}+=["'\w/\#])  # an empty tag, or an attribute
      | (?:p|br)> | (?<=[^\s(]<)BR>
      | (?=[A-Za-z1-6]{{1,10}}+>[\w<])(?i:{_OFTEN_UNCLOSED})>                   # not set apart, as a ticker is
    )""",
    re.VERBOSE,
)
_PARAGRAPH_TAG = re.compile(r"<(?:p|br|div)[\s/>]", re.IGNORECASE)
_MAYBE_TEXT = re.compile(
    r"<([A-Z0-9]{1,12}(?:[.=][A-Za-z.]{0,4})?|script|style|title|textarea|template|iframe|svg|header|nav|footer)>"
)
_CLOSING_TAG = re.compile(r"</([\w.]{1,20})>")
_REFERENCE = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")

_PASSES = 4
"""Feeds escape HTML once or twice over. Each pass takes off one layer."""
_CHUNK = 1 << 12
_MAX_OPEN_TAGS = 256
"""Sloppy HTML leaves many tags open. The parser searches them all at each end tag, so past this it starts afresh."""


def plain_text(text: str) -> str:
    """The same object if the text has no markup. The result has none, so reading it again changes nothing."""
    # This runs for every story. A search for one character is far faster than any pattern, and few texts pass it.
    if not (("<" in text and is_html(text)) or ("&" in text and ";" in text) or "[" in text):
        return text
    for _ in range(_PASSES):
        given = text
        if is_html(text):
            text = text_of_html(text)
        elif "&" in text:
            text = _REFERENCE.sub(_character, text)
        if "[" in text:
            text = without_shortcodes(text)
        if text == given:
            return given
    return text


def is_html(text: str) -> bool:
    # `find` is some twenty times as fast as a pattern's own search, and plain text has few of these brackets.
    first = text.find("<")
    if first < 0:
        return False
    last = text.rfind("<")
    return (
        _SURELY_HTML.match(text, first) if first == last else _SURELY_HTML.search(text, first, last + 256)
    ) is not None


def text_of_html(html: str) -> str:
    """One paragraph a line. Where no tag marks paragraphs, as in WordPress's classic editor, line breaks do."""
    # One that has failed halfway is not given back, and so is never used again.
    idle = _idle_parsers()
    parser, collector = idle.pop() if idle else _new_parser()
    for chunk in _chunks(_with_text_escaped(read_text(html, "markup"))):
        if collector.open_tags > _MAX_OPEN_TAGS:
            parser.close()
        parser.feed(chunk.encode())
    parser.close()
    text = joined(collector.pieces, keeps_lines=not _PARAGRAPH_TAG.search(html))
    collector.pieces.clear()
    idle.append((parser, collector))
    return text


@per_thread
def _idle_parsers() -> list[tuple[Any, Collector]]:
    """To make a parser costs more than to parse a story."""
    return []


def _new_parser() -> tuple[Any, Collector]:
    from lxml import etree

    collector = Collector()
    target = cast("etree.ParserTarget[str]", collector)
    return etree.HTMLParser(target=target, encoding="utf-8", no_network=True, huge_tree=True), collector


def _chunks(html: str) -> Iterator[str]:
    """At least one. Each but the first starts at a tag."""
    start = 0
    while (end := html.find("<", start + _CHUNK)) >= 0:
        yield html[start:end]
        start = end
    yield html[start:]


def _with_text_escaped(html: str) -> str:
    """Escapes what is never closed and so is text: a ticker, or a mention of a tag that would hide the rest."""
    if not _MAYBE_TEXT.search(html):
        return html
    tags = {*_OFTEN_UNCLOSED.upper().split("|"), *map(str.upper, _CLOSING_TAG.findall(html))}
    return _MAYBE_TEXT.sub(lambda found: found[0] if found[1].upper() in tags else f"&lt;{found[1]}>", html)


def _character(reference: re.Match[str]) -> str:
    """Only a whole, known reference: `unescape` alone would also change the `&copy=1` in an address."""
    name = reference[1]
    return unescape(f"&{name}") if name[0] == "#" or name in html5 else f"&{name}"
