"""Takes an editor's correction only if the story is still as the editor saw it."""

import asyncio

from msgspec import Struct, json
from msgspec.structs import replace

from wirecoder.domain.messages import Correction, StoryId
from wirecoder.runtime.corrections import accept_message
from wirecoder.store.backlog import latest_unstored
from wirecoder.store.facts import CorrectionFact
from wirecoder.store.recoding import spellings
from wirecoder.store.story_history import StoryHistory
from wirecoder.web.api import Accepted, publish_corrections
from wirecoder.web.desk.cards import edits_of
from wirecoder.web.desk.desk import Desk
from wirecoder.web.desk.stories import no_such
from wirecoder.web.replies import Refused


class Save(Struct, forbid_unknown_fields=True):
    """`seen` has the id of each correction in force that its editor knew of. The correction names the assignment."""

    correction: Correction
    seen: list[StoryId]


class Saved(Accepted):
    """`also_by` names each editor whose correction was sent too shortly before to be shown. Theirs counts too."""

    also_by: list[str | None]


async def save(desk: Desk, asked: Save) -> Saved:
    """Two that arrive together may both pass, and the later is told. Each only adds and removes, so neither is lost."""
    said = asked.correction
    # A correction that is still on its way is waited for, since the editor can be shown only what is stored.
    coming = await _unseen(desk, asked)
    story = (await desk.histories_with({said.story_id: [fact.name for fact in coming]}))[said.story_id]
    if story.life.killed:
        raise no_such(said.story_id)
    if any(edit.correction_id == said.correction_id for edit in edits_of(story)):
        return Saved([said.story_id], [])
    if clash := _clash(story, asked):
        raise Refused(409, "changed", f"nothing was saved, because {clash}")
    await send(desk, [await _with_old_spellings(desk, said, story)])
    return Saved([said.story_id], list(dict.fromkeys(fact.correction.editor for fact in await _unseen(desk, asked))))


async def send(desk: Desk, corrections: list[Correction]) -> Accepted:
    """None is sent unless all are sound."""

    def checked() -> list[Correction]:
        vocabulary = desk.service.store.vocabulary()
        return [accept_message(json.encode(correction), vocabulary) for correction in corrections]

    return await publish_corrections(desk.service, await asyncio.to_thread(checked))


async def _with_old_spellings(desk: Desk, said: Correction, story: StoryHistory) -> Correction:
    """The editor sees a renamed or merged code as it is now, and the story may still have it as it was."""
    if not said.remove:
        return said
    assigned = [code.code for each in await desk.coded([story]) for code in each.assignment.codes]
    had = {*(story.stored.coding.codes or ()), *assigned}
    vocabulary = await asyncio.to_thread(desk.service.store.vocabulary)
    removed = (each for code in said.remove for each in spellings(code, sorted(had), vocabulary))
    return replace(said, remove=list(dict.fromkeys(removed)))


async def _unseen(desk: Desk, asked: Save) -> list[CorrectionFact]:
    """The story's corrections that its editor did not know of, whether or not a learner has stored them."""
    said, service = asked.correction, desk.service
    # The topic is read before the cache, so that one which is stored meanwhile is found twice and never missed.
    unstored = await latest_unstored(service.store, service.settings.connection.topics.corrections, [said.story_id])
    stored = (await desk.history(said.story_id)).stored
    known = {said.correction_id, *asked.seen}
    return [fact for fact in (*stored.corrections_in_force, *unstored) if fact.name not in known]


def _clash(story: StoryHistory, asked: Save) -> str | None:
    """A correction that was seen and is not here is one that the learner has yet to store."""
    entry, named = story.latest_entry, asked.correction.assignment_id
    if entry and named != entry.assignment_id:
        return "a new version of the story has arrived"
    for edit in reversed(edits_of(story)):
        if edit.undone and edit.correction_id in asked.seen:
            return "a correction of the story has been undone"
        if not edit.undone and edit.correction_id not in asked.seen:
            return f"{edit.editor or 'another editor'} has corrected the story"
    return None
