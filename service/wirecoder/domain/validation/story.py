"""The two steps by which every story is checked, whatever form it came in.

1. Its fields must have the types that `Story` declares. `strict_fields` has msgspec check that in C. What it rejects
   goes to `lenient_fields`, which converts what senders commonly write, or says what is wrong.
2. `story_from` applies the rules that a type cannot express, and `check_size` the limit on its size.

A typed story may skip both if `is_normal`. `tests/formats/test_agreement.py` holds all paths to the same results.
"""

from datetime import datetime
from typing import Any

import msgspec

from wirecoder.domain import limits
from wirecoder.domain.messages import Story
from wirecoder.domain.validation.markup import plain_text
from wirecoder.domain.validation.origin import read_agency_codes, read_name, read_origin
from wirecoder.domain.validation.publication import agency_status, embargo_end, read_embargo
from wirecoder.domain.validation.times import read_time
from wirecoder.domain.validation.values import (
    MAX_VERSION,
    STATUSES,
    Fields,
    read_id,
    read_language,
    read_text,
    read_version,
)
from wirecoder.support.errors import BadInput

_NO_ID = "the story has no id"
_SHORT_TEXT = limits.MESSAGE_BYTES // 4 - limits.ID_LENGTH
"""So many characters are within the size limit without being measured, even at UTF-8's four bytes each."""


def strict_fields(*extra: tuple[str, Any, Any], forbid_unknown_fields: bool = False) -> Any:
    """A struct type with the fields, constraints and defaults of `Story`, and any `extra` (name, type, default).

    Times are left as they came, for `story_from`: feeds write them in many more ways than msgspec reads.
    """
    fields = [
        (field.name, Any if field.type == datetime | None else field.type, field.default)
        for field in msgspec.structs.fields(Story)
    ]
    return msgspec.defstruct("StoryFields", [*fields, *extra], forbid_unknown_fields=forbid_unknown_fields, gc=False)


StoryFields = strict_fields()


def lenient_fields(fields: Fields) -> Any:
    """A `StoryFields` from values of any type, under the native names."""
    if (story_id := read_id(fields.get("id"), "id")) is None:
        raise BadInput(_NO_ID)
    status, embargo = agency_status(fields.get("status")), fields.get("embargo_until")
    if status == "embargoed":
        status, embargo = "usable", embargo_end(embargo)
    return StoryFields(
        id=story_id,
        version=read_version(fields.get("version")),
        headline=read_text(fields.get("headline"), "headline"),
        body=read_text(fields.get("body"), "body"),
        published=fields.get("published"),
        language=read_text(fields.get("language"), "language"),
        status=status,
        embargo_until=embargo,
        replaces=fields.get("replaces"),
        **read_origin(fields),
    )


def story_from(fields: Any) -> Story:
    """Takes a struct of a `strict_fields` type. This runs for every message, so absent fields skip their call."""
    if fields.id.isspace():
        raise BadInput(_NO_ID)
    status, embargo = fields.status, fields.embargo_until
    if embargo is not None:
        status, embargo = read_embargo(status, embargo)
    story = Story(
        id=fields.id,
        version=fields.version,
        headline=plain_text(fields.headline),
        body=plain_text(fields.body),
        published=None if fields.published is None else read_time(fields.published),
        language=None if fields.language is None else read_language(fields.language),
        status=status,
        embargo_until=embargo,
        replaces=None if fields.replaces is None else read_id(fields.replaces, "replaces"),
    )
    if _has_origin(fields):
        story.desk, story.source, story.slug = read_name(fields.desk), read_name(fields.source), read_name(fields.slug)
        story.byline, story.dateline = read_name(fields.byline), read_name(fields.dateline)
        story.agency_codes = read_agency_codes(fields.agency_codes)
    return story


def _has_origin(story: Any) -> bool:
    """Whether any of `ORIGIN_FIELDS` is not its default."""
    return not (story.desk is story.source is story.slug is story.byline is story.dateline is None) or (
        type(story.agency_codes) is not tuple or len(story.agency_codes) > 0
    )


def check_size(story: Story) -> Story:
    """Raises `UnicodeError` for text that UTF-8 cannot hold, which `lenient_fields` mends."""
    if len(story.id.encode()) + len(story.headline.encode()) + len(story.body.encode()) > limits.MESSAGE_BYTES:
        raise BadInput(f"the story is larger than {limits.MESSAGE_BYTES:,} bytes", "too_large")
    return story


def is_normal(story: Story) -> bool:
    """Whether a typed story surely needs neither step. It decides nothing else: if in doubt, it says no.

    The classifier asks this of every story, and `msgspec.convert` would cost twice as much. It does not search
    the text for broken surrogate pairs, which would take a pass over it all: the classifier replaces those itself.
    """
    story_id, headline, body, version, language = story.id, story.headline, story.body, story.version, story.language
    return (
        type(story_id) is type(headline) is type(body) is str
        and 0 < len(story_id) <= limits.ID_LENGTH
        and (story_id.isascii() or story_id.isprintable())
        and not story_id.isspace()
        and len(headline) + len(body) <= _SHORT_TEXT
        and plain_text(headline) is headline
        and plain_text(body) is body
        and type(version) is int
        and 0 <= version <= MAX_VERSION
        and story.status in STATUSES
        and (story.published is None or type(story.published) is datetime)
        and (story.embargo_until is None or type(story.embargo_until) is datetime)
        and (language is None or (type(language) is str and read_language(language) == language))
        and (story.replaces is None or read_id(story.replaces, "replaces") is story.replaces)
        and (not _has_origin(story) or _has_normal_origin(story))
    )


def _has_normal_origin(story: Story) -> bool:
    origin = story.origin
    return type(story.agency_codes) is tuple and read_origin(origin) == origin
