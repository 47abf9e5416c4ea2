"""Reads a correction, and checks it against the vocabulary."""

from typing import NamedTuple

from msgspec.structs import replace

from wirecoder.domain.messages import Correction, Source
from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.formats.wire import read_correction
from wirecoder.support.errors import BadInput


class Rejection(NamedTuple):
    """A correction that is to become a dead letter. `made` is the timestamp of its message."""

    error: BadInput
    source: Source
    key: bytes | None
    value: bytes | None
    made: int


def accept(correction: Correction, vocabulary: Vocabulary) -> Correction:
    """The correction in the vocabulary's spelling. Any code may be removed, but only one in force may be given."""
    vocabulary.check([*(correction.codes or ()), *correction.add])
    add = vocabulary.current(correction.add)
    return replace(
        correction,
        codes=None if correction.codes is None else vocabulary.current(correction.codes),
        add=add,
        remove=[code for code in map(vocabulary.resolve, correction.remove) if code not in add],
    )


def accept_message(value: bytes | None, vocabulary: Vocabulary, registry: Registry | None = None) -> Correction:
    return accept(read_correction(value, registry), vocabulary)
