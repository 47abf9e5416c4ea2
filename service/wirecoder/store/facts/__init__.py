"""The records of the training topic.

Each fact has a key of its own, so compaction loses no history and a replay writes the same record again. Users keep
this topic for good: never change how a released fact is encoded.
"""

import msgspec

from wirecoder.brokers.interface import Outgoing
from wirecoder.store.facts.stories import (
    Corrected,
    CorrectionFact,
    Erased,
    Imported,
    Judged,
    Killed,
    Order,
    Received,
    Released,
    StoryFact,
    TimedOut,
    Undone,
    Waiting,
    link_in,
    received_at,
)
from wirecoder.store.facts.topic import FormatStamp, Importing, VocabularyLoaded
from wirecoder.support.errors import WirecoderError

__all__ = [
    "FORMAT",
    "HEARTBEAT_KEY",
    "Corrected",
    "CorrectionFact",
    "Erased",
    "Fact",
    "FormatStamp",
    "Imported",
    "Importing",
    "Judged",
    "Killed",
    "Order",
    "Received",
    "Released",
    "StoryFact",
    "TimedOut",
    "Undone",
    "VocabularyLoaded",
    "Waiting",
    "as_message",
    "decode",
    "link_in",
    "received_at",
]

FORMAT = 1

HEARTBEAT_KEY = b"heartbeat"
"""The key of a record with no value, written only to make Kafka start a new segment."""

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
