"""All that the service asks of a broker. One contract suite holds both brokers to it."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from wirecoder.domain.registered_schema import Registry

Headers = Sequence[tuple[str, bytes]]


class Record(Struct, gc=False):
    """A committed message as it was read. `timestamp` is in milliseconds since the epoch."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers


class Outgoing(Struct, gc=False):
    """A message to publish. Messages with one key keep their order. A value of None is a tombstone."""

    topic: str
    key: bytes | None
    value: bytes | None
    headers: Headers = ()


class Page(Struct):
    """Records, the next offset of every partition after them, and how many offsets remain unread."""

    records: Sequence[Record]
    positions: dict[int, int]
    lag: int


class Pause(Struct):
    """Leaves a partition uncommitted from `offset` on, until `wait` returns. It is then read again from there.

    `wait` is cancelled if the partition is revoked or the loop is stopped. A paused partition counts as idle.
    """

    offset: int
    wait: Callable[[], Coroutine[None, None, None]]


class Enriched(Struct, gc=False):
    """A story's message with another value. It keeps the key and headers, and its order among its partition's."""

    topic: str
    record: Record
    value: bytes | None

    def message(self) -> Outgoing:
        return Outgoing(self.topic, self.record.key, self.value, self.record.headers)


class Subscription(Struct, frozen=True):
    topic: str
    group: str


class Outcome(Struct):
    """The messages to publish for a batch. `committed` is called once they are durable, and never if they are dropped.

    Each record must have one dead letter, or one or more assignments. Assignments must be in the records' order.
    With a `pause`, the messages are for the records before its offset only. The `enriched` are in the records' order,
    and are committed with the messages.
    """

    messages: Sequence[Outgoing]
    committed: Callable[[], None]
    pause: Pause | None = None
    enriched: Sequence[Enriched] = ()


class Watcher(Protocol):
    """Receives progress reports from `transform` and `consume`, for health checks and metrics."""

    def advanced(self, lag: int) -> None:
        """Every assigned partition has just committed or been found idle; `lag` is summed over them."""

    def interrupted(self, cause: str) -> None:
        """Uncommitted work was dropped and will be done again."""

    def skipped(self, messages: int) -> None:
        """This many messages expired from the topic before they were read."""


class Broker(Protocol):
    """One-off calls raise `Unavailable` after a bounded wait. `follow`, `transform` and `consume` retry for ever."""

    registry: Registry | None
    """Has the schemas of the messages that are in Confluent's wire format."""

    async def create_topics(self) -> None:
        """Create the topics that are missing.

        Refuses a training topic that could expire data. Logs a warning, once, if it could keep erased text for ever
        or has several partitions. Each call looks afresh, so call it again after a topic has been deleted.
        """

    async def publish(self, messages: Sequence[Outgoing]) -> None:
        """Return once every message is durable. Raises `BadInput`, before sending any, if one is too large.

        On the training topic, every message goes to partition 0, however many there are.
        """

    async def end_offsets(self, topic: str) -> dict[int, int]:
        """For each partition, the position at which a reader has seen everything committed so far."""

    async def stable_offsets(self, topic: str) -> dict[int, int]:
        """For each partition, how far a reader can get now: to its oldest open transaction, or else to its end."""

    async def segment_ms(self, topic: str) -> int | None:
        """The age past which an append starts a new segment, so that the old one can be compacted.

        The age runs from the timestamp of the segment's first message to that of the one appended. It is read afresh
        from the topic's settings, and taken to be one day if the topic is missing or this user may not read them.
        None if the broker has no segments and overwrites at once.
        """

    async def fetch(self, topic: str, partition: int, offsets: Collection[int]) -> dict[int, Record]:
        """The records at these offsets, leaving out any that the topic no longer has."""

    def follow(self, topic: str, positions: Mapping[int, int]) -> AsyncGenerator[Page]:
        """Read every partition for ever, with no group, from `positions` or else from its start.

        A page comes as soon as there are records, and an empty one about twice a second while the broker answers.
        """

    async def transform(
        self, work: Callable[[Sequence[Record]], Awaitable[Outcome]], watcher: Watcher, stop: asyncio.Event
    ) -> None:
        """Consume the stories topic in the group `<prefix>.code`, and publish the results of `work` exactly once.

        A batch is from one partition, in order. `work` may be given a batch again, and may run for several batches
        at once. Once `stop` is set, finishes the batches under way, leaves the group and returns.
        """

    async def consume(
        self,
        work: Callable[[Sequence[Record]], Awaitable[None]],
        watcher: Watcher,
        stop: asyncio.Event,
        subscription: Subscription | None = None,
    ) -> None:
        """Consume a topic at least once, one batch at a time: by default corrections, in the group `<prefix>.learn`.

        Offsets move only after `work` returns; if it raises `Unavailable`, it is given the records again.
        """
