"""The limits on a document's size and depth, which every parser enforces."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from wirecoder.domain import limits
from wirecoder.support.errors import BadInput

T = TypeVar("T")

PARTS = 250_000
"""Lists, objects or XML tags in one document. Each costs some hundred times its bytes in memory once parsed."""


def too_large(what: str) -> BadInput:
    return BadInput(f"{what} is larger than {limits.MESSAGE_BYTES:,} bytes", "too_large")


def check_depth(document: T) -> T:
    """Returns the document, or raises `BadInput` if its lists and dicts are nested too deeply."""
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
    raise too_deep()


@contextmanager
def parser_errors(syntax: str) -> Iterator[None]:
    """Turns whatever a JSON or MessagePack parser raises into `BadInput`."""
    try:
        yield
    except BadInput:
        raise
    except RecursionError:
        raise too_deep() from None
    except UnicodeDecodeError:
        raise BadInput(f"not valid {syntax}: its text is not UTF-8", "malformed") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise BadInput(f"not valid {syntax}: {error}", "malformed") from None


def check_parts(count: int) -> None:
    if count > PARTS:
        raise BadInput(f"the message has more than {PARTS:,} lists, objects or tags", "too_large")


def too_deep() -> BadInput:
    return BadInput(f"the message is nested more than {limits.NESTING} levels deep", "too_large")
