"""Debezium's change events: a database's row before and after an insert, an update, a delete or a snapshot."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from wirecoder.domain.lifecycle import ANY_VERSION
from wirecoder.domain.messages import Story
from wirecoder.domain.validation.values import Fields, by_field_name, flag_or_none, read_id
from wirecoder.formats.envelopes.logical_types import READERS
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.syntax.json import parse_json
from wirecoder.support.errors import BadInput

DELETED_FIELD = "__deleted"
"""What marks a delete once Debezium's own transformation has taken the envelope off."""

LEFT_OUT = "__debezium_unavailable_value"
"""What Postgres's connector sends in place of a long text that an update did not change."""

_ALL_COLUMNS = "give the table REPLICA IDENTITY FULL"
_MOST_DAYS = 100_000


class Change(NamedTuple):
    """`row` is empty for a delete that does not say what was deleted."""

    row: dict[str, Any]
    is_delete: bool


def is_event(document: object) -> bool:
    """Protobuf leaves out a row that is null, and a truncate has neither."""
    if not isinstance(document, dict) or "id" in document or "body" in document:
        return False
    has_parts = isinstance(document.get("source"), dict) or "before" in document or "after" in document
    return has_parts and isinstance(document.get("op"), str)


def change_in(event: dict[str, Any]) -> Change:
    """A snapshot's row (`r`) counts as an insert (`c`)."""
    operation, before, after = event["op"], _row(event.get("before")), _row(event.get("after"))
    if operation == "d":
        return Change(before if isinstance(before, dict) else {}, is_delete=True)
    if operation not in ("c", "r", "u") or not isinstance(after, dict):
        raise BadInput(f"the change event, of the operation {operation!r:.20}, holds no row")
    if isinstance(before, dict):
        after = {name: before.get(name) or value if value == LEFT_OUT else value for name, value in after.items()}
    return Change(after, is_delete=False)


def key_columns(key: dict[str, Any]) -> dict[str, Any]:
    """MongoDB's connector writes a document's id as JSON too."""
    is_json = key.keys() == {"id"} and isinstance(key["id"], str) and key["id"].startswith(('{"$', '"'))
    return {"id": _row(key["id"])} if is_json else key


def is_flattened_delete(row: object) -> bool:
    return isinstance(row, dict) and flag_or_none(row.get(DELETED_FIELD)) is True


def deletion(row: object, mapping: FieldMapping) -> Fields:
    """A notice about the story's current version. Only the id is read: the other columns may be filled with zeros."""
    columns = row if isinstance(row, dict) else {}
    only_id = FieldMapping(tuple(rule for rule in mapping.rules if rule.field == "id"))
    story_id = (only_id.fields_in(columns) if only_id.rules else by_field_name(columns)).get("id")
    if read_id(story_id, "id") is None:
        raise BadInput(f"a row was deleted, and the message lacks its story's id: make that the key, or {_ALL_COLUMNS}")
    return {"id": story_id, "version": ANY_VERSION, "status": mapping.deleted_status}


def with_day_read(item: Fields) -> Fields:
    """With no schema, a DATE column is a bare count of days since 1970."""
    days = item.get("published")
    return item | {"published": READERS["date"](days, {})} if type(days) is int and 0 < days < _MOST_DAYS else item


def with_whole_text(story: Story) -> Story:
    """A story whose text was left out cannot be coded. Its hold or its kill must count all the same."""
    if LEFT_OUT not in (story.body, story.headline):
        return story
    if story.status == "usable" and story.embargo_until is None:
        raise BadInput(f"Debezium left out the story's text, which the update did not change: {_ALL_COLUMNS}")
    return replace(story, headline="", body="")


def _row(value: object) -> object:
    """MongoDB's connector writes a document as text, in extended JSON."""
    return _without_type_marks(parse_json(value.encode(errors="replace"))) if isinstance(value, str) else value


def _without_type_marks(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_type_marks, value))
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and value.keys() <= {"$oid", "$date", "$numberLong", "$numberInt"}:
        return _without_type_marks(*value.values())
    return {key: _without_type_marks(each) for key, each in value.items()}
