"""Codes messages for callers over HTTP. Their assignments are not published, but feedback on them is scored."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from msgspec import Struct, json

from wirecoder.domain.audit_draw import AuditDraw
from wirecoder.domain.messages import Assignment, Story
from wirecoder.domain.registered_schema import Registry
from wirecoder.domain.validation.story import strict_fields
from wirecoder.formats.envelopes.confluent_wire import is_framed
from wirecoder.formats.finals import read_finals
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.service import Service
from wirecoder.store import unpublished
from wirecoder.store.calls import Call
from wirecoder.support import clock
from wirecoder.support.sharing import Shared

Result = TypeVar("Result")

_SMALL_BYTES = 16 * 1024
"""A message this small is handled on the event loop, in less time than it takes to hand it to a thread and back."""

_FEWEST_FOR_THREAD = 64
"""A batch of so many stories is coded on a thread, as it would hold up the event loop for several milliseconds."""

_read_bare = json.Decoder(strict_fields(forbid_unknown_fields=True)).decode


class Question(Struct):
    """A message's stories. `incoming` has the codes that each came with, by id, if those may come to matter."""

    stories: list[Story]
    incoming: dict[str, list[str] | None]
    is_enriched: bool


class Answer(Struct):
    """The calls are for `remember`, once the caller is sure to get the assignments."""

    assignments: list[Assignment]
    calls: list[Call]


async def soonest(body: bytes, work: Callable[..., Result], *arguments: object) -> Result:
    """Does blocking work on a message in the quickest way that holds up no other request for long."""
    return work(*arguments) if _is_small(body) else await asyncio.to_thread(work, *arguments)


def _is_small(body: bytes) -> bool:
    return len(body) <= _SMALL_BYTES and not is_framed(body)  # A schema may have to be fetched.


class Answerer:
    """Small messages that come in together are coded as one batch."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._batches = {is_enriched: Shared[Question, Answer](self._outcomes) for is_enriched in (False, True)}

    async def answer(self, body: bytes, *, is_enriched: bool) -> Answer:
        if _is_small(body):
            return await self._batches[is_enriched].result_of(self._read(body, is_enriched))
        return await asyncio.to_thread(lambda: self._answers([self._read(body, is_enriched)])[0])

    def remember(self, calls: Sequence[Call]) -> None:
        """Must be called on the event loop."""
        self.service.call_sender.note(calls)
        if self.service.ledger_loop:
            self.service.ledger_loop.calls.note(calls)

    def _read(self, body: bytes, is_enriched: bool) -> Question:
        settings, registry = self.service.settings, self.service.broker.registry
        stories = read_stories(body, settings.mapping, registry)
        # The codes that a story came with matter only when it comes back on the final topic.
        if not settings.connection.topics.final:
            return Question(stories, {}, is_enriched)
        return Question(stories, _incoming(body, stories, settings.mapping, registry), is_enriched)

    async def _outcomes(self, questions: list[Question]) -> Sequence[Answer | Exception]:
        """If a batch fails, each of its messages is tried alone, so that none fails another."""
        try:
            if sum(len(question.stories) for question in questions) < _FEWEST_FOR_THREAD:
                return self._answers(questions)
            return await asyncio.to_thread(self._answers, questions)
        except Exception as error:
            if len(questions) == 1:
                return [error]
        return [outcome for question in questions for outcome in await self._outcomes([question])]

    def _answers(self, questions: Sequence[Question]) -> list[Answer]:
        """Blocks. Either all are for enriching, or none."""
        service, now = self.service, clock.now()
        stories = [story for question in questions for story in question.stories]
        reasons = service.settings.reasons and not questions[0].is_enriched
        coded = iter(service.model.code(stories, reasons=reasons, public=True))
        audit = AuditDraw(service.settings.audit_share, service.store.store_id)
        return [_answer(each, list(islice(coded, len(each.stories))), audit, now) for each in questions]


def _incoming(
    body: bytes, stories: Sequence[Story], mapping: FieldMapping | None, registry: Registry | None
) -> dict[str, list[str] | None]:
    """Codes are found by another reading of the message, which a native story with no codes is spared."""
    if not (mapping and mapping.rules):
        with suppress(ValueError):
            _read_bare(body)
            return {story.id: [] for story in stories}
    return {each.story.id: each.incoming for each in read_finals(body, mapping, registry)}


def _answer(question: Question, assignments: list[Assignment], audit: AuditDraw, now: int) -> Answer:
    incoming, is_enriched, calls = question.incoming, question.is_enriched, []
    for assignment in assignments:
        story_id, is_coded = assignment.story_id, assignment.status != "withdrawn" and assignment.reason != "no_text"
        if is_audit := is_coded and audit.takes(story_id):
            assignment.review = "audit"
        if is_enriched:  # The id goes into a header, which may be unable to carry the story's own.
            assignment.assignment_id = "http"
        assignment.assignment_id = unpublished.id_for(assignment)
        if is_coded:
            calls.append(Call(story_id, now, assignment.assignment_id, is_audit, is_enriched, incoming.get(story_id)))
    return Answer(assignments, calls)
