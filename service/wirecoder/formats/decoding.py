"""The bytes of one message as a document, within the limits. Nothing is fetched and no entity is expanded."""

import json
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

import msgpack
from lxml import etree

from wirecoder.domain import limits
from wirecoder.support.errors import BadInput

T = TypeVar("T")
Syntax = Literal["msgpack", "json", "xml"]

PARTS = 250_000
"""Lists, objects or XML tags in one document. Each costs some hundred times its bytes in memory once parsed."""

_MSGPACK_STARTS = frozenset({*range(0x80, 0xA0), *range(0xDC, 0xE0)})
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*([{\[<])")
_XML_DECLARATION = re.compile(r"\A\ufeff?\s*<\?xml[^>]*>")
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (limits.NESTING + 1)})")


def syntax_of(start: bytes) -> Syntax | None:
    if start and start[0] in _MSGPACK_STARTS:
        return "msgpack"
    if start.startswith((BOM_UTF16_LE + b"<\0", BOM_UTF16_BE + b"\0<")):
        return "xml"
    opening = _OPENING.match(start)
    return None if not opening else "xml" if opening[1] == b"<" else "json"


def decode(value: bytes | None) -> Any:
    """An XML element, or plain lists and dicts."""
    if value is not None and len(value) > limits.MESSAGE_BYTES:
        raise too_large("the message")
    if not value or not value.removeprefix(BOM_UTF8).strip():
        raise BadInput("the message is empty", "empty")
    match syntax_of(value):
        case "xml":
            return _xml(value)
        case "json":
            _check_parts(value.count(b"{") + value.count(b"["))
            with refusing_bad("JSON"):
                return shallow(json.loads(value.decode("utf-8-sig")))
        case "msgpack":
            with refusing_bad("MessagePack"):
                return shallow(msgpack.unpackb(value, **PartCounter().msgpack_options()))
    raise BadInput("the message does not start as a MessagePack map, a JSON object or XML does", "malformed")


def decode_text(text: str) -> Any:
    """A message that came as a string within another. Whatever encoding its XML declares no longer applies."""
    return decode(_XML_DECLARATION.sub("", text, count=1).encode())


def too_large(what: str) -> BadInput:
    return BadInput(f"{what} is larger than {limits.MESSAGE_BYTES:,} bytes", "too_large")


def shallow(document: T) -> T:
    """The document, unless it is nested too deeply."""
    level: list[Any] = [document] if isinstance(document, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return document
    raise _too_deep()


@contextmanager
def refusing_bad(syntax: str) -> Iterator[None]:
    """Turns whatever a JSON or MessagePack parser raises into `BadInput`."""
    try:
        yield
    except BadInput:
        raise
    except (RecursionError, msgpack.StackError):
        raise _too_deep() from None
    except msgpack.BufferFull:
        raise too_large("the story") from None
    except UnicodeDecodeError:
        raise BadInput(f"not valid {syntax}: its text is not UTF-8", "malformed") from None
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
        raise BadInput(f"not valid {syntax}: {str(error) or 'an unknown type byte'}", "malformed") from None


class PartCounter:
    """Stops a MessagePack parser at `PARTS`, where one byte can stand for a whole dict."""

    def __init__(self) -> None:
        self.parts = 0

    def msgpack_options(self) -> dict[str, Any]:
        as_datetime = 3
        return {
            "timestamp": as_datetime,
            "list_hook": self._count,
            "object_hook": self._count,
            "max_array_len": PARTS,
            "max_map_len": PARTS,
        }

    def _count(self, part: T) -> T:
        self.parts += 1
        _check_parts(self.parts)
        return part


def _xml(value: bytes) -> etree._Element:
    _check_parts(value.count(b"<"))
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(value.removeprefix(BOM_UTF8).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise _too_deep() from None
        raise BadInput(f"not valid XML: {' '.join(error.msg.split()):.200}", "malformed") from None
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise BadInput("the XML declares entities, which are never expanded", "malformed")
    if _TOO_DEEP(root):
        raise _too_deep()
    return root


def _check_parts(count: int) -> None:
    if count > PARTS:
        raise BadInput(f"the message has more than {PARTS:,} lists, objects or tags", "too_large")


def _too_deep() -> BadInput:
    return BadInput(f"the message is nested more than {limits.NESTING} levels deep", "too_large")
