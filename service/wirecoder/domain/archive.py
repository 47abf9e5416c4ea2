"""An archive's rows, read in order, and the stories that they come to."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from msgspec.structs import replace

from wirecoder.domain.lifecycle import Life, Origin, Payload, Revision, life_of, link_of, revision_of, superseded
from wirecoder.domain.links import Link, Links
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.support import clock

AnyStory = TypeVar("AnyStory", bound=Story)


class ArchiveRows(Generic[Payload]):
    """A later row for a version can take back its `replaces`, but nothing takes back a kill that has spread by it."""

    def __init__(self) -> None:
        self.killed: set[str] = set()
        self._versions: dict[str, dict[int, Revision[Payload]]] = {}
        self._links = Links()

    def add(self, row: Revision[Payload]) -> None:
        if row.status == "canceled":
            self.kill(row.id)
        else:
            versions = self._versions.setdefault(row.id, {})
            if earlier := versions.get(row.version):
                row = superseded(earlier, row)
                if link := link_of(earlier):
                    self._links.remove(link)
            versions[row.version] = row
        if link := link_of(row):
            self.link(link)

    def link(self, link: Link) -> None:
        self._links.add(link)
        if not self.killed.isdisjoint(link):
            for story_id in link:
                self.kill(story_id)

    def kill(self, story_id: str) -> None:
        if story_id not in self.killed:
            self.killed.update(self._links.reachable(story_id, skipping=self.killed))

    def lives(self) -> Iterator[Life[Payload]]:
        """Those of the stories that have not been killed, in the order of their first rows."""
        for ids in self._links.groups(story_id for story_id in self._versions if story_id not in self.killed):
            yield life_of(ids, [row for story_id in ids for row in self._versions.get(story_id, {}).values()])


def current_stories(rows: Iterable[AnyStory]) -> list[AnyStory]:
    """Each story that may be shown, with its current id, text and codes. One that never had text is included."""
    archive, now = ArchiveRows[AnyStory](), clock.now()
    for row in rows:
        archive.add(revision_of(row, row, Origin.ARCHIVE))
    return [_as_it_stands(life) for life in archive.lives() if life.is_public(now)]


def _as_it_stands(life: Life[AnyStory]) -> AnyStory:
    story = (life.text or life.revisions[-1]).payload
    codes = {"codes": list(life.codes or ())} if isinstance(story, CodedStory) else {}
    return replace(story, id=life.id, status="usable", embargo_until=None, replaces=life.replaced_id, **codes)
