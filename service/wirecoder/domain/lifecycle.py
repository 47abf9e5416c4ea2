"""A story's life: which id, text and archive codes are current, and whether it is held or killed.

This is the only place where versions, notices, holds, kills and `replaces` are given a meaning. A file, the training
store, the ledger and the desk each turn what they know into revisions, and ask `life_of`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from enum import IntEnum
from itertools import groupby
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.links import Link, chain_lengths, link_between
from wirecoder.domain.messages import CodedStory, Status, Story
from wirecoder.support import clock

Payload = TypeVar("Payload")
Hold = Literal["embargoed", "withheld"]

ANY_VERSION = 2**63 - 1
"""The version of a notice that is about whichever version was current when it was issued."""

_DEFAULT_VERSION = 1


class Origin(IntEnum):
    """Where a revision came from. Among copies of one version, the greater origin counts."""

    CORRECTION = 0
    ARCHIVE = 1
    WIRE = 2
    FINAL = 3
    """The final topic: the story as the CMS published it."""


class Revision(Struct, Generic[Payload], gc=False):
    """What one message or row says about a story, without the text. `payload` lets the caller find the text again.

    A notice is a revision with no text. `received` orders the copies of one version from one origin. `sent` is the
    timestamp of the message or the import, or 0 if that is unknown. It compares revisions from different origins or
    under different ids, which travel on different partitions and so may be received in any order.
    """

    payload: Payload
    origin: Origin
    id: str
    version: int
    received: tuple[int, int] = (0, 0)
    is_notice: bool = True
    status: Status = "usable"
    embargo_until: datetime | None = None
    replaces: str | None = None
    published: datetime | None = None
    codes: Sequence[str] = ()
    sent: int = 0
    states_status: bool = False
    """Whether one from the final topic gives its status, rather than leave it out."""

    @property
    def has_hold(self) -> bool:
        """Whether it is withheld or has an embargo, even one that has passed."""
        return self.status == "withheld" or self.embargo_until is not None


def revision_of(
    story: Story, payload: Payload, origin: Origin = Origin.ARCHIVE, received: tuple[int, int] = (0, 0), sent: int = 0
) -> Revision[Payload]:
    return Revision(
        payload,
        origin,
        story.id,
        story.version,
        received,
        story.is_notice,
        story.status,
        story.embargo_until,
        story.replaces,
        story.published,
        story.codes if isinstance(story, CodedStory) else (),
        sent,
    )


def notice_of(revision: Revision[Any]) -> Story:
    """All that its story's life depends on."""
    return Story(
        id=revision.id,
        version=revision.version,
        status=revision.status,
        embargo_until=revision.embargo_until,
        replaces=revision.replaces,
    )


class Life(Struct, Generic[Payload], gc=False):
    """One story under all the ids that `replaces` joins. Ids and revisions are oldest first, and kills are left out."""

    ids: list[str]
    revisions: list[Revision[Payload]]
    killed: bool
    holds: list[Revision[Payload]]
    """The revisions whose hold nothing has lifted. An embargo among them may have passed."""

    @property
    def id(self) -> str:
        """The id that the story goes by now."""
        return self.ids[-1]

    @property
    def replaced_id(self) -> str | None:
        """The id that it went by before."""
        return self.ids[-2] if len(self.ids) > 1 else None

    @property
    def text(self) -> Revision[Payload] | None:
        """The revision whose text is current. A notice leaves the text as it was."""
        for revision in reversed(self.revisions):
            if not revision.is_notice:
                return revision
        return None

    @property
    def codes(self) -> Sequence[str] | None:
        """What the archive coded the story with, or None if it is in no archive. A notice may leave the codes out."""
        for revision in reversed(self.revisions):
            if revision.origin is Origin.ARCHIVE and (revision.codes or not revision.is_notice):
                return revision.codes
        return None

    @property
    def embargo(self) -> int | None:
        """When the last embargo ends or ended."""
        return max((clock.milliseconds(each.embargo_until) for each in self.holds if each.embargo_until), default=None)

    def texts_up_to(self, story_id: str) -> Iterator[Revision[Payload]]:
        """The revisions with text under this id and the ids before it, newest first."""
        ids = set(self.ids[: self.ids.index(story_id) + 1])
        return (revision for revision in reversed(self.revisions) if revision.id in ids and not revision.is_notice)

    def hold(self, now: int) -> Hold | None:
        if not self.holds:
            return None
        if any(revision.status == "withheld" for revision in self.holds):
            return "withheld"
        return "embargoed" if self.embargo is not None and self.embargo > now else None

    def is_public(self, now: int) -> bool:
        """Whether the story may be shown and learnt from."""
        return not (self.killed or self.hold(now))


def life_of(ids: Collection[str], revisions: Iterable[Revision[Payload]], links: Iterable[Link] = ()) -> Life[Payload]:
    """The life of the story with these ids. `links` are any that are known besides those in its revisions.

    The order of `revisions` matters only between two that are equal in id, version, origin and `received`.
    """
    every = list(revisions)
    kept = [revision for revision in every if revision.status != "canceled"]
    if len(kept) > 1:
        kept.sort(key=lambda revision: (revision.version, revision.origin, revision.received))
        if kept[-1].version == ANY_VERSION:
            kept = _with_notices_placed(kept)
    ordered = list(ids)
    if len(ordered) > 1:
        ordered = _oldest_first(ids, kept, [*links, *filter(None, map(link_of, every))])
        place = {story_id: index for index, story_id in enumerate(ordered)}
        kept.sort(key=lambda revision: place[revision.id])
    holds = list(_holds_in_force(kept)) if any(revision.has_hold for revision in kept) else []
    return Life(ordered, kept, len(kept) < len(every), holds)


def link_of(revision: Revision[Any]) -> Link | None:
    return link_between(revision.id, revision.replaces)


Row = TypeVar("Row", CodedStory, Revision[Any])


def superseded(earlier: Row, later: Row) -> Row:
    """What two archive rows for one version come to: the later row, or the earlier as a later notice amends it."""
    if not later.is_notice:
        return later
    if later.version == ANY_VERSION and earlier.is_notice:  # Their dates are all that puts such notices in order.
        is_outdated = later.published and earlier.published and later.published < earlier.published
        return earlier if is_outdated else later
    return replace(
        earlier,
        status=later.status,
        embargo_until=later.embargo_until,
        replaces=later.replaces or earlier.replaces,
        codes=later.codes or earlier.codes,
    )


def _oldest_first(ids: Collection[str], revisions: Sequence[Revision[Any]], links: Collection[Link]) -> list[str]:
    """An id comes after those that it replaces.

    Between ids that `replaces` leaves unordered, as when two replace the same story or replace each other, the newer
    is the one that was first sent later, then the one published later, then the end of the longer chain, then the
    greater. An archive's rows are not ordered by when they were imported.
    """
    first_sent: dict[str, tuple[int, ...]] = {}
    published: dict[str, tuple[int, ...]] = {}
    for revision in revisions:
        if revision.origin is not Origin.ARCHIVE:
            sent = revision.sent, *revision.received
            first_sent[revision.id] = min(sent, first_sent.get(revision.id, sent))
        elif revision.published:
            published[revision.id] = (clock.milliseconds(revision.published),)
    successors = chain_lengths(ids, [(older, newer) for newer, older in links])
    predecessors = chain_lengths(ids, links)
    return sorted(
        ids, key=lambda id: (-successors[id], first_sent.get(id, ()), published.get(id, ()), predecessors[id], id)
    )


def _with_notices_placed(revisions: Sequence[Revision[Payload]]) -> list[Revision[Payload]]:
    """Moves each notice at `ANY_VERSION` from the end to just before the highest version, if that came after it.

    The wire and the archives each have their own highest version. An older one that is sent again changes nothing.
    """
    highest = {(each.id, each.origin): index for index, each in enumerate(revisions) if not _is_for_any_version(each)}

    def place(index: int) -> float:
        if not _is_for_any_version(notice := revisions[index]):
            return index
        others = (highest.get((notice.id, origin)) for origin in Origin)
        later = [other for other in others if other is not None and _came_after(revisions[other], notice)]
        return max(later) - 0.5 if later else index

    return [revisions[index] for index in sorted(range(len(revisions)), key=place)]


def _is_for_any_version(revision: Revision[Any]) -> bool:
    return revision.version == ANY_VERSION and revision.is_notice


def _came_after(revision: Revision[Any], notice: Revision[Any]) -> bool:
    """An archive's rows are compared by their dates. Where those do not tell, the order that keeps a hold is taken."""
    if revision.origin >= Origin.WIRE:
        return (revision.sent, revision.received) > (notice.sent, notice.received)
    dated = revision.origin is notice.origin is Origin.ARCHIVE and revision.published != notice.published
    if dated and revision.published and notice.published:
        return revision.published > notice.published
    return (
        revision.has_hold and not notice.has_hold and (notice.origin is not Origin.WIRE or revision.sent > notice.sent)
    )


def _holds_in_force(revisions: Sequence[Revision[Payload]]) -> Iterator[Revision[Payload]]:
    """A hold is in force unless a newer revision lifts it.

    To stay linear, only the strongest of the newer ones from each origin are tried: the newest under the hold's id,
    and the one sent last under later ids.
    """
    later_ids: dict[Origin, Revision[Payload]] = {}
    for _, group in groupby(reversed(revisions), lambda revision: revision.id):
        own = list(group)
        same_id: dict[Origin, Revision[Payload]] = {}
        for revision in own:
            newer = (*same_id.values(), *later_ids.values())
            if revision.has_hold and not any(_lifts(each, revision) for each in newer):
                yield revision
            same_id.setdefault(revision.origin, revision)
        for revision in own:
            if revision.origin not in later_ids or later_ids[revision.origin].sent < revision.sent:
                later_ids[revision.origin] = revision


def _lifts(newer: Revision[Any], hold: Revision[Any]) -> bool:
    """Archives and corrections often leave a story's status out, so they lift less than the wire does."""
    if newer.origin is Origin.CORRECTION and hold.origin is not Origin.CORRECTION:
        return False
    if newer.origin is hold.origin is Origin.ARCHIVE:  # Whenever each was imported, so that a file says the same.
        return True
    was_sent_first = 0 < newer.sent < hold.sent
    if newer.origin is Origin.FINAL and hold.origin is not Origin.FINAL:
        # A CMS numbers its own versions, and may drop an agency's embargo. To say "published" does end a draft.
        return newer.states_status and hold.embargo_until is None and not was_sent_first
    if newer.id != hold.id:
        return not was_sent_first
    is_numbered = not _is_for_any_version(newer)
    if newer.origin is Origin.FINAL:
        return True
    if newer.origin is Origin.WIRE:
        return (is_numbered and newer.version > hold.version) or hold.origin is Origin.WIRE or not was_sent_first
    # A row that leaves its version out is at version 1, which does not show that it follows version 0.
    if is_numbered and newer.version > max(hold.version, _DEFAULT_VERSION):
        return True
    return newer.origin is Origin.ARCHIVE and hold.origin is Origin.CORRECTION and not was_sent_first
