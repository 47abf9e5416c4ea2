"""The two layouts that `blend` is saved in, both of format 1.

A model with just the three original sources has a field for each of their parts. Any other lists its sources by name.
A release that knows only the first layout therefore refuses the second, rather than run its networks without some of
their columns.
"""

from typing import Any, NamedTuple

from msgspec import Struct, field

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.files import Decode
from wirecoder.classifier.methods.blend import evidence
from wirecoder.classifier.methods.blend.evidence.cooccurrence import Cooccurrence
from wirecoder.classifier.methods.blend.evidence.cues import Cues
from wirecoder.classifier.methods.blend.evidence.interface import Source
from wirecoder.classifier.methods.blend.evidence.linear import Linear
from wirecoder.classifier.methods.blend.evidence.names import Names
from wirecoder.classifier.methods.blend.evidence.shortlist import Shortlist
from wirecoder.classifier.methods.blend.network import Network


class Parts(NamedTuple):
    """All that a fit of `blend` produces."""

    sources: list[Source]
    counts: Array
    """How many of the fitted stories have each code, as float32."""
    first: Network
    second: Network
    exclusive: bool
    """Whether every archived story has exactly one code."""


class _Profiles(NamedTuple):
    weights: Rows
    per_code: Array
    name_precisions: Array
    schemes: Array
    pairs: Rows
    counts: Array
    stories: int


class _Original(Struct):
    length: int
    exclusive: bool
    vote_weights: Array = field(name="shares")
    cues: Cues
    names: Names
    profiles: _Profiles
    first: Network
    second: Network


class _NamedSource(Struct):
    name: str
    columns: tuple[str, ...]
    fitted: Any


class _Listed(Struct):
    sources: list[_NamedSource]
    counts: Array
    first: Network
    second: Network
    exclusive: bool


def to_stored(parts: Parts) -> Struct:
    sources, counts, first, second, exclusive = parts
    match sources:
        case [
            Shortlist(length, _, vote_weights, cues, names),
            Linear(weights, per_code, name_precisions, schemes),
            Cooccurrence(_, pairs, _, stories),
        ]:
            profiles = _Profiles(weights, per_code, name_precisions, schemes, pairs, counts, stories)
            return _Original(length, exclusive, vote_weights, cues, names, profiles, first, second)
    return _Listed([_NamedSource(each.NAME, each.COLUMNS, each) for each in sources], counts, first, second, exclusive)


def from_stored(stored: Any, decode: Decode) -> Parts:
    if "sources" in stored:
        listed = decode(stored, _Listed)
        sources = [decode(each.fitted, _source_for(each)) for each in listed.sources]
        return Parts(sources, listed.counts, listed.first, listed.second, listed.exclusive)
    original = decode(stored, _Original)
    weights, per_code, name_precisions, schemes, pairs, counts, stories = original.profiles
    sources = [
        Shortlist(original.length, len(counts), original.vote_weights, original.cues, original.names),
        Linear(weights, per_code, name_precisions, schemes),
        Cooccurrence(schemes, pairs, counts, stories),
    ]
    return Parts(sources, counts, original.first, original.second, original.exclusive)


def _source_for(stored: _NamedSource) -> type[Source]:
    for source in evidence.SOURCES:
        if (stored.name, stored.columns) == (source.NAME, source.COLUMNS):
            return source
    raise ValueError(f"this release has no source of evidence named {stored.name!r} with the same columns")
