"""Evidence from where a story came from: how editors coded others of its desk, source, slug, byline or agency codes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import Any, ClassVar, Self

import numpy as np
from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows, kernel, row_of, starts_of, value_at
from wirecoder.classifier.index.fields import Fields
from wirecoder.classifier.methods.blend.evidence.interface import Evidence, Stage
from wirecoder.classifier.methods.blend.evidence.sample import Sample
from wirecoder.domain.messages import ORIGIN_FIELDS

MEASURES = ("share", "lift", "mean_lift")
"""Over a field's values: the highest share of a value's stories that have the code, and the highest and the mean log of
how many times more of them have it than would by chance."""

SMOOTHING = 1.0

_WORD = re.compile(r"[^\W\d_]{2,}")
_PLACE = re.compile(r"[^\d,(:]*")


class Origin(Struct, frozen=True):
    """It keeps hashes of the values, and no text."""

    NAME: ClassVar[str] = "origin"
    STAGE: ClassVar[Stage] = "last_pass"
    COLUMNS: ClassVar[tuple[str, ...]] = tuple(f"{name}_{measure}" for name in ORIGIN_FIELDS for measure in MEASURES)
    FIELDS: ClassVar[tuple[str, ...]] = ORIGIN_FIELDS

    hashes: Array
    """Sorted. Those of the values that at least two stories have."""
    stories: Array
    """How many stories have each value."""
    pairs: Rows
    """For each value, how many of its stories have each code. Rows are sorted by code."""
    usual: Array
    """For each field, each code's share of the stories that have that field at all."""

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        owners, fields, hashes = _values(sample.archive.fields)
        own = sample.members[owners]
        owners, fields = owners[own], fields[own]
        hashes, numbers, stories = np.unique(hashes[own], return_inverse=True, return_counts=True)

        def stories_by(keys: Array, width: int) -> Any:
            starts = starts_of(np.bincount(owners, minlength=len(sample.members)))
            return Rows(starts, keys.astype(np.uint32), np.ones(len(keys), np.float32)).matrix(width).T.tocsr()

        shared = np.flatnonzero(stories > 1)
        pairs = (stories_by(numbers, len(hashes))[shared] @ sample.story_codes).tocsr().sorted_indices()
        with_field = (stories_by(fields, len(ORIGIN_FIELDS)) > 0).astype(np.float32)
        usual = (with_field @ sample.story_codes).toarray() / with_field.sum(1).clip(1).reshape(-1, 1)
        return cls(hashes[shared], stories[shared].astype(np.float32), Rows.from_matrix(pairs), np.array(usual, "f"))

    def fill(self, evidence: Evidence) -> None:
        values, model = _values(evidence.fields), (self.hashes, self.stories, self.pairs, self.usual)
        _fill(*values, evidence.candidates, evidence.rows[:, evidence.columns[self.COLUMNS[0]] :], model)


def _values(fields: Fields) -> tuple[Array, Array, Array]:
    """The story, the number of the field and the hash of each value, in order of story and then of field."""
    found = [
        (story, number, each)
        for number, name in enumerate(ORIGIN_FIELDS)
        for story, value in enumerate(fields.get(name, ()))
        if value
        for each in _hashes(name, value)
    ]
    table = np.array(found, np.int64).reshape(-1, 3)
    stories, numbers, hashes = np.ascontiguousarray(table[np.argsort(table[:, 0], kind="stable")].T)
    return stories, numbers, hashes


@lru_cache(maxsize=2**14)
def _hashes(name: str, value: str | tuple[str, ...]) -> list[int]:
    digests = (blake2b(f"{name} {part}".encode(), digest_size=8).digest() for part in _parts(name, value) if part)
    return sorted({int.from_bytes(digest, signed=True) for digest in digests})


def _parts(name: str, value: str | tuple[str, ...]) -> Iterable[str]:
    """What other stories may share: the words of a slug, the place of a dateline, each name of a byline."""
    if isinstance(value, tuple):
        return value
    text = value.casefold()
    if name == "slug":
        return _WORD.findall(text)
    if name == "dateline":
        return [_PLACE.findall(text)[0].strip(" -–—")]
    if name == "byline":
        return re.split(r", | and ", text.removeprefix("by "))
    return [text]


@kernel
def _fill(
    owners: Array, fields: Array, hashes: Array, candidates: Rows, rows: Array, model: tuple[Array, Array, Rows, Array]
) -> None:
    """`rows` begin with this source's columns, which must be zero. A value that the archive lacks leaves them so."""
    known, stories, pairs, usual = model
    owner, field, seen = -1, -1, 0
    for at, number in enumerate(np.searchsorted(known, hashes)):
        if number == len(known) or known[number] != hashes[at]:
            continue
        seen = seen + 1 if (owners[at], fields[at]) == (owner, field) else 1
        owner, field = owners[at], fields[at]
        codes, counts = row_of(pairs, number)
        for entry in range(candidates.starts[owner], candidates.starts[owner + 1]):
            code, own = candidates.keys[entry], rows[entry, len(MEASURES) * field :]
            both = value_at(codes, counts, code)
            lift = np.log((both + SMOOTHING) / (stories[number] * usual[field, code] + SMOOTHING))
            own[0] = max(own[0], both / (stories[number] + SMOOTHING))
            own[1] = max(own[1], lift) if seen > 1 else lift
            own[2] += (lift - own[2]) / seen
