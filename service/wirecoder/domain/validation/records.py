"""Stories and corrections in the service's own form, from typed objects or plain dicts."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar, get_args

import msgspec

from wirecoder.domain import limits
from wirecoder.domain.messages import CodedStory, Correction, Story, StoryId, Version
from wirecoder.domain.validation.publication import EMBARGO_NAMES, NO_END, STATUS_NAMES, holds_in
from wirecoder.domain.validation.times import read_time
from wirecoder.domain.validation.values import (
    Fields,
    Status,
    by_field_name,
    field_name,
    read_codes,
    read_flag,
    read_id,
    read_language,
    read_status,
    read_text,
    read_version,
)
from wirecoder.support.errors import BadInput

AnyStory = TypeVar("AnyStory", bound=Story)

TEXT_NAMES = {"headline": ("title",), "body": ("text", "content")}
"""Where the text is looked for if a record has no field of the native name."""

_OWN_NAMES = {field_name(name): name for name in (*CodedStory.__struct_fields__, *Correction.__struct_fields__)}
OTHER_HOLD_NAMES = frozenset({*STATUS_NAMES, *EMBARGO_NAMES} - _OWN_NAMES.keys())
_STATUSES = get_args(Status)


class TidyStory(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A story that msgspec can check by itself, in C.

    One field more and it may be ninjs or a wrapper that merely has an `id`, so it takes the lenient way.
    """

    id: StoryId
    version: Version = 1
    headline: str = ""
    body: str = ""
    published: Any = None
    language: str | None = None
    status: Status = "usable"
    embargo_until: Any = None
    replaces: StoryId | None = None
    codes: list[str] | None = None

    def story(self) -> Story:
        if self.id.isspace():
            raise BadInput("the story has no id")
        return Story(
            id=self.id,
            version=self.version,
            headline=self.headline,
            body=self.body,
            published=None if self.published is None else read_time(self.published),
            language=None if self.language is None else read_language(self.language),
            status=self.status,
            embargo_until=None if self.embargo_until is None else read_time(self.embargo_until),
            replaces=None if self.replaces is None else read_id(self.replaces, "replaces"),
        )


class _TidyAmongOthers(TidyStory, forbid_unknown_fields=False, gc=False):
    pass


@lru_cache(maxsize=32)
def _spelt_exactly(names: tuple[object, ...]) -> bool:
    """Whether no field that we know is among these under another spelling. A feed has few sets of names."""
    others = OTHER_HOLD_NAMES.union(*(each for field, each in TEXT_NAMES.items() if field not in names))
    return all(_OWN_NAMES.get(field_name(name), name) == name and field_name(name) not in others for name in names)


def as_story(obj: Story | Mapping[str, Any]) -> Story:
    """A story, typed or a dict, checked and tidied. Unknown fields are ignored."""
    if isinstance(obj, Story):
        return _checked(obj)
    if type(obj) is dict and _spelt_exactly(tuple(obj)) and obj.get("embargo_until") is not NO_END:
        try:
            return _within_size(msgspec.convert(obj, _TidyAmongOthers).story())
        except (msgspec.ValidationError, UnicodeError):
            pass
    return _within_size(_tidied(story_fields(obj)))


def as_coded_story(obj: Story | Mapping[str, Any]) -> CodedStory:
    """As `as_story`, with the codes that people gave. Only a kill or a notice may come with no `codes` field."""
    if isinstance(obj, CodedStory):
        if type(obj.codes) is list and all(type(code) is str for code in obj.codes):
            return _checked(obj)
        return msgspec.structs.replace(_checked(obj), codes=read_codes(obj.codes))
    story = as_story(obj)
    fields = {} if isinstance(obj, Story) else obj if "codes" in obj else story_fields(obj)
    sets_a_hold = "status" in fields or "embargo_until" in fields or story.status != "usable" or story.embargo_until
    if "codes" not in fields and story.status != "canceled" and not (sets_a_hold and story.is_notice):
        raise BadInput(f"the story {story.id!r:.80} has no `codes` field; a story with no codes needs an empty list")
    return CodedStory(**msgspec.structs.asdict(story), codes=read_codes(fields.get("codes")))


def correction_from(fields: Fields, story: Story | None) -> Correction:
    """An editor who sends back a machine-made code has confirmed it, so all codes count here."""
    story_id = read_id(fields.get("story_id"), "story_id")
    if story_id is None:
        raise BadInput("the correction has no story_id")
    codes = fields.get("codes")
    try:
        return Correction(
            story_id=story_id,
            codes=None if codes is None else read_codes(codes, machine_made=True),
            add=read_codes(fields.get("add"), machine_made=True),
            remove=read_codes(fields.get("remove"), machine_made=True),
            confirm=read_flag(fields.get("confirm"), "confirm"),
            correction_id=read_id(fields.get("correction_id"), "correction_id"),
            assignment_id=read_id(fields.get("assignment_id"), "assignment_id"),
            editor=read_id(fields.get("editor"), "editor"),
            story=story,
        )
    except BadInput:
        raise
    except ValueError as error:
        raise BadInput(str(error)) from None


def native_fields(record: object) -> Fields:
    """The fields that we know, in whatever letter case they were written."""
    if not isinstance(record, Mapping):
        raise BadInput(f"expected an object with named fields, not {type(record).__name__}")
    return {_OWN_NAMES[name]: value for name, value in by_field_name(record).items() if name in _OWN_NAMES}


def story_fields(record: Mapping[str, Any]) -> Fields:
    """As `native_fields`, with the text, the status and the embargo also under their other usual names."""
    fields, named = native_fields(record), by_field_name(record)
    for field, others in TEXT_NAMES.items():
        if field not in fields and (texts := [named[name] for name in others if isinstance(named.get(name), str)]):
            fields[field] = texts[0]
    return fields if OTHER_HOLD_NAMES.isdisjoint(named) else fields | holds_in(named)


def _checked(story: AnyStory) -> AnyStory:
    """Nothing checks a struct's fields when it is made. One that breaks its types is read as a dict would be."""
    if (
        type(story.id) is type(story.headline) is type(story.body) is str
        and type(story.version) is int
        and story.status in _STATUSES
        and (story.published is None or type(story.published) is datetime)
        and (story.embargo_until is None or type(story.embargo_until) is datetime)
        and (story.replaces is None or type(story.replaces) is str)
        and (story.language is None or type(story.language) is str)
    ):
        return story
    return msgspec.structs.replace(story, **msgspec.structs.asdict(_tidied(msgspec.structs.asdict(story))))


def _tidied(fields: Fields) -> Story:
    story_id = read_id(fields.get("id"), "id")
    if story_id is None:
        raise BadInput("the story has no id")
    status, embargo = read_status(fields.get("status")), fields.get("embargo_until")
    return Story(
        id=story_id,
        version=read_version(fields.get("version")),
        headline=read_text(fields.get("headline"), "headline"),
        body=read_text(fields.get("body"), "body"),
        published=read_time(fields.get("published")),
        language=read_language(fields.get("language")),
        status="withheld" if embargo is NO_END and status == "usable" else status,
        embargo_until=None if embargo is NO_END else read_time(embargo),
        replaces=read_id(fields.get("replaces"), "replaces"),
    )


def _within_size(story: Story) -> Story:
    """Measuring a story in UTF-8 also shows that it can be written in it."""
    if len(story.id.encode()) + len(story.headline.encode()) + len(story.body.encode()) > limits.MESSAGE_BYTES:
        raise BadInput(f"the story is larger than {limits.MESSAGE_BYTES:,} bytes", "too_large")
    return story
