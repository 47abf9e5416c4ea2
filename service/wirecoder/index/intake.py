"""Reads coded stories in one pass, keeping their terms and none of their text."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import Struct

from wirecoder.compiled import Array, Rows
from wirecoder.index.pins import Ruling
from wirecoder.lessons import Lesson
from wirecoder.messages import CodedStory, Story
from wirecoder.progress import Progress, silent
from wirecoder.text.terms import BEGIN, read

AnyStory = TypeVar("AnyStory", bound=Story)

# A batch is long enough to hide the cost of calling a kernel, and short enough to stay in the cache.
BATCH_STORIES = 512
BATCH_CHARACTERS = 256 * 1024


class Intake(NamedTuple):
    """The stories that may be learnt from, in order of id."""

    ids: list[str]
    terms: Rows
    mentions: Array
    """For each entry of `terms`, the COUNT and PLACE columns of its bag."""
    codes: list[tuple[str, ...]]
    published: Array
    """In seconds since 1970, or NaN."""
    rulings: list[Ruling]
    seen: set[str]
    """Every id that was met, also of stories that were left out, and every earlier id."""


class _Entry(Struct, gc=False):
    version: int
    canceled: bool
    held: bool
    codes: tuple[str, ...]
    published: float
    ruling: Ruling | None
    fingerprint: tuple[int, float]
    number: int

    def precedence(self) -> tuple[object, ...]:
        """A kill is final. Otherwise the highest version counts, and the rest settles ties whatever the order."""
        corrected = (self.ruling and self.ruling.corrected) or ()
        ties = self.held, self.codes, self.fingerprint, repr(self.published), repr(self.ruling)
        return self.canceled, self.version, corrected, *ties


def batches(stories: Iterable[AnyStory]) -> Iterator[list[AnyStory]]:
    batch: list[AnyStory] = []
    characters = 0
    for story in stories:
        batch.append(story)
        characters += len(story.headline) + len(story.body)
        if len(batch) == BATCH_STORIES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def take_in(stories: Iterable[CodedStory], stems: bool = False, progress: Progress = silent) -> Intake:
    """Keep one version of each story. One that is canceled, held, replaced or has no terms is left out."""
    now = datetime.now(UTC)
    entries: dict[str, _Entry] = {}
    replaced: set[str] = set()
    parts, mentions = [], [np.empty((0, BEGIN), np.uint16)]
    count = 0
    for batch in batches(stories):
        bags = read(batch, stems)
        parts.append(bags.terms.copy())
        mentions.append(bags.mentions[:, :BEGIN].clip(max=2**16 - 1).astype(np.uint16))
        for story, fingerprint in zip(batch, _fingerprints(bags.terms), strict=True):
            entry = _entry(story, now, fingerprint, count)
            if story.id not in entries or entry.precedence() > entries[story.id].precedence():
                entries[story.id] = entry
            replaced.update(_replaced_by(story, now))
            count += 1
        progress("Reading stories", count, None)

    terms = Rows.joined(parts)
    parts.clear()
    current = {id: entry for id, entry in entries.items() if not entry.canceled and id not in replaced}
    has_terms = terms.lengths > 0
    ids = sorted(id for id, entry in current.items() if not entry.held and has_terms[entry.number])
    starts, kept = terms.entries(np.array([current[id].number for id in ids], np.int64))
    return Intake(
        ids,
        Rows(starts, terms.keys[kept], terms.values[kept]),
        np.concatenate(mentions).take(kept, axis=0),
        [current[id].codes for id in ids],
        np.array([current[id].published for id in ids], np.float64),
        [entry.ruling for entry in current.values() if entry.ruling],
        entries.keys() | replaced,
    )


def _entry(story: CodedStory, now: datetime, fingerprint: tuple[int, float], number: int) -> _Entry:
    published = story.published.timestamp() if story.published else np.nan
    canceled, codes = story.status == "canceled", tuple(sorted(set(story.codes)))
    return _Entry(story.version, canceled, story.is_held(now), codes, published, Ruling.of(story), fingerprint, number)


def _replaced_by(story: CodedStory, now: datetime) -> set[str]:
    earlier = set(story.earlier_ids) if isinstance(story, Lesson) else set()
    if story.replaces and not story.is_held(now):
        earlier.add(story.replaces)
    return earlier - {story.id}


def _fingerprints(terms: Rows) -> Iterator[tuple[int, float]]:
    """Sums that tell two bags apart. Each is exact, so it does not depend on the rest of the batch."""
    owners = terms.owners
    places = np.arange(len(owners)) - terms.starts[owners] + 1
    hashes = np.bincount(owners, terms.keys * places % 2**31, terms.height)
    return zip(hashes.tolist(), np.bincount(owners, terms.values * places, terms.height).tolist(), strict=True)
