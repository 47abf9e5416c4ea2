"""Codes pages of messages: one assignment for each story in a message, or one dead letter for the whole message."""

import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from wirecoder.brokers.dead_letters import dead_letter, source_of
from wirecoder.brokers.interface import Outgoing, Record
from wirecoder.domain.audit_draw import AuditDraw
from wirecoder.domain.messages import Assignment, Source, Story
from wirecoder.formats.wire import read_each
from wirecoder.runtime.cms.enricher import Enricher, Result
from wirecoder.runtime.code_volume import codes_given
from wirecoder.runtime.flood_policy import Verdict
from wirecoder.runtime.loops.follow import Follower
from wirecoder.runtime.output import message_writer
from wirecoder.runtime.recent_kills import RecentKills
from wirecoder.runtime.settings import Settings
from wirecoder.support import descriptors
from wirecoder.support.errors import BadInput, Unavailable
from wirecoder.support.iterables import batched

MESSAGES_AT_ONCE = 512

_FRAMES_NAMED = 4


class _ReadPage(NamedTuple):
    """What a page of messages holds. `origins` gives each story's message and item number."""

    stories: list[Story]
    origins: list[tuple[Record, int]]
    refused: list[tuple[Record, BadInput]]
    revived: set[int]
    """The places in `stories` of those that came with text and no kill, but had been killed before."""


class CodedPage(NamedTuple):
    """`outcomes` counts the assignments by status and reason. `coded` has the message of each that is not a kill."""

    messages: list[Outgoing]
    outcomes: Counter[tuple[str, str | None]]
    coded: list[Record]
    refused: list[tuple[Record, BadInput]]
    codes: Counter[str]
    enriched: list[Result]

    @classmethod
    def joined(cls, parts: Sequence["CodedPage"]) -> "CodedPage":
        if len(parts) == 1:
            return parts[0]
        whole = cls([], Counter(), [], [], Counter(), [])
        for part in parts:
            whole.messages.extend(part.messages)
            whole.outcomes.update(part.outcomes)
            whole.coded.extend(part.coded)
            whole.refused.extend(part.refused)
            whole.codes.update(part.codes)
            whole.enriched.extend(part.enriched)
        return whole

    def verdicts(self, records: Sequence[Record]) -> list[Verdict]:
        """One for each of the records that the page was made from."""
        found = {record.offset: Verdict.CODED for record in self.coded}
        for record, error in self.refused:
            found[record.offset] = Verdict.CRASHED if error.reason == "internal" else Verdict.REFUSED
        return [found.get(record.offset, Verdict.WITHDRAWN) for record in records]


class PageCoder:
    """There must already be a model. Blocks, and may be shared between threads."""

    def __init__(self, follower: Follower, settings: Settings) -> None:
        self._follower = follower
        self._settings = settings
        self._topics = settings.connection.topics
        self._registry = follower.store.broker.registry
        self._as_message = message_writer(self._topics.assignments, settings.output_format, self._registry)
        enriched = self._topics.enriched
        self._enricher = Enricher(enriched, settings.mapping, self._registry) if enriched else None
        self._recent_kills = RecentKills()
        self._audit = AuditDraw(settings.audit_share, follower.store.store_id)

    def code(self, pages: list[Sequence[Record]]) -> list[CodedPage]:
        """A message that causes an unexpected error is refused as `internal`, and harms no other."""
        try:
            if sum(map(len, pages)) < 2 * MESSAGES_AT_ONCE:
                return self._code_together(pages)
            return list(map(self._code_in_parts, pages))
        except Unavailable:
            raise
        except Exception:
            return [self._code_by_halves(records) for records in pages]

    def _code_in_parts(self, records: Sequence[Record]) -> CodedPage:
        """So that stories and assignments are made, used and freed while they are in the processor's cache."""
        return CodedPage.joined([self._code_together([some])[0] for some in batched(records, MESSAGES_AT_ONCE)])

    def _code_by_halves(self, records: Sequence[Record]) -> CodedPage:
        try:
            return self._code_together([records])[0]
        except Unavailable:
            raise
        except Exception as error:
            if outage := descriptors.as_outage(error):
                raise outage from error
            if len(records) == 1:
                return self._written(_ReadPage([], [], [(records[0], _as_refusal(error))], set()), [])
        middle = len(records) // 2
        return CodedPage.joined([self._code_by_halves(records[:middle]), self._code_by_halves(records[middle:])])

    def _code_together(self, pages: list[Sequence[Record]]) -> list[CodedPage]:
        model = self._follower.model
        assert model is not None
        read_pages = [self._read(records, model.killed) for records in pages]
        stories = [story for page in read_pages for story in page.stories]
        assignments = iter(model.code(stories, reasons=self._settings.reasons) if stories else ())
        return [self._written(page, list(islice(assignments, len(page.stories)))) for page in read_pages]

    def _read(self, records: Sequence[Record], killed: frozenset[str]) -> _ReadPage:
        page = stories, origins, refused, revived = _ReadPage([], [], [], set())
        for record, read in zip(records, read_each(records, self._settings.mapping, self._registry), strict=True):
            if isinstance(read, BadInput):
                refused.append((record, read))
                continue
            for item, story in enumerate(read):
                as_it_stands = self._recent_kills.applied_to(story, record, killed)
                if as_it_stands is not story and story.status != "canceled" and not story.is_notice:
                    revived.add(len(stories))
                stories.append(as_it_stands)
                origins.append((record, item))
        return page

    def _written(self, page: _ReadPage, assignments: list[Assignment]) -> CodedPage:
        stories, origins, refused, _ = page
        coded = self._identify(assignments, origins)
        messages: list[Outgoing] = list(map(self._as_message, assignments, stories))
        messages += [
            dead_letter(self._topics.dead_letters, error, source_of(record), record.key, record.value)
            for record, error in refused
        ]
        outcomes: Counter[tuple[str, str | None]] = Counter(
            (assignment.status, assignment.reason) for assignment in assignments
        )
        enriched = list(self._enriched(page, assignments))
        return CodedPage(messages, outcomes, coded, refused, codes_given(assignments), enriched)

    def _enriched(self, page: _ReadPage, assignments: list[Assignment]) -> Iterator[Result]:
        if self._enricher:
            starts = [at for at, (_, item) in enumerate(page.origins) if item == 0]
            for start, end in pairwise([*starts, len(assignments)]):
                record, revives_kill = page.origins[start][0], page.revived.issuperset(range(start, end))
                yield self._enricher.result_for(record, assignments[start:end], revives_kill=revives_kill)

    def _identify(self, assignments: list[Assignment], origins: list[tuple[Record, int]]) -> list[Record]:
        """Ids and the audit draw follow from the input alone, so a batch that is coded again gets the same.

        Returns the message of each assignment that is not a kill.
        """
        coded = []
        for assignment, (record, item) in zip(assignments, origins, strict=True):
            assignment.assignment_id = f"{record.timestamp}-{record.partition}-{record.offset}-{item}"
            assignment.source = Source(record.topic, record.partition, record.offset, item)
            if assignment.status != "withdrawn":
                coded.append(record)
                if self._audit.takes(assignment.story_id):
                    assignment.review = "audit"
        return coded


def _as_refusal(error: Exception) -> BadInput:
    """Names the error's type and place. Its text is left out, as it may quote a story and this is logged."""
    frames = list(traceback.walk_tb(error.__traceback__))[-_FRAMES_NAMED:]
    places = ", from ".join(f"{Path(frame.f_code.co_filename).name}:{line}" for frame, line in reversed(frames))
    return BadInput(f"a bug in wirecoder: {type(error).__name__} at {places}", "internal")
