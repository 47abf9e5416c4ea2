"""Finds what wirecoder had made of a story before the CMS published it, on the wire or over HTTP."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from wirecoder.brokers.interface import Record
from wirecoder.domain.messages import Assignment, Source
from wirecoder.domain.review import Output
from wirecoder.formats.finals import FinalStory, read_finals
from wirecoder.runtime.cms.saved import Saved
from wirecoder.runtime.loops.ledger import LedgerLoop
from wirecoder.store import unpublished
from wirecoder.store.calls import Call
from wirecoder.store.ledger import Entry
from wirecoder.store.story_history import StoryHistory, histories
from wirecoder.store.training_store import TrainingStore
from wirecoder.support.errors import BadInput

_MOST_VERSIONS = 20


class Outputs:
    def __init__(self, store: TrainingStore, ledger_loop: LedgerLoop, *, is_enriching: bool) -> None:
        self._store, self._is_enriching = store, is_enriching
        self._ledger, self._fetcher, self._calls = ledger_loop.ledger, ledger_loop.fetcher, ledger_loop.calls

    async def of(self, saved: Sequence[Saved]) -> list[list[Output]]:
        """For each story, newest first: the assignment that it names, or else those that it can have followed.

        A story with no text and the very codes of a notice on the wire is taken for that notice, passed on.
        """
        ids = {each.final.story.id for each in saved}
        by_id, calls = await asyncio.to_thread(self._histories, ids), await self._calls.about(ids)
        followed = [_followed(by_id[each.final.story.id], each) for each in saved]
        notices = [_notices(by_id[each.final.story.id], each) if self._is_enriching else [] for each in saved]
        on_wire = await self._on_wire({entry for some in (*followed, *notices) for entry in some})

        def known(entries: list[Entry]) -> list[Output]:
            return [on_wire[entry] for entry in entries if entry in on_wire]

        found = []
        for (_, final), texts, textless in zip(saved, followed, notices, strict=True):
            story_id = final.story.id
            outputs = (
                [notice for notice in known(textless) if notice.incoming == frozenset(final.incoming or ())]
                or _over_http(story_id, final.assignment_id, calls[story_id], is_on_wire=bool(texts))
                or known(texts)
            )
            earlier = by_id[story_id].stored.saves_of(story_id)
            reviewed_at = {fact.correction.assignment_id: fact.save.version for fact in earlier if fact.save}
            found.append([output._replace(reviewed_at=reviewed_at.get(output.assignment_id)) for output in outputs])
        return found

    async def _on_wire(self, entries: Collection[Entry]) -> dict[Entry, Output]:
        """Leaves out those whose assignments are gone."""
        fetched = await self._fetcher.fetch(entries)
        sources = {source for each in fetched.values() if each.story and (source := each.assignment.source)}
        records = await self._records(sources)
        as_sent = await asyncio.to_thread(self._read, records)

        def output_of(assignment: Assignment) -> Output:
            source = assignment.source
            stories = as_sent.get((source.topic, source.partition, source.offset), []) if source else []
            story = stories[source.item] if source and source.item < len(stories) else None
            output = Output.of(assignment, story.incoming if story else None, is_enriched=self._is_enriching)
            return output if story is None or story.has_code_list else output._replace(given=frozenset())

        return {entry: output_of(published.assignment) for entry, published in fetched.items()}

    def _histories(self, ids: Collection[str]) -> dict[str, StoryHistory]:
        with self._store.cache.snapshot() as snapshot:
            return histories(ids, self._ledger, snapshot)

    async def _records(self, sources: Iterable[Source]) -> list[Record]:
        offsets = defaultdict(set)
        for source in sources:
            offsets[source.topic, source.partition].add(source.offset)
        found = await asyncio.gather(*(self._store.broker.fetch(*place, some) for place, some in offsets.items()))
        return [record for some in found for record in some.values()]

    def _read(self, records: Iterable[Record]) -> dict[tuple[str, int, int], list[FinalStory]]:
        found = {}
        for record in records:
            with suppress(BadInput):
                stories = read_finals(record.value, self._fetcher.mapping, self._store.broker.registry, record.key)
                found[record.topic, record.partition, record.offset] = stories
        return found


def _followed(history: StoryHistory, saved: Saved) -> list[Entry]:
    """Those made after the save come last, oldest first: the clocks may differ, or the coding may have lagged."""
    entries = history.entries_up_to(saved.final.story.id)
    if named := [entry for entry in entries if entry.assignment_id == saved.final.assignment_id]:
        return named
    later = sorted((entry for entry in entries if entry.at > saved.at), key=lambda entry: (entry.at, entry.offset))
    return [*[entry for entry in entries if entry.at <= saved.at][:_MOST_VERSIONS], *later[:_MOST_VERSIONS]]


def _notices(history: StoryHistory, saved: Saved) -> list[Entry]:
    entries = history.entries if saved.final.story.is_notice else ()
    return [entry for entry in entries if not (entry.has_text or entry.withdrawn)][-_MOST_VERSIONS:]


def _over_http(story_id: str, named: str | None, calls: list[Call], *, is_on_wire: bool) -> list[Output]:
    if unpublished.assignment_in(named, story_id):
        calls = [call for call in calls if call.assignment_id == named] or [Call(story_id, 0, named or "")]
    elif is_on_wire:
        return []
    seen = ((unpublished.assignment_in(call.assignment_id, story_id), call) for call in calls)
    return [Output.of(each, call.incoming, is_enriched=call.is_enriched) for each, call in seen if each]
