"""How `blend` is saved: its sources by name, and then its networks. Format 1 had a field for each source's parts."""

from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, field, structs

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.files import Decode
from wirecoder.classifier.methods.blend import evidence
from wirecoder.classifier.methods.blend.confidence import ByName, OneOfScheme
from wirecoder.classifier.methods.blend.evidence.cooccurrence import Cooccurrence
from wirecoder.classifier.methods.blend.evidence.cues import Cues
from wirecoder.classifier.methods.blend.evidence.interface import Source
from wirecoder.classifier.methods.blend.evidence.linear import Linear
from wirecoder.classifier.methods.blend.evidence.names import Names
from wirecoder.classifier.methods.blend.evidence.shortlist import Shortlist
from wirecoder.classifier.methods.blend.network import Network
from wirecoder.classifier.methods.blend.passes import columns_of
from wirecoder.classifier.methods.blend.trends import Trends

_FORMAT_1_TEMPERING = (0.9, -0.08)


class Parts(Struct, frozen=True):
    """All that a fit of `blend` produces."""

    sources: list[Source]
    counts: Array
    """How many of the fitted stories have each code, as float32."""
    first: Network
    second: Network
    tempering: tuple[float, float]
    by_name: ByName
    one_of_scheme: OneOfScheme | None
    trends: Trends | None = None
    last: Network | None = None
    votes_by_estimates: bool = False
    """Whether the networks learnt from estimated similarities. Up to format 3 they had exact ones."""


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
    """The defaults are what format 1 meant."""

    sources: list[_NamedSource]
    counts: Array
    first: Network
    second: Network
    tempering: tuple[float, float] = _FORMAT_1_TEMPERING
    by_name: ByName = ByName()
    one_of_scheme: OneOfScheme | None = None
    trends: Trends | None = None
    last: Network | None = None
    votes_by_estimates: bool = False


def to_stored(parts: Parts) -> Struct:
    sources = [_NamedSource(each.NAME, each.COLUMNS, each) for each in parts.sources]
    return _Listed(sources, *structs.astuple(parts)[1:])


def from_stored(stored: Any, decode: Decode) -> Parts:
    if "sources" in stored:
        listed = decode(stored, _Listed)
        parts = Parts([decode(each.fitted, _source_for(each)) for each in listed.sources], *structs.astuple(listed)[1:])
    else:
        parts = _from_original(decode(stored, _Original))
    if stored.get("exclusive"):
        return structs.replace(parts, one_of_scheme=OneOfScheme(np.zeros(len(parts.counts), np.int64)))
    return parts


def _from_original(original: _Original) -> Parts:
    weights, per_code, name_precisions, schemes, pairs, counts, stories = original.profiles
    sources: list[Source] = [
        Shortlist(original.length, len(counts), original.vote_weights, original.cues, original.names),
        Linear(weights, per_code, name_precisions, schemes),
        Cooccurrence(schemes, pairs, counts, stories),
    ]
    columns = columns_of(sources, "first_pass")
    added = [columns["opening"]] * (len(columns) - columns["opening"])
    first, second = (network.with_unused_columns(added) for network in (original.first, original.second))
    return Parts(sources, counts, first, second, _FORMAT_1_TEMPERING, ByName(), None)


def _source_for(stored: _NamedSource) -> type[Source]:
    for source in evidence.SOURCES:
        if (stored.name, stored.columns) == (source.NAME, source.COLUMNS):
            return source
    raise ValueError(f"this release has no source of evidence named {stored.name!r} with the same columns")
