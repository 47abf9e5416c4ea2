"""Reads a story with its codes, and with what shows who gave them: from the final topic, or as it was first sent."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from wirecoder.domain import limits
from wirecoder.domain.messages import Story
from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.review import StoryCodes
from wirecoder.domain.validation.publication import STATUS_IS_IMPLIED
from wirecoder.domain.validation.values import Fields, read_codes, read_id, scalar
from wirecoder.formats.code_lists.objects import OWN_FIELD
from wirecoder.formats.envelopes import connect, debezium
from wirecoder.formats.envelopes.confluent_wire import is_framed
from wirecoder.formats.envelopes.opening import outermost
from wirecoder.formats.holds import checked_story
from wirecoder.formats.interface import CODE_LIST, CodeList, ReadOptions
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import items_of
from wirecoder.support.errors import BadInput


class FinalStory(NamedTuple):
    """`codes` is an error if they cannot be read, since the story's hold or kill must count all the same."""

    story: Story
    codes: StoryCodes | BadInput
    has_code_list: bool
    states_status: bool
    editor: str | None
    assignment_id: str | None

    @property
    def incoming(self) -> list[str] | None:
        """Of a story that was sent to be coded, the codes that it had then."""
        return sorted(self.codes.unmarked) if isinstance(self.codes, StoryCodes) else None


def read_finals(
    value: bytes | None, mapping: FieldMapping | None, registry: Registry | None = None, key: bytes | None = None
) -> list[FinalStory]:
    """At least one. Raises as `read_stories` does."""
    mapping = mapping or FieldMapping()
    items = items_of(value, ReadOptions(mapping, needs_codes=True, keeps_code_lists=True), registry, key)
    if any(rule.field == "agency_codes" for rule in mapping.rules):
        # The place that had the agency's codes on the wire may have the editors' by now.
        items = [{**item, "agency_codes": ()} for item in items]
    around = list(_codes_around(value, registry))
    return [_final(item, around) for item in items]


def _final(item: Fields, around: list[tuple[str, str]]) -> FinalStory:
    story = checked_story(item)
    if debezium.LEFT_OUT in (story.headline, story.body):  # An update of the codes alone, whose text is known already.
        story = replace(story, headline="", body="")
    code_list = found if type(found := item.get(CODE_LIST)) is CodeList else None
    marked, beside = (code_list.ours, code_list.beside) if code_list else ((), ())
    beside = [*beside, *(code for story_id, code in around if story_id == story.id)]
    codes: StoryCodes | BadInput
    try:
        codes = StoryCodes(*(frozenset(read_codes(each)) for each in (item.get("codes"), marked, beside)))
        read_codes(list(codes.listed))  # Together they may be too many.
    except BadInput as error:
        codes = error
    editor, assignment_id = (name_in(item.get(name)) for name in ("editor", "assignment_id"))
    states_status = bool(code_list and item.get("status") and not item.get(STATUS_IS_IMPLIED))
    return FinalStory(story, codes, code_list is not None, states_status, editor, assignment_id)


def name_in(value: object) -> str | None:
    """An editor's name or an assignment's id. A CMS may use those fields for something else, so nothing is refused."""
    return read_id(scalar(value)[: limits.ID_LENGTH], "a name")


def _codes_around(value: bytes | None, registry: Registry | None) -> Iterator[tuple[str, str]]:
    """The story ids and codes that enriching put on an outer record, where the stories lie within it."""
    if value and (is_framed(value) or OWN_FIELD.encode() in value):
        document = outermost(value, registry)
        document = document["payload"] if connect.is_envelope(document) else document
        entries = document.get(OWN_FIELD) if isinstance(document, dict) else None
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict):
                yield scalar(entry.get("story_id")), scalar(entry.get("code"))
