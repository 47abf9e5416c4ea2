"""Reads coded stories in one pass, keeping their terms and none of their text."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from math import nan
from sys import intern
from typing import NamedTuple, TypeVar

import numpy as np

from wirecoder.classifier.compiled import Array, Rows, reordered, starts_of
from wirecoder.classifier.index.fields import Fields, FieldsOf, fields_at
from wirecoder.classifier.index.pins import Ruling
from wirecoder.classifier.text.terms import BEGIN, read
from wirecoder.domain.archive import ArchiveRows
from wirecoder.domain.lifecycle import revision_of
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.domain.training_story import TrainingStory
from wirecoder.support import clock
from wirecoder.support.progress import Progress, silent

AnyStory = TypeVar("AnyStory", bound=Story)

# A batch is long enough to hide the cost of calling a kernel, and short enough to stay in the cache.
BATCH_STORIES = 2048
BATCH_CHARACTERS = 512 * 1024


class Intake(NamedTuple):
    """The stories that may be learnt from, in order of id."""

    ids: list[str]
    terms: Rows
    mentions: Array
    """For each entry of `terms`, its COUNT and POSITION in the story."""
    codes: list[tuple[str, ...]]
    languages: list[str | None]
    times: Array
    """When each was published, in milliseconds, or NaN."""
    fields: Fields
    rows: Array
    """Where each was in the archive."""
    rulings: list[Ruling]
    superseded: set[str]
    """The ids whose earlier stories these take the place of, including those of stories that were left out."""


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


def take_in(
    stories: Iterable[CodedStory],
    stems: bool = False,
    progress: Progress = silent,
    variants: bool = True,
    field_names: Collection[str] = (),
) -> Intake:
    """Read the stories as one archive, and keep the current text of each. One that is not public is left out."""
    rows, superseded = ArchiveRows[int](), set[str]()
    earlier: set[str] = set()
    rulings: dict[str, Ruling] = {}
    # A bytearray grows in place, where joining a list of parts would need twice the memory.
    hashes, values, mentions = bytearray(), bytearray(), bytearray()
    lengths: list[int] = []
    languages: list[str | None] = []
    times, fields = array("d"), {name: list[object]() for name in field_names}
    for batch in batches(stories):
        scanned = read(batch, stems, variants)
        hashes += scanned.terms.keys.data
        values += scanned.terms.values.data
        mentions += scanned.mentions[:, :BEGIN].clip(max=2**16 - 1).astype(np.uint16).tobytes()
        for number, story in enumerate(batch, len(lengths)):
            rows.add(revision_of(story, number))
            if isinstance(story, TrainingStory):
                superseded.update(story.earlier_ids, [story.id])
                earlier.update(id for id in story.earlier_ids if id != story.id)
            if ruling := Ruling.of(story):
                rulings[story.id] = ruling
        languages += (story.language and intern(story.language) for story in batch)
        times.extend(clock.milliseconds(story.published) if story.published else nan for story in batch)
        for name, found in FieldsOf(batch, field_names).items():
            fields[name] += found
        lengths += np.diff(scanned.terms.starts).tolist()
        progress("Reading stories", len(lengths), None)

    now, gone = clock.now(), rows.killed | earlier
    current: dict[str, tuple[int, tuple[str, ...]]] = {}
    for life in rows.lives():
        text, is_public = life.text, life.is_public(now)
        # A notice that neither holds nor kills leaves a story that was learnt earlier as it is.
        if text or not is_public:
            superseded.update(life.ids)
            gone.update(life.ids[:-1])
        if text and is_public and lengths[text.payload] and life.id not in gone:
            current[life.id] = text.payload, tuple(sorted(set(life.codes or ())))
    del rows
    ids = sorted(current)
    numbers = [current[id][0] for id in ids]
    sources, starts = starts_of(lengths)[numbers], starts_of([lengths[number] for number in numbers])

    def in_order(column: bytearray) -> Array:
        ordered = reordered(np.frombuffer(column, np.uint32), sources, starts)
        column.clear()
        return ordered

    return Intake(
        ids,
        Rows(starts, in_order(hashes), in_order(values).view(np.float32)),
        in_order(mentions).view(np.uint16).reshape(-1, BEGIN),
        [current[id][1] for id in ids],
        [languages[number] for number in numbers],
        np.frombuffer(times)[numbers],
        fields_at(fields, numbers),
        np.array(numbers, np.int64),
        [ruling for id, ruling in rulings.items() if id not in gone],
        superseded | gone,
    )
