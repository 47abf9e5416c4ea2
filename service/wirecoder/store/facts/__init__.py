"""The records of the training topic.

Each fact has a key of its own, so compaction loses no history and a replay writes the same record again. Users keep
this topic for good: never change how a released fact is encoded.
"""

import logging
from typing import get_args

import msgspec

from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.store.facts.edits import StoriesMoved, VocabularyEdited
from wirecoder.store.facts.models import ModelAccepted, ModelFact, ModelFitted, ModelPinned, ModelRefused, ModelUnpinned
from wirecoder.store.facts.spelling import respell
from wirecoder.store.facts.stories import (
    Borrowed,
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
from wirecoder.store.facts.topic import FormatStamp, Importing, RulesLoaded, VocabularyLoaded
from wirecoder.support.errors import WirecoderError

__all__ = [
    "FORMAT",
    "HEARTBEAT_KEY",
    "Borrowed",
    "Corrected",
    "CorrectionFact",
    "Erased",
    "Fact",
    "FormatStamp",
    "Imported",
    "Importing",
    "Judged",
    "Killed",
    "ModelAccepted",
    "ModelFact",
    "ModelFitted",
    "ModelPinned",
    "ModelRefused",
    "ModelUnpinned",
    "Order",
    "Received",
    "Released",
    "RulesLoaded",
    "StoryFact",
    "TimedOut",
    "Undone",
    "VocabularyLoaded",
    "Waiting",
    "as_message",
    "decode",
    "is_training_record",
    "link_in",
    "read",
    "received_at",
]

log = logging.getLogger(__name__)

FORMAT = 3
"""The latest format of the topic that this version reads. A topic stays at 1 until a fact needs more."""

NOTE_PREFIX = b"note/"
"""Begins the key of a fact that no story depends on, which a reader that does not know it may skip."""

HEARTBEAT_KEY = b"heartbeat"
"""The key of a record with no value, written only to make Kafka start a new segment."""

Fact = (
    FormatStamp | Importing | VocabularyLoaded | RulesLoaded | StoryFact | ModelFact | VocabularyEdited | StoriesMoved
)

_decode = msgspec.msgpack.Decoder(Fact).decode
_TAGS = {kind.__struct_config__.tag for kind in get_args(Fact)}


class _Tagged(msgspec.Struct):
    fact: str


def decode(value: bytes | None) -> Fact:
    """With its codes in their normal spelling, however they were stored."""
    try:
        fact: Fact = _decode(value or b"")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise WirecoderError(f"not a training record: {error}") from None
    respell(fact)
    return fact


def read(record: Record) -> Fact | None:
    """None for a record that may be skipped. Raises at one that shows that this version cannot read the whole store."""
    if record.value is None:
        return None
    try:
        fact = decode(record.value)
    except WirecoderError:
        if (record.key or b"").startswith(NOTE_PREFIX):
            return None
        if (tag := _tag_of(record.value)) and tag not in _TAGS:
            raise _too_new(record, f"a fact of the unknown kind {tag!r:.40}") from None
        log.warning("passed over offset %d of %s: it is not a training record", record.offset, record.topic)
        return None
    if isinstance(fact, FormatStamp) and fact.format > FORMAT:
        raise _too_new(record, f"format {fact.format}, and this version reads up to format {FORMAT}")
    return fact


def is_training_record(record: Record) -> bool:
    return record.key == HEARTBEAT_KEY or _tag_of(record.value or b"") is not None


def _tag_of(value: bytes) -> str | None:
    try:
        return msgspec.msgpack.decode(value, type=_Tagged).fact
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def _too_new(record: Record, what: str) -> WirecoderError:
    return WirecoderError(
        f"{record.topic} was written by a later wirecoder: offset {record.offset} has {what}; upgrade this one"
    )


def as_message(topic: str, fact: Fact) -> Outgoing:
    return Outgoing(topic, fact.key.encode(), msgspec.msgpack.encode(fact))
