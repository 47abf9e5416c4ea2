"""Puts codes into the message that their stories came in."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from wirecoder.domain import limits
from wirecoder.domain.feed_spelling import same_in_any_feed
from wirecoder.domain.messages import AssignedCode, Assignment
from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.validation.values import Fields, read_codes
from wirecoder.formats.envelopes.enriching import enriched_envelope
from wirecoder.formats.interface import CODE_LIST, CodeList, ReadOptions
from wirecoder.formats.items import decode, items_in
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.splicing import objects, xml
from wirecoder.formats.syntax.xml import XmlDocument
from wirecoder.support.errors import BadInput


class ListedItem(NamedTuple):
    """`code_list` is None if the item's format has no place for codes."""

    fields: Fields
    code_list: CodeList | None

    def own_codes(self) -> list[str]:
        """Those that no machine is said to have given. A story whose list cannot be read is still a story."""
        try:
            return read_codes(self.fields.get("codes"))
        except BadInput:
            return []


def listed_items(document: object, mapping: FieldMapping | None) -> list[ListedItem]:
    """Up to one more than a message may hold."""
    options = ReadOptions(mapping or FieldMapping(), needs_codes=True, keeps_code_lists=True)
    items = islice(items_in(document, options), limits.ITEMS_PER_MESSAGE + 1)
    return [ListedItem(item, found if type(found := item.get(CODE_LIST)) is CodeList else None) for item in items]


def enriched(
    message: bytes,
    assignments: Sequence[Assignment],
    mapping: FieldMapping | None = None,
    registry: Registry | None = None,
    topic: str = "",
) -> bytes:
    """The message with each story's codes in place of any that wirecoder put there before. A kill is left as it is.

    There must be an assignment for each of its stories, in order. A schema that has to be extended is registered
    for `topic`. Raises `BadInput` if the message could not be written again without changing more than its codes.
    """
    in_envelope = enriched_envelope(
        message, assignments, registry, topic, lambda text: _plain(text, assignments, mapping)
    )
    return _plain(message, assignments, mapping) if in_envelope is None else in_envelope


def _plain(message: bytes, assignments: Sequence[Assignment], mapping: FieldMapping | None) -> bytes:
    if all(map(_has_no_say, assignments)):
        return message
    document = decode(message)
    items = listed_items(document, mapping)
    edits: list[Any] = []
    for item, assignment in zip(items, assignments, strict=True):
        if item.code_list and not _has_no_say(assignment):
            edits += item.code_list.edits(_missing(assignment.codes, item))
    if not edits:
        return message
    if isinstance(document, XmlDocument):
        return xml.spliced(message, document.root, edits)
    return objects.spliced(message, document, edits)


def _has_no_say(assignment: Assignment) -> bool:
    return assignment.status == "withdrawn" or assignment.reason == "no_text"


def _missing(codes: Sequence[AssignedCode], item: ListedItem) -> list[AssignedCode]:
    """A code that the story has already is not repeated, and stays its sender's."""
    present = set(map(same_in_any_feed, item.own_codes()))
    return [assigned for assigned in codes if same_in_any_feed(assigned.code) not in present]
