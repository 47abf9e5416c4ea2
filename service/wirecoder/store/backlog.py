"""The corrections that are on their topic but not yet in the cache, because a learner or the cache is behind."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import aclosing

from wirecoder.brokers.dead_letters import first_made
from wirecoder.brokers.interface import Record
from wirecoder.brokers.policy import BATCH_RECORDS
from wirecoder.formats.wire import read_correction
from wirecoder.store.facts import CorrectionFact, Waiting
from wirecoder.store.stored_story import StoredStory
from wirecoder.store.training_store import TrainingStore
from wirecoder.support.errors import BadInput, Unavailable

_SAMPLE_OFFSETS = 16
_TAIL_OFFSETS = 100
_SILENCE_SECONDS = 30

_BATCH_OFFSETS = 2 * BATCH_RECORDS
"""A learner stores a batch in any order, so the cache may lack a correction this far before one that it has.

A sender that uses transactions takes two offsets for each message.
"""


async def unstored_corrections(
    store: TrainingStore, topic: str, wanted: Callable[[CorrectionFact], bool]
) -> list[CorrectionFact]:
    """The `wanted` ones, oldest first. Only those are kept in memory, however long the backlog.

    Leaves out any that the learner will refuse, or will drop because the cache has their id for their story.
    """
    ends = await store.broker.end_offsets(topic)
    positions = {partition: await _backlog_start(store, topic, partition, end) for partition, end in ends.items()}
    found: list[CorrectionFact] = []
    async with aclosing(store.broker.follow(topic, positions)) as pages:
        while any(positions.get(partition, 0) < end for partition, end in ends.items()):
            try:
                page = await asyncio.wait_for(anext(pages), _SILENCE_SECONDS)
            except TimeoutError:
                raise Unavailable(f"the broker stopped answering while {topic} was read") from None
            found += await asyncio.to_thread(_unstored, store, filter(wanted, _read(store, page.records)))
            positions = page.positions
    return sorted(found, key=lambda fact: fact.order)


async def latest_unstored(store: TrainingStore, topic: str, story_ids: Collection[str]) -> list[CorrectionFact]:
    """Those for these stories among the last few of each partition. It is quick, and misses some of a long backlog."""
    ends = await store.broker.end_offsets(topic)
    tails = await asyncio.gather(
        *(store.broker.fetch(topic, each, range(max(0, end - _TAIL_OFFSETS), end)) for each, end in ends.items() if end)
    )
    read = _read(store, (record for tail in tails for record in tail.values()))
    return await asyncio.to_thread(_unstored, store, (fact for fact in read if fact.story_id in story_ids))


async def _backlog_start(store: TrainingStore, topic: str, partition: int, end: int) -> int:
    """An offset before which the cache lacks nothing. Steps back, further each time, until it meets what is stored."""
    back = _SAMPLE_OFFSETS
    while (start := end - back) > _BATCH_OFFSETS:
        sample = await store.broker.fetch(topic, partition, range(start, start + _SAMPLE_OFFSETS))
        if await asyncio.to_thread(_has_any, store, sample.values()):
            return start - _BATCH_OFFSETS
        back *= 2
    return 0


def _read(store: TrainingStore, records: Iterable[Record]) -> Iterator[CorrectionFact]:
    """Each with the order that the learner will give it."""
    for record in records:
        try:
            correction = read_correction(record.value, store.broker.registry)
        except BadInput:
            continue
        correction.story = None
        order = first_made(record), record.partition, record.offset
        yield Waiting(correction.story_id, order, correction, (None, None))


def _has_any(store: TrainingStore, records: Iterable[Record]) -> bool:
    return any(_is_stored(fact, story) for fact, story in _with_stories(store, list(_read(store, records))))


def _unstored(store: TrainingStore, read: Iterable[CorrectionFact]) -> list[CorrectionFact]:
    vocabulary, found = store.vocabulary(), []
    for fact, story in _with_stories(store, list(read)):
        if _is_stored(fact, story) or any(each.name == fact.name for each in (*story.corrections, *story.waiting)):
            continue
        try:
            vocabulary.check([*(fact.correction.codes or ()), *fact.correction.add])
        except BadInput:
            continue
        found.append(fact)
    return found


def _with_stories(store: TrainingStore, read: Sequence[CorrectionFact]) -> list[tuple[CorrectionFact, StoredStory]]:
    stories = stories_by_id(store, read)
    return [(fact, stories[fact.story_id]) for fact in read]


def stories_by_id(store: TrainingStore, corrections: Iterable[CorrectionFact]) -> dict[str, StoredStory]:
    """What the cache has of the stories corrected, by each of their ids. Blocks."""
    with store.cache.snapshot() as snapshot:
        stories = snapshot.stories({fact.story_id for fact in corrections})
    return {story_id: story for story in stories for story_id in story.life.ids}


def _is_stored(fact: CorrectionFact, story: StoredStory) -> bool:
    return any(isinstance(each, CorrectionFact) and each.order == fact.order for each in story.facts)
