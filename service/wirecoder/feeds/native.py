"""Stories and corrections in the service's own form, from typed objects or plain dicts."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from wirecoder import limits
from wirecoder.errors import BadInput
from wirecoder.feeds.times import read_time
from wirecoder.feeds.values import (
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
from wirecoder.messages import CodedStory, Correction, Story, StoryId, Version

_OWN_NAMES = {field_name(name): name for name in (*CodedStory.__struct_fields__, *Correction.__struct_fields__)}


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
    return all(_OWN_NAMES.get(field_name(name), name) == name for name in names)


def as_story(obj: Story | Mapping[str, Any]) -> Story:
    """A typed story as it is, or a dict checked and tidied. Unknown fields are ignored."""
    if isinstance(obj, Story):
        return obj
    if type(obj) is dict and _spelt_exactly(tuple(obj)):
        try:
            return _within_size(msgspec.convert(obj, _TidyAmongOthers).story())
        except (msgspec.ValidationError, UnicodeError):
            pass
    return _within_size(_tidied(native_fields(obj)))


def as_coded_story(obj: Story | Mapping[str, Any]) -> CodedStory:
    """As `as_story`, with the codes that people gave. Only a kill may come with no `codes` field."""
    if isinstance(obj, CodedStory):
        return obj
    story = as_story(obj)
    fields = {} if isinstance(obj, Story) else obj if "codes" in obj else native_fields(obj)
    if "codes" not in fields and story.status != "canceled":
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


def _tidied(fields: Fields) -> Story:
    story_id = read_id(fields.get("id"), "id")
    if story_id is None:
        raise BadInput("the story has no id")
    return Story(
        id=story_id,
        version=read_version(fields.get("version")),
        headline=read_text(fields.get("headline"), "headline"),
        body=read_text(fields.get("body"), "body"),
        published=read_time(fields.get("published")),
        language=read_language(fields.get("language")),
        status=read_status(fields.get("status")),
        embargo_until=read_time(fields.get("embargo_until")),
        replaces=read_id(fields.get("replaces"), "replaces"),
    )


def _within_size(story: Story) -> Story:
    """Measuring a story in UTF-8 also shows that it can be written in it."""
    if len(story.id.encode()) + len(story.headline.encode()) + len(story.body.encode()) > limits.MESSAGE_BYTES:
        raise BadInput(f"the story is larger than {limits.MESSAGE_BYTES:,} bytes", "too_large")
    return story
