"""What the three formats of a schema registry have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from msgspec import Struct

from wirecoder.domain.registered_schema import RegisteredSchema
from wirecoder.support.descriptors import shortage_as_outage
from wirecoder.support.errors import BadInput, WirecoderError

CODES_FIELD = "wirecoder_codes"
"""The field that an enriched message gains. A schema's own fields have no room for a confidence or a machine's mark."""


class WirecoderCode(Struct):
    """A code that wirecoder gave to a story in this message. `by` is `model`, `rule`, `derived` or `editor`."""

    story_id: str
    code: str
    confidence: float
    by: str
    label: str | None = None


Codes = list[dict[str, Any]]
"""`WirecoderCode`s as plain values."""


class CompiledSchema(Protocol):
    """A payload is what follows the schema's id in a message. One that does not fit the schema raises `BadInput`."""

    def read(self, payload: bytes) -> object:
        """As plain values: dicts, lists, text, numbers and times."""

    def write(self, document: Any) -> bytes:
        """The payload for plain values, which must fit the schema."""

    def with_codes(self, payload: bytes, codes: Codes) -> tuple[RegisteredSchema, bytes]:
        """This schema and this payload, both with `CODES_FIELD` added to their outermost record, or replaced there."""


@contextmanager
def schema_errors(kind: str) -> Iterator[None]:
    """A registry does not check all that it stores, and a library may raise anything for a schema that is unsound."""
    try:
        with shortage_as_outage():
            yield
    except (WirecoderError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise BadInput(f"the message's schema is not valid {kind}: {error!s:.300}", "unknown_schema") from None
