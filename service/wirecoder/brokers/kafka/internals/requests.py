"""The Kafka requests that we send ourselves, each with a function that turns its response into plain values.

Error codes are returned, not raised: the caller decides what each one means.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from aiokafka.admin.config_resource import ConfigResourceType
from aiokafka.protocol.admin import DescribeConfigsRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest

from wirecoder.brokers.kafka.internals.create_topics import CreateTopicRequest
from wirecoder.brokers.kafka.internals.offset_fetch import StableOffsetRequest

T = TypeVar("T")

EARLIEST, LATEST = -2, -1
"""The timestamps with which ListOffsets asks for the start and the end of a log."""

_READ_UNCOMMITTED, _READ_COMMITTED = 0, 1
_NOT_A_REPLICA = -1
_DEFAULT_REPLICATION = -1


@dataclass(frozen=True)
class Request(Generic[T]):
    """`message` is aiokafka's request object, and `parse` takes its response object."""

    message: object
    parse: Callable[[Any], T]


class Node(NamedTuple):
    """A live broker."""

    id: int
    host: str
    port: int
    rack: str | None

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def live_nodes() -> Request[list[Node]]:
    return Request(MetadataRequest([]), _nodes_in)


def controller() -> Request[int]:
    """The id of the node that takes requests to create topics, or -1 while there is none."""
    return Request(MetadataRequest([]), lambda response: int(response.controller_id))


def _nodes_in(response: Any) -> list[Node]:
    return [Node(*broker) for broker in response.brokers]


class TopicMetadata(NamedTuple):
    """`leaders` maps each partition, in order, to its leader's node id, or to -1 while it has none."""

    error_code: int
    leaders: dict[int, int]
    nodes: list[Node]


def topic_metadata(topic: str) -> Request[TopicMetadata]:
    """Never creates the topic, even on a cluster that creates topics automatically."""

    def parse(response: Any) -> TopicMetadata:
        [(error_code, _, _, partitions)] = response.topics
        leaders = dict(sorted((partition, leader) for _, partition, leader, *_ in partitions))
        return TopicMetadata(error_code, leaders, _nodes_in(response))

    return Request(MetadataRequest([topic], allow_auto_topic_creation=False), parse)


class ListedOffset(NamedTuple):
    error_code: int
    offset: int


def list_offset(topic: str, partition: int, timestamp: int, *, stable: bool = False) -> Request[ListedOffset]:
    """`LATEST` gives the high watermark or, with `stable`, the last stable offset."""

    def parse(response: Any) -> ListedOffset:
        [(_, [(_, error_code, _, offset)])] = response.topics
        return ListedOffset(error_code, offset)

    isolation = _READ_COMMITTED if stable else _READ_UNCOMMITTED
    return Request(OffsetRequest(_NOT_A_REPLICA, isolation, [(topic, [(partition, timestamp)])]), parse)


class CommittedOffset(NamedTuple):
    """`offset` is -1 if the group has committed none, and None if the response leaves the partition out."""

    error_code: int
    offset: int | None
    metadata: str


def committed_offset(group: str, topic: str, partition: int) -> Request[CommittedOffset]:
    """While a transaction that moves the offset is still open, the error code is `UNSTABLE_OFFSET_COMMIT`."""

    def parse(response: Any) -> CommittedOffset:
        for _, partitions in response.topics:
            for _, offset, _, metadata, error_code in partitions:
                return CommittedOffset(response.error_code or error_code, offset, metadata)
        return CommittedOffset(response.error_code, None, "")

    return Request(StableOffsetRequest(group, topic, partition), parse)


class FetchedPartition(NamedTuple):
    """`aborted` has the producer id and first offset of each aborted transaction. `data` is raw record batches."""

    partition: int
    error_code: int
    last_stable_offset: int
    aborted: list[tuple[int, int]]
    data: bytes


class Fetched(NamedTuple):
    error_code: int
    partitions: list[FetchedPartition]


def fetch(topic: str, positions: Mapping[int, int], max_bytes: int, max_wait_ms: int) -> Request[Fetched]:
    """A `read_committed` fetch, which the broker answers as soon as it has any data."""

    def parse(response: Any) -> Fetched:
        found = [
            FetchedPartition(partition, error_code, last_stable_offset, aborted or [], data or b"")
            for _, partitions in response.topics
            for partition, error_code, _, last_stable_offset, _, aborted, *_, data in partitions
        ]
        return Fetched(response.error_code, found)

    wanted = [(partition, position, max_bytes) for partition, position in positions.items()]
    return Request(FetchRequest(max_wait_ms, 1, max_bytes, _READ_COMMITTED, [(topic, wanted)]), parse)


class TopicCreated(NamedTuple):
    error_code: int
    error_message: str | None


def create_topic(
    topic: str, partitions: int, replication_factor: int | None, settings: Mapping[str, str], timeout_ms: int
) -> Request[TopicCreated]:
    """For the controller. With no replication factor, the topic gets the cluster's default."""

    def parse(response: Any) -> TopicCreated:
        [(_, error_code, error_message)] = response.topic_errors
        return TopicCreated(error_code, error_message)

    copies = replication_factor or _DEFAULT_REPLICATION
    return Request(CreateTopicRequest(topic, partitions, copies, list(settings.items()), timeout_ms), parse)


class TopicSettings(NamedTuple):
    error_code: int
    settings: dict[str, str]


def topic_settings(topic: str) -> Request[TopicSettings]:
    def parse(response: Any) -> TopicSettings:
        [(error_code, _, _, _, entries)] = response.resources
        return TopicSettings(error_code, {name: value for name, value, *_ in entries})

    return Request(DescribeConfigsRequest([(ConfigResourceType.TOPIC, topic, None)]), parse)
