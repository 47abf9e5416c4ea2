"""What the desk's endpoints are asked."""

from datetime import date, datetime
from typing import Annotated

from msgspec import Meta, Struct

from wirecoder.discover import ClusterMethod
from wirecoder.domain import limits
from wirecoder.domain.messages import Code, Codes, StoryId
from wirecoder.runtime.suspects import MOST_SUSPECTS
from wirecoder.store.corrections import Selection
from wirecoder.support import clock
from wirecoder.web.desk import stories
from wirecoder.web.desk.newest import Start
from wirecoder.web.desk.undoing import Named

Limit = Annotated[int, Meta(ge=1, le=500)]
Words = Annotated[str, Meta(description="Words to look for.")]
Example = Annotated[StoryId | None, Meta(description="A story to start from, in place of words.")]


class Newest(Struct):
    limit: Limit = 50
    until: Annotated[datetime | None, Meta(description="The `at` of the story to start from.")] = None
    first: Annotated[str | None, Meta(description="Its `assignment_id`, since stories may share a time.")] = None

    @property
    def start(self) -> Start | None:
        return Start(clock.milliseconds(self.until), self.first) if self.until else None


class Likeliest(Struct):
    limit: Annotated[int, Meta(ge=1, le=MOST_SUSPECTS)] = 500


class OneStory(Struct):
    id: StoryId


class Draft(Struct):
    headline: str = ""
    body: str = ""


class Search(Struct):
    q: Words = ""
    like: Example = None
    code: Annotated[list[Code], Meta(description="Codes that a story must all have.")] = []
    since: Annotated[date | None, Meta(description="The first day, in UTC.")] = None
    until: Annotated[date | None, Meta(description="The last day, in UTC.")] = None
    limit: Limit = 20

    def __post_init__(self) -> None:
        if bool(self.q) == bool(self.like):
            raise ValueError("give either q or like")


class Find(Struct, forbid_unknown_fields=True):
    q: Words = ""
    like: Example = None
    codes: Annotated[Codes, Meta(description="Codes that a story must all have.")] = []
    start: Annotated[datetime | None, Meta(description="Published at this time or later.")] = None
    end: Annotated[datetime | None, Meta(description="Published before this time.")] = None
    limit: Limit = 20

    def __post_init__(self) -> None:
        if self.q and self.like:
            raise ValueError("give either q or like")
        if self.start and self.end and clock.milliseconds(self.start) >= clock.milliseconds(self.end):
            raise ValueError("the period ends before it begins")


class OneCode(Struct):
    code: Code
    new: bool = False


class Typed(Struct):
    q: Annotated[str, Meta(max_length=limits.CODE_LENGTH)] = ""


class Clustering(Struct):
    clusters: Annotated[int, Meta(ge=1, le=stories.RECENT)] | None = None
    method: ClusterMethod = "seeded"


class Scope(Struct):
    since: datetime | None = None
    scheme: Code | None = None
    code: Code | None = None


class Errors(Struct):
    code: Code
    since: datetime | None = None
    limit: Limit = 50


class Past(Struct):
    editor: Annotated[StoryId | None, Meta(description="An editor's exact name.")] = None
    by: Annotated[StoryId | None, Meta(description="An editor's name, or part of it, roughly spelt.")] = None
    story: Annotated[StoryId | None, Meta(description="A story's id, or words of its headline.")] = None
    since: datetime | None = None
    before: Annotated[str, Meta(pattern=r"^-?\d{1,18}_\d{1,18}$", description="An event's `place`.")] | None = None
    limit: Limit = 100


class Chosen(Struct, forbid_unknown_fields=True):
    corrections: Annotated[list[Named], Meta(max_length=stories.RECENT)]
    editor: Annotated[StoryId | None, Meta(description="Who asks.")] = None


class Undo(Selection, frozen=True, forbid_unknown_fields=True):
    """One correction by its id, or all of an editor's since a time."""

    def __post_init__(self) -> None:
        if not self.may_be_undone:
            raise ValueError("give correction_id, or both editor and since")
