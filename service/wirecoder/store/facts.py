"""The records of the training topic.

Each fact has a key of its own, so compaction loses no history and a replay writes the same record again.
Changing how a fact is encoded means a new FORMAT and a migration: users keep this topic for good.
"""

import msgspec
from msgspec import Struct

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain.links import Link, link_between
from wirecoder.domain.messages import CodedStory, Correction, Story
from wirecoder.support.errors import WirecoderError

FORMAT = 1

HEARTBEAT_KEY = b"heartbeat"
"""The key of a record with no value, written only to make Kafka start a new segment."""

Order = tuple[int, int, int]
"""A correction's timestamp, partition and offset. Unlike a training offset, it is the same after a replay."""


class _Fact(Struct, tag_field="fact", omit_defaults=True, gc=False):
    """Each kind states its tag, which is stored: renaming a class must not change it."""


class FormatStamp(_Fact, tag="stamp"):
    """The topic's first record. A topic that was made again has another, which tells a replica to drop its copy."""

    store_id: str
    format: int

    @property
    def key(self) -> str:
        return f"stamp/{self.store_id}"


class Importing(_Fact, tag="importing"):
    """Marks the start or the end of an import, so that no model is fitted on half of one."""

    ended: bool

    @property
    def key(self) -> str:
        return "importing"


class VocabularyLoaded(_Fact, tag="vocabularies"):
    """The vocabulary in force: its concepts as MessagePack, compressed with zlib."""

    concepts: bytes

    @property
    def key(self) -> str:
        return "vocabulary"


class _Version(_Fact):
    story: Story

    @property
    def story_id(self) -> str:
        return self.story.id

    @property
    def replaces(self) -> str | None:
        return self.story.replaces


class Imported(_Version, tag="imported"):
    """A version of a story with its codes, from an archive."""

    story: CodedStory

    @property
    def key(self) -> str:
        return f"import/{self.story.version}/{self.story.id}"


class Received(_Version, tag="text"):
    """A version of a story as it came on the wire, or else as a correction `carried` it.

    `seen` is the timestamp and offset of its assignment, or of that correction. Where only a version's hold or
    `replaces` is wanted, it is stored without its text.
    """

    seen: tuple[int, int]
    carried: bool = False

    @property
    def key(self) -> str:
        timestamp, offset = self.seen
        return f"{'carried' if self.carried else 'text'}/{self.story.version}/{timestamp}/{offset}/{self.story.id}"


class Erased(_Fact, tag="erased"):
    """Overwrites a version. A tombstone would not do: a replica that was away might never see it."""

    key: str
    story_id: str
    replaces: str | None


class Killed(_Fact, tag="killed"):
    story_id: str
    replaces: str | None = None

    @property
    def key(self) -> str:
        return f"kill/{len(self.story_id)}/{self.story_id}/{self.replaces or ''}"


class Released(_Fact, tag="released"):
    """The time `embargo` has passed. Recording that makes a story's state depend on the topic alone, not the clock."""

    story_id: str
    embargo: int

    @property
    def key(self) -> str:
        return f"release/{self.embargo}/{self.story_id}"


class Judged(Struct, gc=False):
    """What the editor was looking at: an assignment's codes, by who gave them."""

    assignment_id: str
    own: list[str]
    pinned: list[str]
    derived: list[str]
    audit: bool


class _AboutCorrection(_Fact):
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


class TimedOut(_AboutCorrection, tag="lapsed"):
    """The story never came, and the correction went to the dead letters."""


class Undone(_AboutCorrection, tag="undone"):
    """The correction stays in the history and counts for nothing else."""


StoryFact = Imported | Received | Erased | Killed | Released | Waiting | Corrected | TimedOut | Undone
Fact = FormatStamp | Importing | VocabularyLoaded | StoryFact

_decode = msgspec.msgpack.Decoder(Fact).decode


def decode(value: bytes | None) -> Fact:
    try:
        fact: Fact = _decode(value or b"")
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise WirecoderError(f"not a training record of format {FORMAT}: {error}") from None
    return fact


def as_message(topic: str, fact: Fact) -> Outgoing:
    return Outgoing(topic, fact.key.encode(), msgspec.msgpack.encode(fact))


def link_in(fact: StoryFact) -> Link | None:
    return link_between(fact.story_id, fact.replaces) if isinstance(fact, _Version | Erased | Killed) else None


def received_at(order: Order) -> tuple[int, int]:
    """The `seen` of the text that a correction carried."""
    timestamp, _, offset = order
    return timestamp, offset
