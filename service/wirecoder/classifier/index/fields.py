"""Keeps the fields of archived stories, such as their language, for a method that uses them as evidence."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from wirecoder.domain.archive import current_stories
from wirecoder.domain.messages import CodedStory, Story

Fields = Mapping[str, Sequence[Any]]
"""By the name of an attribute of `Story`, its value in each of some stories."""


def fields_of(stories: Sequence[Story], names: Collection[str]) -> Fields:
    return {name: [getattr(story, name) for story in stories] for name in names}


class FieldRecorder:
    """Watches an archive as it is read. It keeps no text, and with no `names` it keeps nothing."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._rows: list[CodedStory] = []

    def watch(self, stories: Iterable[CodedStory]) -> Iterable[CodedStory]:
        return map(self._record, stories) if self._names else stories

    def fields(self, ids: Sequence[str]) -> Fields:
        """For these stories of the archive, the fields of the version whose text is current."""
        if not self._names:
            return {}
        current = {story.id: story for story in current_stories(self._rows)}
        return fields_of([current[id] for id in ids], self._names)

    def _record(self, story: CodedStory) -> CodedStory:
        # The lifecycle needs to know only whether a row has text.
        self._rows.append(story if story.is_notice else replace(story, headline="text", body=""))
        return story
