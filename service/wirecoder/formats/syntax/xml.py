"""XML. Nothing is fetched and no entity is expanded. Names are matched without namespaces, which feeds often omit."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from io import BufferedReader, BytesIO
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from wirecoder.domain import limits
from wirecoder.domain.validation.values import Fields
from wirecoder.formats.files import Position
from wirecoder.formats.interface import Codec, ReadOptions, Syntax
from wirecoder.formats.syntax.bounds import check_parts, too_deep, too_large
from wirecoder.support.errors import BadInput
from wirecoder.support.threads import per_thread

if TYPE_CHECKING:
    from lxml import etree

    Element = etree._Element
else:
    Element = Any  # lxml is slow to import, so it is loaded only when there is XML to parse.

PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": False, "load_dtd": False, "no_network": True, "remove_comments": True, "remove_pis": True,
}  # fmt: skip

CHUNK = 1 << 14

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_ROOT = re.compile(rb"(?s)(?:[^<]++|<!--.*?-->|<[?!][^>]*+>)*+<(?:\w+:)?(\w+)")
_UTF16_STARTS = (BOM_UTF16_LE + b"<\0", BOM_UTF16_BE + b"\0<")


class XmlDocument(NamedTuple):
    root: Element
    root_name: str


class LongXml(NamedTuple):
    """A file that is too large to be one message, for a codec that can stream it."""

    root_name: str
    chunks: Iterator[bytes]
    position: Position


def xml_codec(
    name: str,
    roots: tuple[str, ...],
    read: Callable[[Element, ReadOptions], Iterable[Fields]],
    suffixes: tuple[str, ...] = (),
    stream: Callable[[LongXml, ReadOptions], Iterable[Fields]] | None = None,
) -> Codec:
    """A format that is recognised by the name of its root element."""

    def read_either(document: XmlDocument | LongXml, options: ReadOptions) -> Iterable[Fields]:
        if isinstance(document, XmlDocument):
            return read(document.root, options)
        if stream is None:
            raise too_large("the XML file")
        return stream(document, options)

    return Codec(
        name=name,
        syntax=XML,
        recognises=lambda document: type(document) in (XmlDocument, LongXml) and document.root_name in roots,
        read=read_either,
        suffixes=(".xml", *suffixes),
        signature=re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|(?:!DOCTYPE\s+)?(?:%b))" % "|".join(roots).encode()),
    )


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find_all(element: Element, path: str) -> Iterator[Element]:
    name, _, rest = path.partition("/")
    for child in element.iterchildren("{*}" + name):
        if rest:
            yield from find_all(child, rest)
        else:
            yield child


def find(element: Element, path: str) -> Element | None:
    return next(find_all(element, path), None)


def descendant(element: Element, name: str) -> Element | None:
    return next(element.iter("{*}" + name), None)


def attribute(element: Element | None, name: str) -> str:
    return "" if element is None else element.get(name, "").strip()


def value_at(element: Element, path: str) -> str:
    """The first value that is not blank: an element's text, or with `path@name` its attribute."""
    path, _, name = path.partition("@")
    return first_value(find_all(element, path), name)


def first_value(elements: Iterable[Element], name: str) -> str:
    """Of the attribute with this name, or with none of the text."""
    for element in elements:
        if (value := element.get(name) if name else element.text) and (value := value.strip()):
            return value
    return ""


def language_of(element: Element) -> str:
    """The `xml:lang` of the element, or of its nearest ancestor that has one."""
    at: Element | None = element
    while at is not None and not (tag := attribute(at, "{http://www.w3.org/XML/1998/namespace}lang")):
        at = at.getparent()
    return tag


def _recognises(start: bytes, name: str) -> bool:
    return _START.match(start) is not None or start.startswith(_UTF16_STARTS)


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK), b"")


def _read_file(stream: BufferedReader, position: Position) -> Iterator[XmlDocument | LongXml]:
    content = stream.read(limits.MESSAGE_BYTES + 1)
    if len(content) <= limits.MESSAGE_BYTES:
        yield _parse(content)
    elif root := _ROOT.match(content):
        yield LongXml(root[1].decode(), chain(chunks_of(BytesIO(content)), chunks_of(stream)), position)
    else:
        raise too_large("the XML file")


def _parse(value: bytes) -> XmlDocument:
    check_parts(tags := value.count(b"<"))
    try:
        root = _parser()(value.removeprefix(BOM_UTF8).lstrip())
    except SyntaxError as error:
        raise _refusal(error) from None
    refuse_entities(root)
    if tags > limits.NESTING and _depth_test()(root):
        raise too_deep()
    return XmlDocument(root, name_of(root))


@per_thread
def _parser() -> Callable[[bytes], Element]:
    """Kept, since to make one costs half as much as to parse a story."""
    from lxml import etree

    return partial(etree.fromstring, parser=etree.XMLParser(**PARSER_OPTIONS))


@contextmanager
def xml_errors() -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        raise _refusal(error) from None


def _refusal(error: SyntaxError) -> BadInput:
    if "Excessive depth" in error.msg:
        return too_deep()
    return BadInput(f"not valid XML: {' '.join(error.msg.split()):.200}", "malformed")


def refuse_entities(root: Element) -> None:
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise BadInput("the XML declares entities, which are never expanded", "malformed")


@cache
def _depth_test() -> Callable[[Element], object]:
    """An XPath that is true of a document that is nested too deeply."""
    from lxml import etree

    return etree.XPath(f"boolean({'/*' * (limits.NESTING + 1)})")


XML = Syntax(description="XML", recognises=_recognises, read_file=_read_file, read_message=_parse)
