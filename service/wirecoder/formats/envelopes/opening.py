"""Takes a message out of its envelopes, from the outside in."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.validation.values import read_text
from wirecoder.formats.envelopes import connect, debezium
from wirecoder.formats.envelopes.confluent_wire import is_framed, schema_id_of, unframe
from wirecoder.formats.envelopes.interface import CODES_FIELD
from wirecoder.formats.items import decode
from wirecoder.formats.mapping import FieldMapping
from wirecoder.support.errors import BadInput

_DECLARED_ENCODING = re.compile(r"""\A(\ufeff?\s*<\?xml[^>]*?encoding\s*=\s*["'])[^"']*""")


class Contents(NamedTuple):
    """`document` is for the codecs, under `mapping`. If it `is_deleted`, it is what is known of a deleted row."""

    document: object
    mapping: FieldMapping
    is_deleted: bool = False
    is_row: bool = False


def contents_of(value: bytes | None, mapping: FieldMapping, registry: Registry | None) -> Contents:
    """Blocks, and may raise `Unavailable`, if the message has a schema that is new."""
    document = outermost(value, registry)
    if connect.is_envelope(document):
        document = connect.payload_of(document)
        mapping = mapping.within("payload", document)
    if is_row := debezium.is_event(document):
        row, is_deleted = debezium.change_in(document)
        mapping = mapping.within("after", row)
        our_codes = {CODES_FIELD: document[CODES_FIELD]} if row and CODES_FIELD in document else {}
        document = row | mapping.found_only_in(document, row) | our_codes
    else:
        is_deleted = debezium.is_flattened_delete(document)
    if is_deleted:
        return Contents(document, mapping, is_deleted=True)
    match mapping.unwrap(document) if mapping.items and isinstance(document, dict) else None:
        case [str() | bytes() as column]:
            document, mapping = column, replace(mapping, items="")
    return Contents(_parsed(document), mapping, is_row=is_row)


def contents_under(
    key: bytes | None, value: bytes | None, mapping: FieldMapping, registry: Registry | None
) -> Contents:
    """As `contents_of`, but a tombstone, or a delete that has no row, is about the row that its key names."""
    if value is None:
        return _deleted_row(key, mapping, registry) or contents_of(value, mapping, registry)
    contents = contents_of(value, mapping, registry)
    is_nameless = contents.is_deleted and not contents.document
    return _deleted_row(key, mapping, registry) or contents if is_nameless else contents


def _deleted_row(key: bytes | None, mapping: FieldMapping, registry: Registry | None) -> Contents | None:
    """None unless the key is a record, as a connector writes it."""
    if not key or not (key.startswith(b"{") or (registry and is_framed(key))):
        return None
    try:
        columns = contents_of(key, FieldMapping(), registry).document
    except BadInput:
        return None
    mapping = mapping.within("payload", columns).within("after", columns)
    return Contents(debezium.key_columns(columns), mapping, is_deleted=True) if isinstance(columns, dict) else None


def outermost(value: bytes | None, registry: Registry | None) -> Any:
    """The document with any envelope of Connect's or Debezium's still around it."""
    if value is None or not is_framed(value):
        return decode(value)
    if registry:
        schema, payload = unframe(value, registry)
        return schema.read(payload)
    try:
        return decode(value)  # A teleprinter's message may begin with zeros too.
    except BadInput as error:
        hint = f"if it was written with the schema {schema_id_of(value)}, give --schema-registry"
        raise BadInput(f"{error}; {hint}", error.reason) from None


def as_message(text: str | bytes) -> bytes:
    """A whole message that an envelope holds as text. That is decoded already, whatever encoding its XML declares."""
    return text if isinstance(text, bytes) else _DECLARED_ENCODING.sub(r"\1UTF-8", read_text(text, "story")).encode()


def _parsed(document: object) -> object:
    if document is None:
        raise BadInput("the message is empty", "empty")
    return decode(as_message(document)) if isinstance(document, str | bytes) else document
