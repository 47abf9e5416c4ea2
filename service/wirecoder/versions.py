"""Which of the rows in a file are stories that still stand."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeVar

from wirecoder.messages import Story

AnyStory = TypeVar("AnyStory", bound=Story)


class Lineage:
    """What the rows of a file say of each other, in whatever order they come."""

    def __init__(self) -> None:
        self._killed: set[str] = set()
        self._replaced: set[str] = set()
        self._joined: defaultdict[str, set[str]] = defaultdict(set)

    def note(self, story: Story) -> None:
        if story.status == "canceled":
            self._killed.add(story.id)
        if story.replaces and story.replaces != story.id:
            self._replaced.add(story.replaces)
            self._joined[story.replaces].add(story.id)
            self._joined[story.id].add(story.replaces)

    def gone(self) -> set[str]:
        """The ids that are replaced, even by a held story, and every id that `replaces` joins to a killed one."""
        killed, reached = set(), self._killed
        while reached:
            killed |= reached
            reached = {other for story_id in reached for other in self._joined.get(story_id, ())} - killed
        return killed | self._replaced


def standing(stories: Iterable[AnyStory]) -> list[AnyStory]:
    """The highest version of each story, less those that are killed, held or replaced."""
    now, lineage = datetime.now(UTC), Lineage()
    latest: dict[str, AnyStory] = {}
    for story in stories:
        if story.id not in latest or story.version >= latest[story.id].version:
            latest[story.id] = story
        lineage.note(story)
    gone = lineage.gone()
    return [story for story in latest.values() if story.id not in gone and not story.is_held(now)]
