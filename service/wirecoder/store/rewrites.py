"""The stories whose words have changed since editors last judged them, which the desk sends back to review."""

from collections.abc import Collection

from wirecoder.domain.lifecycle import Revision
from wirecoder.store.coding import seen_in
from wirecoder.store.facts import Corrected, Imported, Received, StoryFact, received_at
from wirecoder.store.facts.edits import KEEPERS_WORK
from wirecoder.store.stored_story import StoredStory
from wirecoder.support.database import Session

SCHEMA = """
CREATE TABLE rewrites (story_id TEXT PRIMARY KEY, at INTEGER) WITHOUT ROWID;
CREATE INDEX rewrites_by_time ON rewrites (at)
"""


def is_rewritten(story: StoredStory) -> bool:
    """Whether it has been judged, and the wire has since brought words that no editor saw.

    A version that repeats the words, as the release of a hold often does, is no rewrite.
    """
    if not story.corrections or not isinstance(text := story.text, Received) or text.carried:
        return False
    by_editors = (fact for fact in story.corrections_in_force if fact.order[1] not in KEEPERS_WORK)
    judged = [_text_judged(fact, story) for fact in by_editors]
    return bool(judged) and not any(each and _words(each) == _words(text) for each in judged)


def record(session: Session, stories: Collection[StoredStory]) -> None:
    corrected = [story for story in stories if story.corrections]
    session.among("DELETE FROM rewrites WHERE story_id IN ({})", (id for story in corrected for id in story.life.ids))
    rewritten = [(story.life.id, story.life.text) for story in corrected if is_rewritten(story)]
    session.write("INSERT INTO rewrites VALUES {}", ((id, text.received[0]) for id, text in rewritten if text))


def since(session: Session, time: int) -> list[str]:
    """The ids of the stories whose new words were coded at that time or later."""
    return [story_id for (story_id,) in session.run("SELECT story_id FROM rewrites WHERE at >= ?", (time,))]


def _text_judged(fact: Corrected, story: StoredStory) -> Imported | Received | None:
    """None if that text was superseded before the store could keep it."""
    # An assignment's id begins with the timestamp of its story's message.
    timestamp = judged.assignment_id.partition("-")[0] if (judged := seen_in(fact)) else ""
    seen = int(timestamp) if timestamp.isdecimal() else fact.order[0]

    def could_be_seen(text: Revision[StoryFact]) -> bool:
        is_later_version = text.id == fact.story_id and fact.version is not None and text.version > fact.version
        return text.received == received_at(fact.order) or (text.sent <= seen and not is_later_version)

    found = next(filter(could_be_seen, story.life.texts_up_to(fact.story_id)), None)
    return found.payload if found and isinstance(found.payload, Imported | Received) else None


def _words(text: Imported | Received) -> tuple[list[str], list[str]]:
    return text.story.headline.split(), text.story.body.split()
