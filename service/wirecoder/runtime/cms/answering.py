"""Codes a message for a caller over HTTP. Its assignments are not published, but feedback on them is scored."""

from collections.abc import Sequence

from wirecoder.domain.audit_draw import AuditDraw
from wirecoder.domain.messages import Assignment
from wirecoder.formats.finals import read_finals
from wirecoder.formats.wire import read_stories
from wirecoder.runtime.service import Service
from wirecoder.store import unpublished
from wirecoder.store.calls import Call
from wirecoder.support import clock


def coded_for_caller(service: Service, body: bytes, *, is_enriched: bool) -> tuple[list[Assignment], list[Call]]:
    """Blocks. The calls are for `remember`."""
    settings, registry = service.settings, service.broker.registry
    stories = read_stories(body, settings.mapping, registry)
    assignments = service.model.code(stories, reasons=settings.reasons and not is_enriched, public=True)
    # The codes that a story came with matter only when it comes back on the final topic.
    as_sent = read_finals(body, settings.mapping, registry) if settings.connection.topics.final else ()
    incoming = {each.story.id: each.incoming for each in as_sent}

    audit, now, calls = AuditDraw(settings.audit_share, service.store.store_id), clock.now(), []
    for assignment in assignments:
        story_id, is_coded = assignment.story_id, assignment.status != "withdrawn" and assignment.reason != "no_text"
        if is_audit := is_coded and audit.takes(story_id):
            assignment.review = "audit"
        if is_enriched:  # The id goes into a header, which may be unable to carry the story's own.
            assignment.assignment_id = "http"
        assignment.assignment_id = unpublished.id_for(assignment)
        if is_coded:
            calls.append(Call(story_id, now, assignment.assignment_id, is_audit, is_enriched, incoming.get(story_id)))
    return assignments, calls


def remember(service: Service, calls: Sequence[Call]) -> None:
    """Must be called on the event loop."""
    service.call_sender.note(calls)
    if service.ledger_loop:
        service.ledger_loop.calls.note(calls)
