"""Which of the rows in a file are stories that still stand."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeVar

from wirecoder.messages import Story

AnyStory = TypeVar("AnyStory", bound=Story)


def standing(stories: Iterable[AnyStory]) -> list[AnyStory]:
    """The highest version of each story, less those that are canceled, held or replaced.

    A kill is final, and takes with it whatever replaces the killed story.
    """
    now = datetime.now(UTC)
    latest: dict[str, AnyStory] = {}
    successors: defaultdict[str, set[str]] = defaultdict(set)
    killed = []
    for story in stories:
        if story.id not in latest or story.version >= latest[story.id].version:
            latest[story.id] = story
        if story.status == "canceled":
            killed.append(story.id)
        if story.replaces and story.replaces != story.id:
            successors[story.replaces].add(story.id)
    gone = set(successors)
    for story_id in killed:
        killed += successors.pop(story_id, ())
    gone.update(killed)
    return [story for story in latest.values() if story.id not in gone and not story.is_held(now)]
