"""What each tag of HTML or NITF does to a story's text, and how the pieces of that text become paragraphs."""

from collections.abc import Iterable

BREAK = "\0"
"""Ends a paragraph. No parser gives this character as text."""

HIDDEN_TAGS = frozenset({
    "head", "title", "script", "style", "template", "nav", "header", "footer", "figcaption", "svg", "rt", "iframe",
    "media", "body.head", "body.end", "nitf-table-metadata",
})  # fmt: skip
_INLINE_TAGS = (
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "ins", "mark", "q", "ruby", "s",
    "small", "span", "strong", "sub", "sup", "time", "u", "wbr",
    "chron", "city", "classifier", "country", "event", "function", "lang", "location", "money", "name.family",
    "name.given", "num", "object.title", "org", "person", "pronounce", "region", "state", "sublocation", "virtloc",
)  # fmt: skip

SEPARATORS = dict.fromkeys(_INLINE_TAGS, "") | {"td": " ", "th": " "}
"""What takes the place of a tag, opening or closing. For any other it is a `BREAK`."""


def joined(pieces: Iterable[str | None], *, keeps_lines: bool = False) -> str:
    """One paragraph a line, with single spaces. With `keeps_lines`, a line break in the text ends a paragraph too."""
    text = "".join(filter(None, pieces))
    paragraphs = filter(None, (text.replace("\n", BREAK) if keeps_lines else text).split(BREAK))
    return "\n".join(filter(None, map(" ".join, map(str.split, paragraphs))))


class Collector:
    """A target for lxml's HTML parser. Once that is closed, `pieces` has the text that shows, for `joined`."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.data = self.pieces.append
        self.open_tags = 0
        self._hidden_from: list[int] = []
        """For each hidden element that is open, where its pieces begin."""

    def start(self, tag: str, attributes: object) -> None:
        self.open_tags += 1
        self.pieces.append(SEPARATORS.get(tag, BREAK))
        if tag in HIDDEN_TAGS:
            self._hidden_from.append(len(self.pieces))

    def end(self, tag: str) -> None:
        self.open_tags -= 1
        if tag in HIDDEN_TAGS and self._hidden_from:
            del self.pieces[self._hidden_from.pop() :]
        self.pieces.append(SEPARATORS.get(tag, BREAK))

    def close(self) -> None:
        while self._hidden_from:
            del self.pieces[self._hidden_from.pop() :]
        self.open_tags = 0
