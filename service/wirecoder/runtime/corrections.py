"""Reads a correction, and holds it to the vocabulary."""

from msgspec.structs import replace

from wirecoder.domain.messages import Correction
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.formats.wire import read_correction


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


def accept_message(value: bytes | None, vocabulary: Vocabulary) -> Correction:
    return accept(read_correction(value), vocabulary)
