"""Reads coded stories in one pass, keeping their terms and none of their text."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from msgspec import Struct

from wirecoder.compiled import Array, Rows, reordered, starts_of
from wirecoder.index.pins import Ruling
from wirecoder.lessons import Lesson
from wirecoder.messages import CodedStory, Story
from wirecoder.progress import Progress, silent
from wirecoder.text.terms import BEGIN, read
from wirecoder.versions import Lineage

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
    rulings: list[Ruling]
    seen: set[str]
    """Every id that was met, also of stories that were left out, and every earlier id."""


class _Entry(Struct, gc=False):
    version: int
    held: bool
    codes: tuple[str, ...]
    ruling: Ruling | None
    fingerprint: int
    number: int

    def precedence(self) -> tuple[object, ...]:
        """The highest version counts, and the rest settles ties whatever the order."""
        corrected = (self.ruling and self.ruling.corrected) or ()
        ties = self.held, self.codes, self.fingerprint, repr(self.ruling)
        return self.version, corrected, *ties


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
    lineage, earlier = Lineage(), set[str]()
    # A bytearray grows in place, where joining a list of parts would need twice the memory.
    hashes, values, mentions = bytearray(), bytearray(), bytearray()
    lengths: list[int] = []
    for batch in batches(stories):
        bags = read(batch, stems)
        hashes += bags.terms.keys.data
        values += bags.terms.values.data
        mentions += bags.mentions[:, :BEGIN].clip(max=2**16 - 1).astype(np.uint16).tobytes()
        for story, (start, end) in zip(batch, pairwise(bags.terms.starts.tolist()), strict=True):
            fingerprint = crc32(bags.terms.values[start:end].data, crc32(bags.terms.keys[start:end].data))
            entry = _entry(story, now, fingerprint, len(lengths))
            if story.id not in entries or entry.precedence() > entries[story.id].precedence():
                entries[story.id] = entry
            lineage.note(story)
            if isinstance(story, Lesson):
                earlier.update(id for id in story.earlier_ids if id != story.id)
            lengths.append(end - start)
        progress("Reading stories", len(lengths), None)

    gone = lineage.gone() | earlier
    current = {id: entry for id, entry in entries.items() if id not in gone}
    ids = sorted(id for id, entry in current.items() if not entry.held and lengths[entry.number])
    numbers = [current[id].number for id in ids]
    sources, starts = starts_of(lengths)[numbers], starts_of([lengths[number] for number in numbers])

    def in_order(column: bytearray) -> Array:
        ordered = reordered(np.frombuffer(column, np.uint32), sources, starts)
        column.clear()
        return ordered

    return Intake(
        ids,
        Rows(starts, in_order(hashes), in_order(values).view(np.float32)),
        in_order(mentions).view(np.uint16).reshape(-1, BEGIN),
        [current[id].codes for id in ids],
        [entry.ruling for entry in current.values() if entry.ruling],
        entries.keys() | gone,
    )


def _entry(story: CodedStory, now: datetime, fingerprint: int, number: int) -> _Entry:
    codes = tuple(sorted(set(story.codes)))
    return _Entry(story.version, story.is_held(now), codes, Ruling.of(story), fingerprint, number)
