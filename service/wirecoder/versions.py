"""Which of the rows in a file are stories that still stand."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeVar

from wirecoder.messages import Story

AnyStory = TypeVar("AnyStory", bound=Story)


def standing(stories: Iterable[AnyStory]) -> list[AnyStory]:
    """The highest version of each story, less those that are canceled, held or replaced. A kill is final."""
    now = datetime.now(UTC)
    latest: dict[str, AnyStory] = {}
    gone: set[str] = set()
    for story in stories:
        if story.id not in latest or story.version >= latest[story.id].version:
            latest[story.id] = story
        if story.status == "canceled":
            gone.add(story.id)
        if story.replaces and story.replaces != story.id and not story.is_held(now):
            gone.add(story.replaces)
    return [story for story in latest.values() if story.id not in gone and not story.is_held(now)]
