"""Creates the topics that are missing, and reads and checks the settings of those that exist."""

from dataclasses import astuple, dataclass

from aiokafka import errors

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.kafka.client import Client
from wirecoder.brokers.kafka.failures import Forbidden
from wirecoder.brokers.kafka.internals import requests
from wirecoder.domain import limits
from wirecoder.support.errors import Unavailable, WirecoderError

PARTITIONS = 6

_COMPACTION_LAG_MS = 24 * 3600 * 1000
"""How long erased text may linger in the training topic before it is due for compaction."""

_NO_COMPACTION_DEADLINE = 2**63 - 1
"""Kafka's default for `max.compaction.lag.ms`."""

_KAFKA_DEFAULT_BYTES = 1024 * 1024

_NOT_ALLOWED = (errors.TopicAuthorizationFailedError.errno, errors.ClusterAuthorizationFailedError.errno)
_REFUSED = (errors.PolicyViolationError.errno, errors.InvalidTopicError.errno, errors.InvalidConfigurationError.errno)


@dataclass(frozen=True)
class TopicInfo:
    """`partitions` is how many are written to. `max_bytes` is the most that one batch, and so one message, may hold."""

    partitions: int
    max_bytes: int


async def describe_topic(client: Client, topics: Topics, topic: str) -> TopicInfo:
    """The topic's partition count and size limit. If it is missing, all missing topics are created first."""
    if not await client.leaders(topic):
        await create_missing(client, topics)
    if not (leaders := await client.leaders(topic)):
        raise Unavailable(f"there is no topic {topic}")
    limit = int((await _settings(client, topic)).get("max.message.bytes", _KAFKA_DEFAULT_BYTES))
    # Facts must be in one order, and partitions that someone has added cannot be taken away again.
    partitions = 1 if topic == topics.training else len(leaders)
    # Leave a margin for the batch's header, and for what compression adds to data that does not compress.
    return TopicInfo(partitions, limit - limit // 128 - 128)


async def segment_ms(client: Client, topic: str) -> int:
    """See `Broker.segment_ms`. With no settings to read, assumes those that we give a training topic."""
    settings = await _settings(client, topic) if await client.leaders(topic) else {}
    if not settings:
        return _COMPACTION_LAG_MS
    age = int(settings["segment.ms"])
    return min(age, _max_compaction_lag(settings)) if _is_compacted(settings) else age


async def create_missing(client: Client, topics: Topics) -> list[str]:
    """Create and check the topics, skipping any that this user may not see.

    Returns warnings for the user about the training topic.
    """
    warnings: list[str] = []
    for topic in filter(None, astuple(topics)):
        try:
            leaders = await client.leaders(topic)
        except Forbidden:
            continue
        if not leaders:
            try:
                await _create(client, topic, is_training=topic == topics.training)
            except Forbidden:
                if topic == topics.calls:  # The service works without it.
                    continue
                raise
            leaders = await client.leaders(topic)
        if not leaders or -1 in leaders.values():
            client.invalidate_metadata()
            raise Unavailable(f"{topic} has a partition with no leader")
        if topic == topics.training:
            settings = await _settings(client, topic)
            _check_training(topic, settings)
            warnings += filter(None, [_width_warning(topic, len(leaders)), _erasure_warning(topic, settings)])
    return warnings


async def _create(client: Client, topic: str, *, is_training: bool) -> None:
    settings = {"max.message.bytes": str(limits.RECORD_BYTES)}
    if is_training:
        settings |= {"cleanup.policy": "compact", "max.compaction.lag.ms": str(_COMPACTION_LAG_MS)}
    else:
        settings["cleanup.policy"] = "delete"
    doing = f"create {topic}"
    error_code, message = await client.create_topic(topic, 1 if is_training else PARTITIONS, settings)
    if error_code in _NOT_ALLOWED:
        raise Forbidden(f"there is no topic {topic}, and Kafka's access rules forbid this user to create it")
    if error_code == errors.InvalidReplicationFactorError.errno:
        # Worth another try, as brokers may be starting.
        raise Unavailable(f"cannot {doing}: {message} (see --replication-factor)")
    if error_code in _REFUSED:
        raise Forbidden(f"cannot {doing}: {message}")
    if error_code != errors.TopicAlreadyExistsError.errno:
        client.check(doing, error_code)


async def _settings(client: Client, topic: str) -> dict[str, str]:
    """The topic's settings, or an empty dict if this user may not read them."""
    doing = f"read the settings of {topic}"
    error_code, settings = await client.send(doing, requests.topic_settings(topic))
    if error_code == errors.TopicAuthorizationFailedError.errno:
        return {}
    client.check(doing, error_code)
    return settings


def _check_training(topic: str, settings: dict[str, str]) -> None:
    if not settings:
        return
    is_bounded = settings["retention.ms"] != "-1" or settings["retention.bytes"] != "-1"
    if is_bounded and "delete" in settings["cleanup.policy"]:
        raise WirecoderError(f"the training topic {topic} would expire its data: set its cleanup.policy to compact")


def _width_warning(topic: str, partitions: int) -> str | None:
    if partitions == 1:
        return None
    return f"the training topic {topic} has {partitions} partitions and needs only one: only the first is written"


def _erasure_warning(topic: str, settings: dict[str, str]) -> str | None:
    if not settings:
        return f"cannot check that {topic} keeps its data: this user lacks DescribeConfigs on it"
    if not _is_compacted(settings):
        remedy = "set its cleanup.policy to compact and its"
    elif _max_compaction_lag(settings) == _NO_COMPACTION_DEADLINE:
        remedy = "set its"
    else:
        return None
    return (
        f"the text of a killed story may stay in the training topic {topic} for ever: "
        f"{remedy} max.compaction.lag.ms to {_COMPACTION_LAG_MS} (one day) or less"
    )


def _is_compacted(settings: dict[str, str]) -> bool:
    return "compact" in settings["cleanup.policy"]


def _max_compaction_lag(settings: dict[str, str]) -> int:
    return int(settings.get("max.compaction.lag.ms", _NO_COMPACTION_DEADLINE))
