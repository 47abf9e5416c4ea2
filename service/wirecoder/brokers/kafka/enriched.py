"""Fits enriched stories to their topic. Codes make a message larger, and one story must not stop the rest."""

import logging
from collections.abc import Mapping, Sequence

from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import dead_letter, source_of
from wirecoder.brokers.interface import Enriched, Outgoing
from wirecoder.brokers.kafka.batching import truncate_dead_letter
from wirecoder.brokers.kafka.topics import TopicInfo
from wirecoder.brokers.policy import size_of
from wirecoder.support.errors import BadInput

log = logging.getLogger(__name__)


def fitted_messages(stories: Sequence[Enriched], topic_info: Mapping[str, TopicInfo], topics: Topics) -> list[Outgoing]:
    """Each with its codes; or as it came, if only that fits; or else as a dead letter. Its assignment stands."""
    return [_fitted(story, topic_info, topics.dead_letters) for story in stories]


def _fitted(story: Enriched, topic_info: Mapping[str, TopicInfo], dead_letters: str) -> Outgoing:
    message, record, limit = story.message(), story.record, topic_info[story.topic].max_bytes
    if size_of(message) <= limit:
        return message
    message.value = record.value
    fits = size_of(message) <= limit
    log.warning(
        "%s:%d:%d %s: raise max.message.bytes of %s",
        *(record.topic, record.partition, record.offset),
        "is passed on without its codes" if fits else "is coded, but too large to be passed on",
        story.topic,
    )
    if fits:
        return message
    refusal = BadInput(f"it has its assignment, but is too large for {story.topic}", "too_large")
    letter = dead_letter(dead_letters, refusal, source_of(record), record.key, record.value)
    return truncate_dead_letter(letter, topic_info[dead_letters].max_bytes)
