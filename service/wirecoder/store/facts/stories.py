"""Facts about one story: its versions, holds, kills and corrections."""

from msgspec import Struct

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.links import Link, link_between
from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.store.facts.base import BaseFact

Order = tuple[int, int, int]
"""A correction's timestamp, partition and offset. Unlike a training offset, it is the same after a replay."""


class _Version(BaseFact):
    story: Story

    @property
    def story_id(self) -> str:
        return self.story.id

    @property
    def replaces(self) -> str | None:
        return self.story.replaces


class ImportedRow(Struct, gc=False):
    """An archive's row as it was given, and the import that brought it. Version 0.1.0 gave its imports no id."""

    story: CodedStory
    import_id: str | None


class Imported(_Version, tag="imported"):
    """A version of a story with its codes, from an archive. The fields after `story` let an import be undone."""

    story: CodedStory
    import_id: str | None = None
    notice: CodedStory | None = None
    """The row itself, if `story` is an earlier row as this one amended it."""
    overwritten: tuple[ImportedRow, ...] = ()
    """Oldest first. They are kept here, where a kill erases them with the rest."""
    is_trimmed: bool = False
    """Whether rows before the oldest have been forgotten."""

    @property
    def key(self) -> str:
        return f"import/{self.story.version}/{self.story.id}"

    @property
    def imported_at(self) -> int:
        """The timestamp with which its import's id begins, or 0."""
        timestamp, dash, _ = (self.import_id or "").partition("-")
        return int(timestamp) if dash else 0


class Received(_Version, tag="text"):
    """A version of a story as it came on the wire, or else as a correction `carried` it.

    `seen` is the timestamp and offset of its assignment, or of that correction. Where only a version's hold or
    `replaces` is wanted, it is stored without its text.
    """

    seen: tuple[int, int]
    carried: bool = False
    sent: int = 0
    """The timestamp of the story's own message. Version 0.1.0 did not record it."""
    final: bool = False
    """Whether what `carried` it was a save on the final topic."""
    states_status: bool = False

    @property
    def key(self) -> str:
        timestamp, offset = self.seen
        return f"{'carried' if self.carried else 'text'}/{self.story.version}/{timestamp}/{offset}/{self.story.id}"


class Erased(BaseFact, tag="erased"):
    """Overwrites a version. A tombstone would not do: a replica that was away might never see it."""

    key: str
    story_id: str
    replaces: str | None


class Killed(BaseFact, tag="killed"):
    story_id: str
    replaces: str | None = None

    @property
    def key(self) -> str:
        return f"kill/{len(self.story_id)}/{self.story_id}/{self.replaces or ''}"


class Released(BaseFact, tag="released"):
    """The time `embargo` has passed. Recording that makes a story's state depend on the topic alone, not the clock."""

    story_id: str
    embargo: int

    @property
    def key(self) -> str:
        return f"release/{self.embargo}/{self.story_id}"


class Borrowed(Struct, frozen=True, gc=False):
    """A code was in an assignment (`wanted`), or was not, only because of this correction of a near copy."""

    code: str
    wanted: bool
    story_id: str
    order: Order


class Judged(Struct, omit_defaults=True, gc=False):
    """What the editor was looking at: an assignment's codes, by who gave them."""

    assignment_id: str
    own: list[str]
    pinned: list[str]
    derived: list[str]
    audit: bool
    borrowed: tuple[Borrowed, ...] = ()
    candidates: dict[str, float] | None = None
    """Of an audit story, the model's confidence in every code that it considered, whether or not it gave it."""


class Save(Struct, gc=False):
    """Of a correction from the final topic: the CMS's version, the schemes it carries, and when it first saved it."""

    version: int
    schemes: list[str]
    first_at: int


class _AboutCorrection(BaseFact):
    story_id: str
    order: Order

    @property
    def key(self) -> str:
        timestamp, partition, offset = self.order
        return f"{self.__struct_config__.tag}/{timestamp}/{partition}/{offset}/{self.story_id}"


class CorrectionFact(_AboutCorrection):
    """A correction as it was received, less any text that it carried."""

    correction: Correction

    @property
    def name(self) -> str:
        """Its `correction_id`, or else an id made from its place in the corrections topic."""
        return self.correction.correction_id or "-".join(map(str, self.order))


class Waiting(CorrectionFact, tag="waiting"):
    """A correction whose story has not come, with its message's key and value in case it never does."""

    message: tuple[bytes | None, bytes | None]


class Corrected(CorrectionFact, tag="corrected"):
    """A correction that has been applied to this `version` of its story, and the assignment it judged, if any."""

    version: int | None
    judged: Judged | None
    save: Save | None = None

    @property
    def save_rank(self) -> tuple[int, Order]:
        return self.save.version if self.save else 0, self.order

    def covers(self, code: str) -> bool:
        """Whether its editor could have given or removed the code."""
        return self.save is None or scheme_of(code) in self.save.schemes


class TimedOut(_AboutCorrection, tag="lapsed"):
    """The story never came, and the correction went to the dead letters."""


class Undone(_AboutCorrection, tag="undone"):
    """The correction stays in the history and counts for nothing else."""


StoryFact = Imported | Received | Erased | Killed | Released | Waiting | Corrected | TimedOut | Undone


def link_in(fact: StoryFact) -> Link | None:
    return link_between(fact.story_id, fact.replaces) if isinstance(fact, _Version | Erased | Killed) else None


def received_at(order: Order) -> tuple[int, int]:
    """The `seen` of the text that a correction carried."""
    timestamp, _, offset = order
    return timestamp, offset
