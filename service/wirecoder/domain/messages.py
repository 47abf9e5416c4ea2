"""What travels on the wire. `schemas/` is generated from these types."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from wirecoder.domain import limits
from wirecoder.support import clock

StoryId = Annotated[str, Meta(min_length=1, max_length=limits.ID_LENGTH)]
Code = Annotated[str, Meta(min_length=1, max_length=limits.CODE_LENGTH)]
Codes = Annotated[list[Code], Meta(max_length=limits.CODES_PER_STORY)]
Version = Annotated[int, Meta(ge=0, le=2**63 - 1)]

Status = Literal["usable", "withheld", "canceled"]
Abstention = Literal["no_text", "no_known_terms", "empty_index", "low_confidence", "unfamiliar_language", "ruled_out"]

ORIGIN_TEXTS = ("desk", "source", "slug", "byline", "dateline")
ORIGIN_FIELDS = (*ORIGIN_TEXTS, "agency_codes")


# gc=False throughout: messages hold no cycles, and thousands are made for each batch.
class Story(Struct, kw_only=True, gc=False):
    """One version of a news story. A time with no zone is UTC.

    The fields from `desk` on say where it came from. `agency_codes` are those that it had before editors saw it.
    """

    id: StoryId
    version: Version = 1
    headline: str = ""
    body: str = ""
    published: datetime | None = None
    language: str | None = None
    status: Status = "usable"
    embargo_until: datetime | None = None
    replaces: StoryId | None = None
    desk: str | None = None
    source: str | None = None
    slug: str | None = None
    byline: str | None = None
    dateline: str | None = None
    agency_codes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.published, datetime) and self.published.tzinfo is None:
            self.published = clock.in_zone(self.published)
        if isinstance(self.embargo_until, datetime) and self.embargo_until.tzinfo is None:
            self.embargo_until = clock.in_zone(self.embargo_until)

    def is_held(self, now: int) -> bool:
        """Whether the story is withheld, or still under embargo."""
        return self.status == "withheld" or (
            self.embargo_until is not None and clock.milliseconds(self.embargo_until) > now
        )

    @property
    def is_notice(self) -> bool:
        """Whether it has no text. White space is not text."""
        return (not self.headline or self.headline.isspace()) and (not self.body or self.body.isspace())

    @property
    def origin(self) -> dict[str, Any]:
        """Its `ORIGIN_FIELDS`, by name."""
        return {name: getattr(self, name) for name in ORIGIN_FIELDS}


class CodedStory(Story, kw_only=True, gc=False):
    """A story with the codes that people gave it."""

    codes: Codes


class AssignedCode(Struct, gc=False, omit_defaults=True):
    """A code and its reasons: the story's words that weigh most, and the ids of the neighbours that carry it.

    `by` is `editor` for a code that a correction pinned, and `derived` for an ancestor or a match from the vocabulary.
    `provisional` is true if the code rests more on a pretrained model's codings than on editors'.
    `rule` names the editorial rule that acted on it. `by` is `rule` if it is given whatever the model says.
    """

    code: str
    confidence: float
    by: Literal["model", "editor", "derived", "rule"]
    terms: list[str]
    neighbours: list[str]
    label: str | None = None
    provisional: bool = False
    rule: str | None = None


class Neighbour(Struct, gc=False):
    """A coded story, and how like the story in hand it is, from 0 to 1."""

    id: str
    similarity: float


class Source(Struct, frozen=True, gc=False):
    """Where a story was read: its message, and its place among that message's items."""

    topic: str
    partition: int
    offset: int
    item: int = 0


class Assignment(Struct, gc=False):
    """The codes given to one version of one story, surest first.

    Editorial rules keep some out of `codes`: those `suggested` wait for an editor, and those `removed` do not.
    """

    assignment_id: str
    story_id: str
    story_version: int
    status: Literal["coded", "abstained", "withdrawn"]
    reason: Abstention | None
    held: bool
    codes: list[AssignedCode]
    neighbours: list[Neighbour]
    review: Literal["unsure", "audit"] | None = None
    replaces: str | None = None
    index_version: int = 0
    model_version: int = 0
    source: Source | None = None
    suggested: list[AssignedCode] = []
    removed: list[AssignedCode] = []


class Correction(Struct, kw_only=True, omit_defaults=True, gc=False):
    """An editor's word on a story: `codes` (the whole right set), or `add` and `remove`, or `confirm`."""

    story_id: StoryId
    codes: Codes | None = None
    add: Codes = []
    remove: Codes = []
    confirm: bool = False
    correction_id: StoryId | None = None
    assignment_id: StoryId | None = None
    editor: StoryId | None = None
    story: Story | None = None

    def __post_init__(self) -> None:
        if (self.codes is not None) + bool(self.add or self.remove) + self.confirm != 1:
            raise ValueError("a correction needs exactly one of: codes, add and/or remove, confirm")
        if both := set(self.add) & set(self.remove):
            raise ValueError(f"the correction both adds and removes {min(both)!r}")
        if self.story is not None and self.story.id != self.story_id:
            raise ValueError(f"the correction is for {self.story_id!r} but carries the text of {self.story.id!r}")
