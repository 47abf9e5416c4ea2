"""Which of the rows in a file are stories that still stand, by the rules of the training store.

The highest version counts, and of two copies the later. A notice, which has no text, changes only the status.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.messages import CodedStory, Story
from wirecoder.support import clock

AnyStory = TypeVar("AnyStory", bound=Story)
Kept = TypeVar("Kept")


class Line(Struct, Generic[Kept], gc=False):
    """The newest that was said under one id. `text` is what the reader kept of the row with the words, or the first."""

    text: Kept
    text_version: int = -1
    version: int = -1
    held: bool = False
    codes_version: int = -1
    codes: tuple[str, ...] = ()


class Lineage(Generic[Kept]):
    """What the rows of a file say of each other."""

    def __init__(self) -> None:
        self.lines: dict[str, Line[Kept]] = {}
        self._now = clock.now()
        self._killed: set[str] = set()
        self._replaced: set[str] = set()
        self._joined: defaultdict[str, set[str]] = defaultdict(set)

    def note(self, story: Story, kept: Kept) -> None:
        line = self.lines.setdefault(story.id, Line(kept))
        if story.version >= line.version:
            line.version, line.held = story.version, story.is_held(self._now)
        if not story.is_notice and story.version >= line.text_version:
            line.text_version, line.text = story.version, kept
        if isinstance(story, CodedStory) and story.gives_codes and story.version >= line.codes_version:
            line.codes_version, line.codes = story.version, tuple(story.codes)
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


def current_stories(stories: Iterable[AnyStory]) -> list[AnyStory]:
    """Each story as it now stands, less those that are killed, held or replaced."""
    lineage = Lineage[AnyStory]()
    for story in stories:
        lineage.note(story, story)
    gone = lineage.gone()
    return [
        _as_it_stands(line.text, line)
        for story_id, line in lineage.lines.items()
        if not line.held and story_id not in gone
    ]


def _as_it_stands(story: AnyStory, line: Line[AnyStory]) -> AnyStory:
    """Once a notice has lifted a hold or given other codes, the row with the text is out of date."""
    if story.status == "withheld" or story.embargo_until:
        story = replace(story, status="usable", embargo_until=None)
    if isinstance(story, CodedStory) and tuple(story.codes) != line.codes:
        return replace(story, codes=list(line.codes))
    return story


def amended(story: CodedStory, notice: CodedStory) -> CodedStory:
    """The story after a notice of the same version."""
    said = {"replaces": notice.replaces or story.replaces, "codes": notice.codes or story.codes}
    return replace(story, status=notice.status, embargo_until=notice.embargo_until, **said)
