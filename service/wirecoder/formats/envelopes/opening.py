"""Takes a message out of its envelopes, from the outside in."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.validation.publication import STATUS_NAMES
from wirecoder.domain.validation.values import field_name, read_text, scalar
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
    was_wrapped: bool = False


def contents_of(value: bytes | None, mapping: FieldMapping, registry: Registry | None) -> Contents:
    """Blocks, and may raise `Unavailable`, if the message has a schema that is new."""
    document = outer = outermost(value, registry)
    if connect.is_envelope(document):
        document = connect.payload_of(document)
        mapping = mapping.within("payload", document)
    if debezium.is_event(document):
        row, is_deleted = debezium.change_in(document)
        mapping = mapping.within("after", row)
        our_codes = {CODES_FIELD: document[CODES_FIELD]} if row and CODES_FIELD in document else {}
        document = row | mapping.found_only_in(document, row) | our_codes
    else:
        is_deleted = debezium.is_flattened_delete(document)
    was_wrapped = document is not outer or (registry is not None and is_framed(value))
    if is_deleted or not was_wrapped:
        return Contents(document, mapping, is_deleted, was_wrapped)
    match mapping.unwrap(document) if mapping.items and isinstance(document, dict) else None:
        case [str() | bytes() as column]:
            document, mapping = column, replace(mapping, items="")
    document = _parsed(document)
    return Contents(as_row(document, mapping) if isinstance(document, dict) else document, mapping, was_wrapped=True)


def as_row(fields: dict[str, Any], mapping: FieldMapping) -> dict[str, Any]:
    """Reads a table's own statuses and bare dates. For a record, and again once `--field` has mapped it."""
    statuses = (name for name in fields if field_name(name) in STATUS_NAMES) if mapping.usable else ()
    usable = {name: "usable" for name in statuses if scalar(fields[name]).casefold() in mapping.usable}
    return debezium.with_day_read(fields | usable)


def contents_under(
    key: bytes | None, value: bytes | None, mapping: FieldMapping, registry: Registry | None
) -> Contents:
    """As `contents_of`, but a tombstone, or a delete that has no row, is about the row that its key names."""
    if value is None:
        return _deleted_row(key, mapping, registry) or contents_of(value, mapping, registry)
    contents = contents_of(value, mapping, registry)
    is_nameless = contents.is_deleted and not contents.document
    return (_deleted_row(key, mapping, registry) if is_nameless else None) or contents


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
